"""Reads a review sheet as it comes back: sorted, half filled, or saved by another program."""

import codecs
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from aggrexp.corpus.columns import source_for
from aggrexp.corpus.corpus import comment_keys
from aggrexp.corpus.exports import as_export
from aggrexp.corpus.sheets.layout import COLUMNS, SUSPECT, group_in, key_in
from aggrexp.corpus.votes import Ballots
from aggrexp.errors import AggrexpError
from aggrexp.tables.cells import keyword, listed, tidy
from aggrexp.tables.files import InputFile, explained
from aggrexp.tables.nested import with_nested_fields
from aggrexp.tables.read import read_table

_LABEL_STUDIOS_OWN = {
    "id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "was_cancelled",
    "agreement", "ground_truth",
}  # fmt: skip


@dataclass(frozen=True)
class Answer:
    """One person's word on one comment."""

    row: int
    key: int
    text: str
    text_key: int
    """That of the text as it came back, which differs from `key` if it was damaged or edited."""
    word: str
    is_suspect: bool
    drawn: str
    group: str


@dataclass(frozen=True)
class Sheet:
    path: Path
    rows: int
    answers: list[Answer]
    label_columns: set[str]
    """Of the corpus that it was written for. There is none if it came from a pool alone."""


def is_review_sheet(table: pd.DataFrame) -> bool:
    return {"key", "text", "reason", "drawn"} <= set(map(_plain_name, table.columns))


def holds_review_sheet(path: Path) -> bool:
    try:
        table = read_sheet_file(source_for(path, None, None, ()))
    except AggrexpError:
        return False
    return is_review_sheet(with_nested_fields(table))


def read_sheet(path: Path, encoding: str | None) -> Sheet:
    """`encoding` is tried if the file is not Unicode."""
    if not path.is_file():
        raise AggrexpError(
            f"There is no review sheet {path}. Give its place with --labels; to go without a "
            "sheet that an earlier run used, run `select` again."
        )
    table = _with_answers_as_label(read_sheet_file(source_for(path, None, None, ()), encoding))
    if not {"text", "label"} <= set(table.columns):
        raise AggrexpError(
            f"{path} is not a review sheet: it has the columns {listed(table.columns)}, and needs "
            "'text' and 'label'. Give --labels a sheet that `aggrexp review` wrote."
        )
    cells = table.reindex(columns=list(COLUMNS)).drop(columns="label").map(tidy)
    keys = [key_in(cell) for cell in cells["key"]]
    text_keys = comment_keys(cells["text"]).tolist()
    _refuse_shifted_columns(path, keys, text_keys)

    answers = []
    rows = zip(cells.iterrows(), table["label"], keys, text_keys, strict=True)
    for (number, row), label, key, text_key in rows:
        for vote in label if isinstance(label, Ballots) else [label]:
            if word := tidy(vote[0] if isinstance(vote, list) and len(vote) == 1 else vote):
                answer = Answer(
                    row=number,
                    key=key or text_key,
                    text=row["text"],
                    text_key=text_key,
                    word=word,
                    is_suspect=keyword(row["reason"]) == SUSPECT,
                    drawn=keyword(row["drawn"]),
                    group=group_in(row["group"]),
                )
                answers.append(answer)
    return Sheet(path, len(table), answers, set(cells["label_column"]) - {""})


def read_sheet_file(file: InputFile, encoding: str | None = None) -> pd.DataFrame:
    """Excel saves "Unicode text" as UTF-16, and a plain CSV in the system's code page."""
    with explained(file.path), file.binary() as content:
        if content.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            return read_table(replace(file, encoding="utf-16"))
    try:
        return read_table(file)
    except AggrexpError as error:
        if not isinstance(error.__cause__, UnicodeError):
            raise
        return read_table(replace(file, encoding=encoding or "cp1252"))


def _with_answers_as_label(table: pd.DataFrame) -> pd.DataFrame:
    """Label Studio puts our columns under `data`, and calls the answer as its project does."""
    export = as_export(table)
    table = with_nested_fields(export.table if export else table)
    table = table.set_axis(list(map(_plain_name, table.columns)), axis="columns")
    table = table.loc[:, ~table.columns.duplicated()]
    if export is None:
        return table
    added = [name for name in table.columns if name not in {*COLUMNS, *_LABEL_STUDIOS_OWN}]
    questions = list(map(_plain_name, export.answers)) or added
    is_answered = "label" in table.columns and any(map(tidy, table["label"]))
    if is_answered or not questions:
        return table
    if len(questions) > 1:
        raise AggrexpError(
            "Several questions of this Label Studio export could hold the answers: "
            f"{listed(questions)}. Rename the one that does to 'label'."
        )
    return table.assign(label=table[questions[0]])


def _plain_name(column: str) -> str:
    return keyword(column).removeprefix("data.")


def _refuse_shifted_columns(path: Path, keys: list[int | None], text_keys: list[int]) -> None:
    known = set(keys)
    for key, text_key in zip(keys, text_keys, strict=True):
        if key and key != text_key and text_key in known:
            raise AggrexpError(
                f"In {path}, comments stand beside other comments' keys, so some columns were "
                "sorted without the others. Undo that, and sort all the columns together."
            )
