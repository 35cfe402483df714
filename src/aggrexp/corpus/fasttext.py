"""fastText's format: a comment a line, with `__label__` before each of its labels."""

import re

import pandas as pd

from aggrexp.tables.cells import keyword
from aggrexp.tables.files import InputFile
from aggrexp.tables.read import read_lines

# fastText's own examples put a comma after the label.
_LABEL = re.compile(r"(?<!\S)__label__([^\s,]+)(?:\s*+,)?")
_REMARKS = re.compile(r" __comment__.*")  # doccano writes its annotators' remarks after the text.
_CHARACTERS_LOOKED_AT = 100_000


def is_fasttext(source: InputFile) -> bool:
    if source.by_position:
        return False
    try:
        with source.text() as text:
            start = text.read(_CHARACTERS_LOOKED_AT).strip()
    except UnicodeError:
        return False
    first_cells = re.split(r"[\t,;|]", re.split(r"[\r\n]", start)[0])
    is_table = start.startswith(("{", "[{", "[\n", "[\r")) or any(
        keyword(cell.strip('"')) in source.names for cell in first_cells
    )
    return bool(_LABEL.match(start) or (_LABEL.search(start) and not is_table))


def read_fasttext(source: InputFile) -> pd.DataFrame:
    lines = [_REMARKS.sub("", line) for line in read_lines(source) if line.strip()]
    source.notes.append("This is a fastText file.")
    rows = [(_LABEL.sub("", line), _LABEL.findall(line)) for line in lines]
    return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1), ["text", "label"], object)
