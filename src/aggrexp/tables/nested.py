"""Fields within records, as columns with dotted names."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

Record = dict[str, Any]

_DEEPEST = 4
_MOST_FIELDS = 100  # An object with more keys is a mapping of ids or words, not a record.
_ROWS_LOOKED_AT = 2_000


def with_nested_fields(table: pd.DataFrame) -> pd.DataFrame:
    """The table, then a column `a.b` for each field `b` of the objects in column `a`.

    The field of a list of objects is the list of their values.
    """
    added = {
        name: cells
        for parent in table.columns
        for name, cells in _fields(parent, table[parent], _DEEPEST)
        if name not in table.columns
    }
    return pd.concat([table, pd.DataFrame(added)], axis="columns") if added else table


def is_nested(table: pd.DataFrame, name: str) -> bool:
    return name.rpartition(".")[0] in table.columns


def holds_records(column: pd.Series) -> bool:
    """Whether the cells are objects or lists of them, and none is a plain value."""
    cells = spread(column).dropna().tolist()
    return all(map(is_compound, cells)) and any(map(records_in, cells))


def records_in(cell: Any) -> list[Record]:
    if isinstance(cell, dict):
        return [cell]
    return [item for item in cell if isinstance(item, dict)] if is_compound(cell) else []


def is_compound(cell: object) -> bool:
    return isinstance(cell, dict | list | np.ndarray)


def spread(column: pd.Series) -> pd.Series:
    """Enough cells to judge a column by, from all over it, since files are often sorted."""
    return column.iloc[:: 1 + len(column) // _ROWS_LOOKED_AT]


def _fields(parent: str, column: pd.Series, depth: int) -> Iterator[tuple[str, pd.Series]]:
    if not depth or not holds_records(column):
        return
    keys = dict.fromkeys(key for cell in column for record in records_in(cell) for key in record)
    if len(keys) > _MOST_FIELDS:
        return
    for key in keys:
        name = f"{parent}.{key}"
        cells = pd.Series([_field(cell, key) for cell in column], column.index, dtype=object)
        yield name, cells
        yield from _fields(name, cells, depth - 1)


def _field(cell: object, key: str) -> object:
    if isinstance(cell, dict):
        return cell.get(key)
    return [record.get(key) for record in records_in(cell)]
