"""JSON and JSON Lines, told apart by their content."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from aggrexp.errors import AggrexpError
from aggrexp.tables.files import MAX_ROW_CHARACTERS, MAX_WHOLE_BYTES, InputFile
from aggrexp.tables.grid import Grid, column_names
from aggrexp.tables.nested import Record


def read_json(source: InputFile) -> Grid:
    if _is_lines(source):
        return _grid(lambda: _lines(source), source)
    source.check_size(source.size(), MAX_WHOLE_BYTES, "JSON that is not JSON Lines")
    with source.text() as text:
        items = _items(_parse(text.read(), source))
    records = [_record(item, number, source) for number, item in enumerate(items, 1)]
    return _grid(lambda: records, source)


def _grid(records: Callable[[], Iterable[Record]], source: InputFile) -> Grid:
    """Two passes, since a key may first appear in the last record."""
    keys: Record = {}
    for record in records():
        keys |= record
        source.check_shape(columns=len(keys))
    return column_names(keys), ([record.get(key) for key in keys] for record in records())


def _is_lines(source: InputFile) -> bool:
    """Whether the first line is a whole value, with more to follow."""
    with source.text() as text:
        first, _, rest = text.read(MAX_ROW_CHARACTERS).lstrip().replace("\r", "\n").partition("\n")
    try:
        json.loads(first)
    except ValueError, RecursionError:
        return not first
    return bool(rest.strip())


def _lines(source: InputFile) -> Iterator[Record]:
    for number, line in enumerate(source.lines(), 1):
        source.check_shape(rows=number)
        if line.strip():
            yield _record(_parse(line.rstrip(), source, number), number, source)


def _parse(text: str, source: InputFile, line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise AggrexpError(
            f"Line {line + error.lineno - 1:,} of {source.path} is not valid JSON: {error.msg} at "
            f"character {error.colno:,}. Mend it; JSON allows no comments or trailing commas."
        ) from error
    except (ValueError, RecursionError) as error:
        raise AggrexpError(
            f"{source.path} holds a value too long or too deeply nested. Save it as flat records."
        ) from error


def _items(document: Any) -> list[Any]:
    """The records of a list, of `{"data": [...]}`, or of whole columns as pandas writes them."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    lists = [value for value in values if isinstance(value, list)]
    tables = [value for value in lists if value and isinstance(value[0], dict)]
    if len(tables) == 1 and "text" not in document:
        return tables[0]
    if not tables and lists == values and len(set(map(len, lists))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
    if values and all(isinstance(value, dict) for value in values):
        rows = dict.fromkeys(row for value in values for row in value)
        if not all(row.isdecimal() for row in rows):
            return values
        return [{name: column.get(row) for name, column in document.items()} for row in rows]
    return [document]


def _record(item: Any, number: int, source: InputFile) -> Record:
    source.check_shape(rows=number)
    if not isinstance(item, dict | str):
        raise AggrexpError(
            f"Record {number:,} of {source.path} is not an object. "
            'Write each as {"text": "...", "label": 1}.'
        )
    return item if isinstance(item, dict) else {"text": item}
