"""Tells a table that aggrexp wrote, which a rerun may replace, from a user's own."""

import json
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import pandas as pd

SHEET = "aggrexp"
_ROWS_READ = 5000  # Enough to tell, and quick in a file of any length.


def holds_own_table(file: Path, is_own: Callable[[pd.DataFrame], bool]) -> bool:
    """Whether the file is saved as `write_table` saves it, and its first rows pass `is_own`."""
    try:
        table = _first_rows(file)
    except Exception:  # Each format's library has its own errors for a file that is not ours.
        return False
    return len(table) > 0 and is_own(table.rename(columns=str))


def _first_rows(file: Path) -> pd.DataFrame:
    match file.suffix.lower():
        case ".jsonl":
            with file.open(encoding="utf-8", newline="\n") as lines:
                return pd.DataFrame(map(json.loads, islice(lines, _ROWS_READ)), dtype=object)
        case ".parquet":
            import pyarrow.parquet as pq

            with pq.ParquetFile(file) as parquet:
                return next(parquet.iter_batches(_ROWS_READ)).to_pandas()
        case ".xlsx":
            with pd.ExcelFile(file) as book:
                if book.book.sheetnames != [SHEET]:
                    return pd.DataFrame()
                return pd.read_excel(book, nrows=_ROWS_READ)
        case suffix:
            separator = "\t" if suffix == ".tsv" else ","
            return pd.read_csv(file, sep=separator, nrows=_ROWS_READ, low_memory=False)
