"""What `train` is to fit: the corpus and the settings, completed from earlier runs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from aggrexp.config import Settings, load_settings
from aggrexp.corpus.corpus import Corpus
from aggrexp.corpus.load import DATAFRAME, origin_of, source_or_sheet, written_flags
from aggrexp.errors import AggrexpError
from aggrexp.progress import log
from aggrexp.tracking.candidates import StoredCandidate, find_candidate
from aggrexp.tracking.earlier_settings import carried_settings, settings_of
from aggrexp.tracking.recall import read_as_before, searches_of, warn_of_dropped_sheets
from aggrexp.tracking.runs import CORPUS_DIGEST, corpus_source
from aggrexp.tracking.searches import (
    EarlierSearch,
    Flags,
    earlier_searches,
    ended_at,
    finished_trains,
    later_sheets,
)
from aggrexp.tracking.store import Store


@dataclass(frozen=True)
class Plan:
    corpus: Corpus
    settings: Settings
    candidate: StoredCandidate | None = None
    """Without one, the winner of a search is taken."""


@dataclass(frozen=True)
class Request:
    """What `train` was given."""

    source: str | Path | pd.DataFrame | Corpus | None
    flags: Flags
    config: str | Path | None
    overrides: Mapping[str, Any] | None
    read: Callable[[Any, Flags], list[Corpus]]
    """Gives the corpora of a source, read with these flags."""

    def plans(self, store: Store) -> list[Plan]:
        """One for each label."""
        source = source_or_sheet(self.source, self.flags, default=None)
        if source is None:
            source = _last_searched(store)
        if isinstance(source, Corpus):
            corpora, searches = self.read(source, self.flags), searches_of(store, source)
        else:
            read = partial(self.read, source)
            corpora, searches = read_as_before(store, origin_of(source), self.flags, read)
        plans = []
        for corpus in corpora:
            carried = carried_settings(store, searches, corpus, self.config, self.overrides)
            plans.append(Plan(corpus, load_settings(self.config, self.overrides, start=carried)))
        return plans

    def plan_for_run(self, store: Store, run_id: str) -> Plan:
        """With the candidate's settings, and its corpus as that is now."""
        candidate = find_candidate(store, run_id)
        place, recorded = corpus_source(candidate.selection)
        if self.source is None and place == DATAFRAME:
            raise AggrexpError(
                "That run was made from a DataFrame. Pass it to aggrexp.train again."
            )
        later = later_sheets(finished_trains(store)).get(candidate.selection.info.run_id, {})
        recorded |= later
        flags = self.flags if isinstance(self.source, Corpus) else recorded | self.flags
        if later and "labels" in flags.keys() - self.flags.keys():
            log.info("Keeping the sheets that this search last had: %s", written_flags(later))
        warn_of_dropped_sheets(recorded, flags)
        corpus, *others = self.read(place if self.source is None else self.source, flags)
        if others:
            raise AggrexpError("A run is of one label. Leave out --label, or name just that one.")
        if corpus.digest != candidate.selection.data.tags[CORPUS_DIGEST]:
            _refuse_another_task(EarlierSearch(candidate.selection), corpus)
            changed = "corpus or its sheets have" if "labels" in flags else "corpus has"
            log.info("The %s changed since that search, so its recipe is fitted anew.", changed)
        return Plan(corpus, settings_of(store, candidate, self.config, self.overrides), candidate)


def _last_searched(store: Store) -> str:
    """The sample only until there has been a search, or its model would become the default."""
    latest = max(earlier_searches(store), key=lambda search: ended_at(search.run), default=None)
    if latest is None or (place := latest.source) == "sample":
        return "sample"
    is_gone = Path(place).is_absolute() and not Path(place).exists()
    if place == DATAFRAME or is_gone:
        what = f"{place}, which is no longer there" if is_gone else "a DataFrame"
        raise AggrexpError(
            f"The latest `select` was of {what}. Give `train` its corpus, or `sample`."
        )
    log.info("Taking the corpus of the latest select: %s", place)
    return place


def _refuse_another_task(search: EarlierSearch, corpus: Corpus) -> None:
    """A corpus that grows or is corrected keeps nearly all its held-out rows. No other would."""
    if not search.had_comments_of(corpus) and not search.may_have_grown_into(corpus):
        fault = f"{corpus.source} is not the corpus that this run was chosen on"
    elif not search.had_label_of(corpus):
        fault = f"This run was not chosen for the label {corpus.label!r} with this --positive"
    elif search.flags.get("group") != corpus.flags.get("group"):
        fault = "With another --group, rows that this run was chosen on would be held out"
    else:
        return
    raise AggrexpError(f"{fault}. Give the corpus and flags that it had, or run `select` again.")
