"""Lays the answers of review sheets over a corpus, or makes a corpus of the sheets alone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from aggrexp.corpus.corpus import Corpus, Picked, group_keys
from aggrexp.corpus.sheets.answers import Answer, Sheet
from aggrexp.corpus.sheets.fit import corpus_for, notes_on
from aggrexp.corpus.sheets.layout import AGGRESSIVE, AT_RANDOM, PICKED
from aggrexp.corpus.sheets.verdicts import Verdicts, verdicts
from aggrexp.errors import AggrexpError
from aggrexp.tables.cells import counted


def with_sheets(corpora: Sequence[Corpus], sheets: Sequence[Sheet]) -> list[Corpus]:
    """Each corpus of `--label a,b`, with the sheets that were written for its label."""
    own = defaultdict(list)
    for sheet in sheets:
        own[corpus_for(sheet, corpora)].append(sheet)
    return [_laid_over(corpus, own[corpus]) for corpus in corpora]


def corpus_of_sheets(sheets: Sequence[Sheet], name: str, flags: dict[str, Any]) -> Corpus:
    """The comments that were drawn at random are its rows, since only they can score a model."""
    drawn: Verdicts = {}
    for sheet in sheets:
        for key, (answer, label) in verdicts(sheet, None).items():
            if answer.drawn == AT_RANDOM and answer.text:
                drawn[key] = answer, label
    if not drawn:
        raise AggrexpError(
            f"{sheets[0].path} is a review sheet with no answer for a comment that was drawn at "
            "random, so it cannot score a model. Fill in those rows, or name the corpus that it "
            "was written for: CORPUS --labels SHEET."
        )
    answers, labels = zip(*(drawn[key] for key in sorted(drawn)), strict=True)
    texts, groups = [each.text for each in answers], [each.group for each in answers]
    corpus = Corpus(
        name=name,
        source=str(sheets[0].path),
        texts=texts,
        features=None,
        labels=np.array(labels, bool),
        groups=np.array(groups, object) if any(groups) else None,
        held_out=None,
        rows=np.array([each.row for each in answers]),
        table=pd.DataFrame({"text": texts, "label": np.array(labels, int), "group": groups}),
        dropped=0,
        notes=(
            f"The corpus is the {counted(len(texts), 'comment')} that the sheets drew at random: "
            f"{sum(labels):,} aggressive, {len(labels) - sum(labels):,} calm.",
        ),
        flags=flags,
        positive=AGGRESSIVE,
    )
    return _laid_over(corpus, sheets)


def _laid_over(corpus: Corpus, sheets: Sequence[Sheet]) -> Corpus:
    """Where two sheets answer for one comment, the later one holds."""
    flags = {flag: value for flag, value in corpus.flags.items() if flag != "labels"}
    if not sheets:
        return replace(corpus, flags=flags)
    of_sheets = [verdicts(sheet, corpus) for sheet in sheets]
    corpus = _without_picked_rows(corpus, of_sheets)
    known, notes = set(corpus.keys.tolist()), list(corpus.notes)
    of_rows: dict[int, bool] = {}
    new: Verdicts = {}
    for sheet, found in zip(sheets, of_sheets, strict=True):
        strangers = {}
        for key, (answer, label) in found.items():
            # Where sheets are the corpus, a row has the text that came back, even if damaged.
            row_key = key if key in known else answer.text_key
            if row_key in known:
                of_rows[row_key] = label
            else:
                strangers[key] = answer, label
        notes += notes_on(sheet, found, strangers)
        new |= {key: each for key, each in strangers.items() if _can_train(each[0])}

    pairs = zip(corpus.keys.tolist(), corpus.labels, strict=True)
    labels = np.array([of_rows.get(key, label) for key, label in pairs], bool)
    changed = int((labels != corpus.labels).sum())
    notes.append(
        f"The sheets change {counted(changed, 'label')}, and add "
        f"{counted(len(new), 'picked comment')} for training only."
    )
    return replace(
        corpus,
        labels=labels,
        flags=flags | {"labels": [str(sheet.path) for sheet in sheets]},
        unmended=corpus.labels if changed else None,
        picked=_as_picked(new),
        reviewed=frozenset(answer.key for sheet in sheets for answer in sheet.answers),
        notes=tuple(notes),
    )


def _without_picked_rows(corpus: Corpus, of_sheets: Sequence[Verdicts]) -> Corpus:
    """A picked comment that a sheet labels only trains, even once it is pasted into the corpus."""
    answers = (answer for found in of_sheets for answer, _ in found.values())
    picked = {answer.key for answer in answers if answer.drawn == PICKED and _can_train(answer)}
    kept = np.array([key not in picked for key in corpus.keys.tolist()])
    if kept.all():
        return corpus
    note = f"Took out {counted(int((~kept).sum()), 'row')} that a sheet had picked for labelling."
    return replace(
        corpus,
        texts=corpus.at(np.flatnonzero(kept)),
        labels=corpus.labels[kept],
        groups=None if corpus.groups is None else corpus.groups[kept],
        held_out=None if corpus.held_out is None else corpus.held_out[kept],
        rows=corpus.rows[kept],
        table=corpus.table[kept].reset_index(drop=True),
        notes=(*corpus.notes, note),
    )


def _can_train(answer: Answer) -> bool:
    return bool(answer.text) and not answer.is_suspect


def _as_picked(new: Verdicts) -> Picked:
    """In the order of their keys, so that sorting a sheet changes no result."""
    ordered = [new[key] for key in sorted(new)]
    return Picked(
        texts=[answer.text for answer, _ in ordered],
        labels=np.array([label for _, label in ordered], bool),
        groups=group_keys(answer.group for answer, _ in ordered),
    )
