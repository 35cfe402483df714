"""Finding a column by its name, and naming one in a note."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from aggrexp.corpus.meanings import meaning
from aggrexp.corpus.values import could_be_labels
from aggrexp.errors import AggrexpError, MissingColumn
from aggrexp.tables.cells import as_numbers, first_few, is_number, keyword, listed, quoted
from aggrexp.tables.files import InputFile
from aggrexp.tables.nested import is_nested, spread

Flag = str | int | None

# An earlier tier comes first; two names of one tier are ambiguous.
TEXT_NAMES = (
    ("text",),
    ("comment", "comments", "comment_text", "tweet", "tweet_text", "test_case"),
    ("message", "body", "content", "post", "sentence", "full_text"),
)
_HEADER_NAMES = frozenset({*(name for tier in TEXT_NAMES for name in tier), "label", "ques"})


def source_for(
    path: Path, encoding: str | None, text: Flag, others: Iterable[Flag], *, streamed: bool = False
) -> InputFile:
    """The file, with the names that would mark its header."""
    given = [flag for flag in (text, *others) if flag]
    names = _HEADER_NAMES | {keyword(flag) for flag in given if not is_position(flag)}
    # `toxic` is as likely a label in the first row as the name of a column.
    sure = frozenset(name for name in names if meaning(name) is None)
    return InputFile(
        path,
        encoding,
        sure,
        any(map(is_position, given)),
        streamed,
        lambda word: meaning(word) is not None,
    )


def find_column(table: pd.DataFrame, wanted: str | int, flag: str) -> str:
    """The column with this name, in any letter case, or at this position, counted from 1."""
    names = list(table.columns)
    if is_position(wanted) and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    word = [keyword(wanted)]
    found = [wanted] if wanted in names else named(table, word) or nested_named(table, word)
    if len(found) != 1:
        raise MissingColumn(
            f"There is no column {quoted(wanted)}. Give {flag} one of {listed(names)}, "
            f"or a position from 1 to {len(names)}."
        )
    return str(found[0])


def named(table: pd.DataFrame, keywords: Sequence[str]) -> list[str]:
    return [name for name in table.columns if keyword(name) in keywords]


def nested_named(table: pd.DataFrame, keywords: Sequence[str]) -> list[str]:
    """The nested fields whose last part has one of these names."""
    nested = (name for name in table.columns if is_nested(table, name))
    return [name for name in nested if keyword(name.rpartition(".")[2]) in keywords]


def is_position(flag: Flag) -> bool:
    return str(flag).strip().isdecimal()


def several_could_be(what: str, candidates: Sequence[str], way_out: str) -> AggrexpError:
    return AggrexpError(f"Several columns could hold the {what}: {listed(candidates)}. {way_out}")


def none_could_be(what: str, table: pd.DataFrame, flag: str) -> AggrexpError:
    return AggrexpError(
        f"Found no column of {what} among {listed(table.columns)}. Add one, or name it with {flag}."
    )


def feature_columns(table: pd.DataFrame, names: Sequence[str]) -> dict[str, str]:
    """The column for each feature that the table has, in the order of `names`."""
    by_keyword = {keyword(column): column for column in table.columns}
    return {name: by_keyword[keyword(name)] for name in names if keyword(name) in by_keyword}


def features_in(table: pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame(as_numbers(table[list(columns.values())]), columns=list(columns))


class StoredNames:
    """What to call columns in notes, which are stored.

    A file that has no header may have had its first row taken for one, and then a "name" is
    somebody's comment. So a column goes by its position unless its name is surely a name.
    """

    def __init__(self, table: pd.DataFrame, typed: Iterable[Flag]) -> None:
        self._table = table
        known = list(_HEADER_NAMES | {keyword(flag) for flag in typed if flag})
        found = [*named(table, known), *nested_named(table, known)]
        self._known = {name for name in found if not is_number(name)}

    def is_safe(self, name: str) -> bool:
        if name in self._known or name.startswith("(column "):
            return True
        words = len(name.split())
        holds_labels = could_be_labels(spread(self._table[name]))
        if self._known:
            return len(name) <= 40 and words <= (3 if holds_labels else 1)
        return len(name) <= 40 and words == 1 and holds_labels

    def plain(self, name: str) -> str:
        return name if self.is_safe(name) else f"(column {self._position(name)})"

    def shown(self, name: str) -> str:
        """What follows the word "column"."""
        is_named = self.is_safe(name) and not name.startswith("(column ")
        return quoted(name) if is_named else str(self._position(name))

    def listed(self, names: Sequence[str]) -> str:
        return first_few([self.shown(name) for name in names], most=8)

    def _position(self, name: str) -> int:
        return list(self._table.columns).index(name) + 1
