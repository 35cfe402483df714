"""Writing tables a chunk at a time, safe to open in a spreadsheet."""

import csv
import io
import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pandas as pd

from aggrexp.errors import AggrexpError, unknown_name
from aggrexp.paths import check_replaceable, replacing
from aggrexp.progress import log
from aggrexp.tables.cells import as_text
from aggrexp.tables.formulas import guarded
from aggrexp.tables.outputs import SHEET, holds_own_table

Chunks = Iterable[pd.DataFrame]
_NOT_XML = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_SHEET_ROWS = 1_048_576
_CELL_CHARACTERS = 32_767


def check_writable(
    file: Path | None,
    inputs: Iterable[str | Path | None],
    is_own: Callable[[pd.DataFrame], bool],
) -> None:
    """Refuse, before any work, an output that cannot be written or would replace a user's file.

    `inputs` are the files that the command reads. `is_own` tells from an existing file's first
    rows whether the same command wrote it.
    """
    if file is None:
        return
    _writer_of(file)
    check_replaceable(file, inputs, partial(holds_own_table, is_own=is_own))


def _writer_of(file: Path) -> Callable[[Chunks, Path], None]:
    if file.suffix.lower() not in _WRITERS:
        raise unknown_name("type of output file", file.suffix or file.name, _WRITERS)
    return _WRITERS[file.suffix.lower()]


def write_table(chunks: Chunks, file: Path | None) -> int:
    """Write the format that the suffix names, or CSV to standard output. Return the row count."""
    rows = 0

    def counting() -> Iterator[pd.DataFrame]:
        nonlocal rows
        names = None
        for chunk in chunks:
            names = chunk.columns if names is None else names
            rows += len(chunk)
            yield chunk if chunk.columns.equals(names) else chunk[names]

    if file is None:
        _delimited(counting(), sys.stdout, ",")
    else:
        with replacing(file) as draft:
            _writer_of(file)(counting(), draft)
    return rows


def _rows(chunks: Chunks) -> Iterator[Iterable[Any]]:
    """The header, then every row, as Python values with None for a missing one."""
    for at, chunk in enumerate(chunks):
        if not at:
            yield map(str, chunk.columns)
        yield from chunk.astype(object).where(chunk.notna(), None).to_numpy().tolist()


def _delimited(chunks: Chunks, out: IO[str], separator: str) -> None:
    def cell(value: object) -> object:
        if isinstance(value, int | float):
            return value
        return guarded(as_text(value))

    line = io.StringIO()
    # The csv module quotes only the line-end characters that it is told of.
    writer = csv.writer(line, delimiter=separator, lineterminator="\r\n")
    for row in _rows(chunks):
        writer.writerow(map(cell, row))
        out.write(line.getvalue().removesuffix("\r\n") + "\n")
        line.seek(0)
        line.truncate()


def _delimited_file(chunks: Chunks, file: Path, separator: str) -> None:
    with file.open("w", encoding="utf-8", newline="") as out:
        _delimited(chunks, out, separator)


def _json_lines(chunks: Chunks, file: Path) -> None:
    rows = _rows(chunks)
    names = list(next(rows, ()))
    with file.open("w", encoding="utf-8", errors="backslashreplace", newline="") as out:
        for row in rows:
            record = dict(zip(names, row, strict=True))
            out.write(json.dumps(record, ensure_ascii=False, default=_plain) + "\n")


def _plain(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else as_text(value)


def _parquet(chunks: Chunks, file: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def array(column: pd.Series) -> Any:
        if column.dtype != object:
            return pa.array(column)
        # The schema is fixed by the first chunk, and later cells may be of any type.
        return pa.array(list(map(as_text, column)), pa.string(), mask=column.isna().to_numpy())

    tables = (pa.table({str(name): array(cells) for name, cells in c.items()}) for c in chunks)
    first = next(tables, pa.table({}))
    with pq.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def write_workbook(
    chunks: Chunks, file: Path, lay_out: Callable[[Any], None] | None = None
) -> None:
    """With `lay_out`, which is given the empty worksheet, it is for reading: its cells wrap."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment

    book = Workbook(write_only=True)
    sheet = book.create_sheet(SHEET)
    if lay_out:
        lay_out(sheet)
    cut, wrapped = 0, Alignment(wrap_text=True, vertical="top")

    def cell(value: object) -> object:
        nonlocal cut
        if value is None or isinstance(value, bool):
            return value
        # Excel keeps 15 digits of an integer, which would garble a tweet's id.
        numeric = (isinstance(value, int) and abs(value) < 10**15) or (
            isinstance(value, float) and math.isfinite(value)
        )
        text = _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", as_text(value))
        if len(text) > _CELL_CHARACTERS:
            cut += 1
        written = WriteOnlyCell(sheet, text)
        # Left to itself, openpyxl rounds floats to 16 digits and takes `=...` for a formula.
        written.data_type = "n" if numeric else "s"
        if lay_out:
            written.alignment = wrapped
        return written

    try:
        for number, row in enumerate(_rows(chunks), 1):
            if number > _SHEET_ROWS:
                raise AggrexpError(f"A sheet holds {_SHEET_ROWS:,} rows at most. Write .csv.")
            sheet.append(list(map(cell, row)))
    finally:
        book.save(file)  # Only saving removes openpyxl's temporary copy of the text.
    if cut:
        log.warning("Cells cut to Excel's 32,767 characters: %d. A .csv keeps them whole.", cut)


_WRITERS: dict[str, Callable[[Chunks, Path], None]] = {
    ".csv": partial(_delimited_file, separator=","),
    ".tsv": partial(_delimited_file, separator="\t"),
    ".jsonl": _json_lines,
    ".parquet": _parquet,
    ".xlsx": write_workbook,
}
