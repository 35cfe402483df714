"""Texts in one file, and their labels in another beside it."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import pandas as pd

from aggrexp.corpus.meanings import name_words
from aggrexp.corpus.sheets.answers import holds_review_sheet
from aggrexp.errors import AggrexpError
from aggrexp.tables.cells import as_text, counted, keyword, listed, quoted
from aggrexp.tables.files import InputFile
from aggrexp.tables.read import TABLE_SUFFIXES, is_table_file, read_lines, read_table

_TEXT_WORDS = {"text", "texts", "comments", "tweets", "posts", "sentences", "data", "input", "x"}
_LABEL_WORDS = {"label", "labels", "target", "targets", "y"}
_SUFFIXES = {*TABLE_SUFFIXES, "txt", "gz"}


def pair_of(
    source: InputFile, with_id_among: Collection[str] | None = None
) -> tuple[Path, Path] | None:
    """The files of texts and of labels that `source` is one of, or is the folder of.

    Their names differ only in a word such as `labels`: `train_text.txt` and `train_labels.txt`.
    If `with_id_among` names columns, the labels must have an id column of one of those names.
    """
    path = source.path
    folder = path if path.is_dir() else path.parent
    files = [file for file in sorted(folder.glob("[!.]*")) if _may_be_in_a_pair(file)]
    pairs = [
        (texts, labels)
        for labels in files
        if _words(labels) & _LABEL_WORDS
        for texts in files
        if path in (folder, texts, labels)
        and not _words(texts) & _LABEL_WORDS
        and _words(texts) - _TEXT_WORDS == _words(labels) - _LABEL_WORDS
        and not any(map(_is_review_sheet, (texts, labels)))
        and (with_id_among is None or _has_id(replace(source, path=labels), with_id_among))
    ]
    if len(pairs) > 1:
        names = dict.fromkeys(file.name for pair in pairs for file in pair)
        raise AggrexpError(
            f"Several files in {folder} could be texts and their labels: {listed(names)}. "
            "Name the file of texts, with only one file of labels beside it."
        )
    return pairs[0] if pairs else None


def read_pair(source: InputFile, texts_file: Path, labels_file: Path) -> pd.DataFrame:
    texts = _read(replace(source, path=texts_file), "text")
    labels = _read(replace(source, path=labels_file), "label")
    if ids := [name for name in texts.columns if name in labels.columns and _is_id(name)]:
        labels = _matched(labels, texts[ids[0]], labels_file)
    elif len(labels) != len(texts):
        raise AggrexpError(
            f"{texts_file} has {counted(len(texts), 'comment')}, but {labels_file.name} has "
            f"{counted(len(labels), 'label')}. Give each comment one line, and its label the "
            "same line; or give both files a column id."
        )
    source.notes.append(
        f"Texts are in {quoted(texts_file.name)} and labels in {quoted(labels_file.name)}, "
        f"matched {'by their ids' if ids else 'in order'}."
    )
    added = labels.drop(columns=[name for name in labels.columns if name in texts.columns])
    return pd.concat([texts, added.set_axis(texts.index)], axis="columns")


def _may_be_in_a_pair(file: Path) -> bool:
    known = _SUFFIXES | _TEXT_WORDS | _LABEL_WORDS
    return file.suffix.lower()[1:] in {"", *known} and file.is_file()


def _is_review_sheet(file: Path) -> bool:
    return is_table_file(file) and holds_review_sheet(file)


def _has_id(labels: InputFile, columns: Collection[str]) -> bool:
    ids = set(filter(_is_id, columns))
    return bool(ids) and not ids.isdisjoint(_read(replace(labels, notes=[]), "label").columns)


def _words(file: Path) -> set[str]:
    return set(re.findall(r"[^\W_]+", file.name.casefold())) - _SUFFIXES


def _is_id(name: str) -> bool:
    return name_words(name)[-1:] == ["id"]


def _read(source: InputFile, column: str) -> pd.DataFrame:
    if is_table_file(source.path):
        return read_table(source)
    lines = read_lines(source)
    while lines and not lines[-1].strip():
        lines.pop()
    if lines and keyword(lines[0]) in (column, f"{column}s"):
        del lines[0]
    return pd.DataFrame({column: lines}, pd.RangeIndex(1, len(lines) + 1), dtype=object)


def _matched(labels: pd.DataFrame, ids: pd.Series, file: Path) -> pd.DataFrame:
    """The row of `labels` for each id, and a blank one for an id that it lacks."""
    by_id = labels.set_axis([as_text(cell).strip() for cell in labels[ids.name]])
    if by_id.index.has_duplicates:
        raise AggrexpError(
            f"{file} has the id {quoted(by_id.index[by_id.index.duplicated()][0])} twice. Keep "
            "one row for each id, or put the text beside each annotator's label in one file."
        )
    return by_id.reindex([as_text(cell).strip() for cell in ids])
