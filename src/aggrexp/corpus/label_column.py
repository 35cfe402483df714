"""Which column holds the labels."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from aggrexp.corpus import columns
from aggrexp.corpus.columns import named, nested_named
from aggrexp.corpus.meanings import meaning, name_meaning, name_words, names_a_kind
from aggrexp.corpus.values import BLANK, could_be_labels
from aggrexp.corpus.votes import names_a_total, names_annotators
from aggrexp.errors import AggrexpError
from aggrexp.tables.cells import as_text, is_number, keyword
from aggrexp.tables.nested import holds_records, is_nested, spread

# An earlier tier comes first; two names of one tier are ambiguous.
_LABEL_NAMES = (
    ("label", "labels"),
    ("aggressive", "is_aggressive", "aggression", "toxic", "is_toxic", "label_gold", "gold_label"),
    ("class", "target", "toxicity"),
    ("abusive", "offensive", "hateful", "hate", "insult", "attack", "bullying"),
)
_BOOKKEEPING = re.compile(r"(.*_)?(id|hash|at|by|time|date)|split|agreement|was_cancelled")
_ONE_ANNOTATOR = re.compile(r"(annotator|rater|coder|worker|judge|labell?er|vote)_?(\d+|[a-h])")
# With such a word, as in `toxic_pred` or `abuse_reports`, a column is no annotator's verdict.
_MEASUREMENT = re.compile("pred(icted|iction)?|score|prob(ability)?|model|reports|flags|words")
# In Jigsaw's data, `toxic` marks 94% of the rows that the five finer labels mark.
_SUMS_UP = 0.85


def label_columns(table: pd.DataFrame, taken: Sequence[str], answers: Sequence[str]) -> list[str]:
    """One column, or a column for each annotator. `answers` are those that a tool calls labels."""
    if len(answers) > 1:
        raise _several(answers)
    if answers:
        return list(answers)
    free = [name for name in table.columns if name not in taken and not holds_records(table[name])]
    for tier in _LABEL_NAMES:
        if usual := [name for name in named(table, tier) if name in free]:
            if len(usual) > 1:
                raise _several(usual)
            if tier is not _LABEL_NAMES[0]:
                _refuse_rivals(table, usual[0], free)
            return usual

    one_each = [name for name in free if _ONE_ANNOTATOR.fullmatch(keyword(name))]
    candidates = _candidates(table, free)
    if len(one_each) > 1 and not any(map(_is_called_label, set(candidates) - set(one_each))):
        return one_each
    if not candidates:
        raise columns.none_could_be("labels", table, "--label")
    if len(candidates) > 1:
        raise _several(candidates)
    return candidates


def other_label_columns(table: pd.DataFrame, taken: Sequence[str]) -> list[str]:
    """Those that the user may have meant, for a note."""
    free = [name for name in table.columns if name not in taken and not _is_bookkeeping(name)]
    return [
        name
        for name in free
        if (_is_called_label(name) and could_be_labels(spread(table[name])))
        or _reads_as_two_sides(spread(table[name]))
    ]


def _reads_as_two_sides(column: pd.Series) -> bool:
    words = set(map(keyword, set(map(as_text, column)))) - BLANK
    return set(map(meaning, words)) == {True, False}


def has_labels(table: pd.DataFrame) -> bool:
    """Whether any column is called as labels are."""
    return any(map(_is_called_label, table.columns))


def content_columns(table: pd.DataFrame) -> list[str]:
    """All but the ids, the dates and the like, and a nameless column of row numbers."""
    return [
        name
        for name in table.columns
        if not _is_bookkeeping(name) and not _numbers_the_rows(table[name])
    ]


def _numbers_the_rows(column: pd.Series) -> bool:
    if not str(column.name).startswith("(column "):
        return False
    cells = column.map(as_text)
    return cells.is_unique and all(map(str.isdecimal, cells))


def _is_called_label(name: str) -> bool:
    usual = any(keyword(name) in tier for tier in _LABEL_NAMES)
    return usual or name_meaning(name) is not None or "label" in name_words(name)


def _is_bookkeeping(name: str) -> bool:
    is_plain = _BOOKKEEPING.fullmatch("_".join(name_words(name))) or names_annotators(name)
    return bool(is_plain) and not _is_called_label(name)


def _candidates(table: pd.DataFrame, free: list[str]) -> list[str]:
    found = [name for name in free if not _is_bookkeeping(name) and could_be_labels(table[name])]
    usual = nested_named(table, [name for tier in _LABEL_NAMES for name in tier])
    found = [name for name in found if name in usual or not is_nested(table, name)] or found
    found = [name for name in found if not names_a_total(name)] or found
    return [name for name in found if len(set(map(as_text, table[name]))) > 1] or found


def _refuse_rivals(table: pd.DataFrame, chosen: str, free: list[str]) -> None:
    """A column of one kind of aggression would leave the other kinds calm."""
    kinds = [
        name
        for name in free
        if name != chosen
        and names_a_kind(name)
        and not any(map(_MEASUREMENT.fullmatch, name_words(name)))
    ]
    ours = _as_scale(table[chosen]) if kinds else None
    # Classes numbered 0, 1 and 2 are no scale, so they say nothing of the other columns.
    if ours is None or (np.nanmax(ours) > 1 and not names_a_kind(chosen)):
        return
    marked = {}
    for name in kinds:
        scale = _as_scale(table[name])
        # Fractions beside plain labels are some model's scores.
        if scale is not None and (_has_fractions(ours) or not _has_fractions(scale)):
            marked[name] = scale >= 0.5
    theirs = np.any(list(marked.values()), axis=0) & ~np.isnan(ours)
    if theirs.any() and (ours[theirs] >= 0.5).mean() < _SUMS_UP:
        raise _several([name for name in free if name == chosen or name in marked])


def _as_scale(column: pd.Series) -> np.ndarray | None:
    """A number for each row, NaN for one without a label; None unless the values read so."""
    cells = [as_text(cell) for cell in column]
    numbers = {}
    for cell in set(cells):
        word = keyword(cell)
        number = float(word) if is_number(word) else meaning(word)
        if number is None and word not in BLANK:
            return None
        numbers[cell] = np.nan if number is None or number < 0 else float(number)
    scale = np.array([numbers[cell] for cell in cells])
    return None if np.isnan(scale).all() else scale


def _has_fractions(scale: np.ndarray) -> bool:
    return bool(((scale > 0) & (scale < 1)).any())


def _several(names: Sequence[str]) -> AggrexpError:
    kinds = [name for name in names if names_a_kind(name)]
    joined = kinds if len(kinds) > 1 else ["a", "b"]
    return columns.several_could_be(
        "labels",
        names,
        f"Choose one with --label, join them with --label {'+'.join(joined)}, "
        f"or get a model for each with --label {','.join(joined)}.",
    )
