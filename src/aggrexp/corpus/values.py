"""The values in a label column, where a cell may hold none, one or several."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any, Self

import pandas as pd

from aggrexp.corpus.meanings import meaning
from aggrexp.tables.cells import as_text, counted, first_few, is_number, keyword, listed, quoted

type Values = str | Sequence[str]  # What --positive or --ignore names.

BLANK = frozenset({"", "_", "?", "na", "n/a", "#n/a", "nan", "null"})
MOST_SHOWN = 12
_MOST_WORDS = 3  # A value with more is a sentence, not a label.
_SEPARATOR = re.compile("[#|;,]")  # doccano joins with `#`; people use the others.
_LIST_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,'"][^,]*)""")


class Learnt(str):
    """The --positive of a model's own corpus. Another file need not hold all of its values."""

    given: Values = ()
    """As it was given there, since a list's values may hold commas."""
    calm: Collection[str] = ()
    """The keywords that were calm there."""

    @classmethod
    def of(cls, given: Values, calm: Collection[str]) -> Self:
        learnt = cls(given)
        learnt.given, learnt.calm = given, calm
        return learnt


class LabelValues:
    """A column's cells as keywords. `typed` are those that the user named."""

    def __init__(self, column: pd.Series, typed: Collection[str] = ()) -> None:
        self.cells = pd.Series([as_text(cell).strip() for cell in column], column.index, object)
        self.spelling: dict[str, str] = {}
        self.words: dict[str, set[str]] = {}  # The keywords in each distinct cell.
        self._rows = Counter(self.cells)
        self._typed = set(typed)
        known = {*map(keyword, self._rows), *typed}
        for cell in self._rows:
            values = [cell] if keyword(cell) in typed else _values_in(cell, known, self._typed)
            spelt = {keyword(value): value for value in values}
            self.words[cell] = set(spelt) - BLANK
            for word, value in spelt.items():
                self.spelling.setdefault(word, value)

    def counts(self) -> Counter[str]:
        """How many rows have each keyword."""
        counts: Counter[str] = Counter()
        for cell, words in self.words.items():
            for word in sorted(words):
                counts[word] += self._rows[cell]
        return counts

    def forget(self, unwanted: set[str]) -> None:
        self.words = {cell: words - unwanted for cell, words in self.words.items()}

    def having(self, chosen: set[str]) -> pd.Series:
        """For each cell, whether one of its values is among `chosen`; NaN if it has no label."""
        sides = {cell: bool(words & chosen) for cell, words in self.words.items() if words}
        return self.cells.map(sides)

    def first_row(self, word: str) -> int:
        return next(row for row, cell in self.cells.items() if word in self.words[cell])

    def with_counts(self) -> str:
        """For a message, which is never stored."""
        counts = self.counts().most_common()
        found = [f"{quoted(self.spelling[word])} ({rows:,})" for word, rows in counts]
        return first_few(found, MOST_SHOWN)

    def safe_to_store(self, words: Collection[str]) -> list[str]:
        """A rare value may be a comment that slipped into this column."""
        counts = self.counts()
        often = max(5, counts.total() / 100)

        def is_label(word: str) -> bool:
            if word in self._typed or meaning(word) is not None or re.fullmatch(r"-?\d\d?", word):
                return True
            return counts[word] >= often and len(self.spelling[word].split()) == 1

        return list(filter(is_label, sorted(words)))[:MOST_SHOWN]

    def for_notes(self, words: Collection[str]) -> str:
        shown = [self.spelling[word] for word in self.safe_to_store(words)]
        rest = len(words) - len(shown)
        if not rest:
            return listed(shown) or "no value"
        if not shown:
            return counted(rest, "value")
        return f"{listed(shown)} and {counted(rest, 'other value')}"


def typed_words(given: Values | None, cells: Collection[str] = ()) -> set[str]:
    """The keywords that a flag names. `cells` are the keywords of whole cells."""
    if given is None:
        return set()
    if isinstance(given, Learnt):
        given = given.given
    if isinstance(given, str):
        # `0,1` is two classes, not a tenth; but a label may itself hold a comma.
        parts = given.split(",")
        is_cell = not is_number(given) and keyword(given) in cells
        given = [given] if is_cell and not all(keyword(part) in cells for part in parts) else parts
    return set(map(keyword, given if isinstance(given, Sequence) else [given])) - {""}


def could_be_labels(column: pd.Series) -> bool:
    words = set(LabelValues(column).counts())
    few = len(words) <= max(2, min(MOST_SHOWN, len(column) // 2))
    return bool(words) and (few or are_shares(words))


def is_share(word: str) -> bool:
    return is_number(word) and 0 <= float(word) <= 1


def are_shares(words: set[str]) -> bool:
    return all(map(is_share, words)) and not words <= {"0", "1"}


def list_in(cell: str) -> list[str] | None:
    """The items of a cell that is a list, as JSON or Python writes one."""
    if not cell.startswith(("[", "{")):
        return None
    try:
        return list(_leaves(json.loads(cell)))
    except ValueError, RecursionError:
        if not (cell.startswith("[") and cell.endswith("]")):
            return None
        return ["".join(item).strip() for item in _LIST_ITEM.findall(cell[1:-1])]


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _leaves(item)
    elif isinstance(value, dict) and len(value) == 1 and is_answer_field(*value):
        yield from _leaves(*value.values())
    else:
        yield as_text(value).strip()


def is_answer_field(key: str) -> bool:
    """Whether Label Studio keeps a verdict on the whole text under this key."""
    return key in ("choices", "taxonomy", "rating", "number")


def _values_in(cell: str, known: set[str], typed: set[str]) -> list[str]:
    if (items := list_in(cell)) is not None:
        return items
    parts = [part.strip() for part in _SEPARATOR.split(cell)]
    # `1,2` is two classes where the user has named one of them, and otherwise a decimal number.
    if is_number(cell) and not (typed.intersection(parts) and known.issuperset(parts)):
        return [cell]
    if not all(0 < len(part.split()) <= _MOST_WORDS for part in parts):
        return [cell]
    # `Yes, clearly` is one label, unless `Yes` or `clearly` is one too.
    return parts if "#" in cell or known.intersection(map(keyword, parts)) else [cell]
