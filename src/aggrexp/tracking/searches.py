"""The finished runs of `select`, and which corpus and label each one had."""

import json
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from mlflow.entities import Run

from aggrexp.corpus.corpus import Corpus
from aggrexp.corpus.load import DATAFRAME
from aggrexp.corpus.task import holds_most_of, label_parts
from aggrexp.tables.cells import keyword
from aggrexp.tracking.candidates import selections
from aggrexp.tracking.runs import COMMAND, CORPUS_DIGEST, SOURCE, corpus_source
from aggrexp.tracking.store import Store

Flags = dict[str, Any]
SearchTask = tuple[str | None, str | None]
"""A label column, and what counts as aggressive in it."""

LABEL, _POSITIVE, _TOGETHER = "aggrexp.label", "aggrexp.positive", "aggrexp.labels"
_SAMPLE_KEYS = "aggrexp.sample_keys"
_SAMPLE_SIZE = 64
"""The share of this many comments that a corpus holds is within about 0.06 of the whole's."""


def search_tags(corpus: Corpus, together: str | None) -> dict[str, str]:
    """What lets `train` find a search again. `together` is a `--label a,b` that it was part of."""
    # Keys are hashes, so the smallest are a random sample.
    sample = np.unique(corpus.keys)[:_SAMPLE_SIZE].tolist()
    tags = {LABEL: corpus.label, _POSITIVE: corpus.positive, _SAMPLE_KEYS: json.dumps(sample)}
    if together:
        tags[_TOGETHER] = together
    return tags


def name_same_positive(earlier: Flags, now: Flags) -> bool:
    """Whether both have the same --positive. `Corpus.positive` can change with a new calm value."""
    first, second = earlier.get("positive"), now.get("positive")
    return first is not None and second is not None and _values(first) == _values(second)


def _values(positive: object) -> set[str]:
    values = positive if isinstance(positive, list | tuple) else str(positive).split(",")
    return set(map(keyword, values))


@dataclass(frozen=True)
class EarlierSearch:
    """The earliest of these runs lack the tags of `search_tags`."""

    run: Run
    later_flags: Flags = field(default_factory=dict)
    """The review sheets that a `train --run` has given it since."""

    @property
    def source(self) -> str:
        return corpus_source(self.run)[0]

    @property
    def flags(self) -> Flags:
        return corpus_source(self.run)[1] | self.later_flags

    @property
    def label(self) -> str | None:
        return self.run.data.tags.get(LABEL)

    @property
    def task(self) -> SearchTask:
        return self.label, self.run.data.tags.get(_POSITIVE)

    @property
    def searched_with(self) -> str | None:
        """The `--label a,b` that it was part of."""
        return self.run.data.tags.get(_TOGETHER)

    def flags_with(self, given: Flags) -> Flags | None:
        """Its flags, if those given are among them."""
        tags, spellings = self.run.data.tags, [self.flags]
        if _TOGETHER in tags:
            spellings.insert(0, self.flags | {"label": tags[_TOGETHER]})
        if LABEL in tags:
            spellings.append(self.flags | {"label": tags[LABEL]})
        return next((flags for flags in spellings if given.items() <= flags.items()), None)

    def was_at(self, place: str | None) -> bool:
        return self.source == place and place != DATAFRAME

    def may_have_moved_to(self, place: str) -> bool:
        old = Path(self.source)
        return old.is_absolute() and old.name == Path(place).name and not old.exists()

    def with_sheets_near(self, place: str) -> Self:
        """With the new path of each missing sheet that went with its corpus to `place`."""
        sheets = self.flags.get("labels")
        if not sheets or not (Path(self.source).is_absolute() and Path(place).is_absolute()):
            return self
        moved = [_moved_sheet(Path(sheet), Path(self.source), Path(place)) for sheet in sheets]
        return replace(self, later_flags={"labels": list(map(str, moved))})

    def had_comments_of(self, corpus: Corpus) -> bool:
        tags = self.run.data.tags
        if _SAMPLE_KEYS in tags:
            return holds_most_of(corpus, np.array(json.loads(tags[_SAMPLE_KEYS]), np.uint64))
        return tags[CORPUS_DIGEST] == corpus.digest or self.may_have_moved_to(corpus.source)

    def may_have_had_comments_of(self, corpus: Corpus) -> bool:
        """The earliest runs kept no sample of theirs."""
        return _SAMPLE_KEYS not in self.run.data.tags or self.had_comments_of(corpus)

    def may_have_grown_into(self, corpus: Corpus) -> bool:
        """Of the earliest runs, only the place tells."""
        return _SAMPLE_KEYS not in self.run.data.tags and self.was_at(corpus.source)

    def had_label_of(self, corpus: Corpus) -> bool:
        tags = self.run.data.tags
        if tags[CORPUS_DIGEST] == corpus.digest:
            return True
        if LABEL in tags:
            same_column = label_parts(tags[LABEL]) == label_parts(corpus.label)
            same_flag = name_same_positive(self.flags, corpus.flags)
            return same_column and (same_flag or tags[_POSITIVE] == corpus.positive)
        return self.flags.get("label") in (corpus.flags.get("label"), corpus.label)


def _moved_sheet(sheet: Path, old_corpus: Path, new_corpus: Path) -> Path:
    places = [sheet]
    if sheet == old_corpus:
        places.append(new_corpus)
    if sheet.anchor == old_corpus.anchor:  # No relative path leads to another drive.
        places.append(new_corpus.parent / os.path.relpath(sheet, old_corpus.parent))
    places.append(new_corpus.parent / sheet.name)
    return next((place.resolve() for place in places if place.is_file()), sheet)


def earlier_searches(store: Store) -> list[EarlierSearch]:
    """The one that finished last, or that a `train` used last, comes first."""
    # Tags can be deleted in the UI, and such a run no longer says what it searched.
    known = (run for run in selections(store) if {CORPUS_DIGEST, SOURCE} <= set(run.data.tags))
    trains = finished_trains(store)
    trained_at = {
        train.data.tags.get("select_run"): ended_at(train) for train in sorted(trains, key=ended_at)
    }

    def last_used(search: Run) -> int:
        return max(ended_at(search), trained_at.get(search.info.run_id, 0))

    runs, later = sorted(known, key=last_used, reverse=True), later_sheets(trains)
    return [EarlierSearch(run, later.get(run.info.run_id, {})) for run in runs]


def ended_at(run: Run) -> int:
    """Runs are ordered by this, as a resumed search began before others that it outlasted."""
    return run.info.end_time or 0


def finished_trains(store: Store) -> list[Run]:
    """Newest first."""
    return list(store.search({COMMAND: "train"}, "FINISHED"))


def later_sheets(trains: list[Run]) -> dict[str, Flags]:
    """By the id of a `select`, the review sheets that one of its candidates was last given."""
    later: dict[str, Flags] = {}
    for train in trains:
        if sheets := corpus_source(train)[1].get("labels"):
            later.setdefault(train.data.tags["select_run"], {"labels": sheets})
    return later
