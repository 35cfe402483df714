"""What one cell means, as text, as a keyword or as a number."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
import pandas as pd

from aggrexp.errors import AggrexpError

YES_OR_NO = {
    **dict.fromkeys(("1", "yes", "y", "true", "t"), True),
    **dict.fromkeys(("0", "no", "n", "false", "f"), False),
}
NUMBER = re.compile(r"[-+]?(?:\d++(?:[.,]\d*+)?|[.,]\d++)(?:[eE][-+]?\d++)?")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_MANY_MARKS = re.compile(r"((?:[^\w\x00-\x7f]|[\uff9e\uff9f]){100})")
_SURROGATE = re.compile("[\ud800-\udfff]")


def unicode_form(form: Literal["NFC", "NFKC"], text: str) -> str:
    """`unicodedata.normalize`, which alone takes quadratic time to sort a long run of marks."""
    if text.isascii():
        return text
    return "".join(unicodedata.normalize(form, piece) for piece in _MANY_MARKS.split(text))


def as_text(cell: object) -> str:
    """The cell as a spreadsheet shows it. A missing one is empty."""
    if isinstance(cell, str):
        # JSON can hold half of an emoji, which no encoder downstream accepts.
        return cell if cell.isascii() else _SURROGATE.sub("\ufffd", cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, np.ndarray):
        return as_text(cell.tolist())
    if isinstance(cell, list | dict):
        return as_text(json.dumps(cell, ensure_ascii=False, default=str))
    if pd.isna(cell) is True:
        return ""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def tidy(cell: object) -> str:
    """The text without what depends on how it was saved: line ends, padding, split accents."""
    text = as_text(cell).replace("\r\n", "\n").replace("\r", "\n")
    return unicode_form("NFC", text).strip()


def keyword(cell: object) -> str:
    """One spelling for `Not Toxic`, `not_toxic` and ` NOT-TOXIC. `, and for `1` and `1,0`."""
    text = unicode_form("NFKC", as_text(cell)).strip().casefold()
    if NUMBER.fullmatch(text):
        return as_text(float(text.replace(",", ".")) + 0.0)
    return re.sub(r"[\s_-]+", "_", text).rstrip(".:") or text


def is_number(cell: object) -> bool:
    return bool(NUMBER.fullmatch(as_text(cell).strip()))


def quoted(cell: object, longest: int = 40) -> str:
    text = as_text(cell)
    return repr(text if len(text) <= longest else f"{text[: longest - 3]}...")


def excerpt(comment: str) -> str:
    """The start of a comment, quoted on one line."""
    return quoted(" ".join(comment.split()), longest=100)


def listed(cells: Iterable[object], most: int = 20) -> str:
    return first_few([quoted(cell) for cell in cells], most)


def first_few(names: Sequence[str], most: int) -> str:
    """Such as `a, b and 3 more`."""
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def as_numbers(table: pd.DataFrame) -> np.ndarray:
    """Finite floats, from cells with decimal points or with decimal commas throughout."""
    cells = table.to_numpy(object)
    try:
        values = cells.astype(float)
    except ValueError, TypeError, OverflowError:
        texts = [unicode_form("NFKC", as_text(cell)).strip() for cell in cells.flat]
        if _decimal_commas(texts):
            texts = [text.replace(",", ".") for text in texts]
        values = np.reshape([_float(text) for text in texts], cells.shape)
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        cell = as_text(cells[row, column]).strip()
        raise AggrexpError(
            f"Row {table.index[row]}, column {quoted(table.columns[column])}, "
            f"{f'holds {quoted(cell)}' if cell else 'is empty'}. A feature must be a finite "
            "number, with no thousands separator and the same decimal mark throughout."
        )
    return values


def _decimal_commas(texts: list[str]) -> bool:
    numbers = [text for text in texts if NUMBER.fullmatch(text)]
    return not any("." in text for text in numbers) and any(
        "," in text and not _MAYBE_THOUSANDS.fullmatch(text) for text in numbers
    )


def _float(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
