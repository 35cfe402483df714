"""From a file, a folder or a DataFrame, in any layout, to one plain table."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd

from aggrexp.corpus import wiki
from aggrexp.corpus.columns import Flag, feature_columns, find_column
from aggrexp.corpus.exports import as_export
from aggrexp.corpus.exports.export import Export
from aggrexp.corpus.fasttext import is_fasttext, read_fasttext
from aggrexp.corpus.folder import read_folder, texts_named_in
from aggrexp.corpus.formspring import is_formspring
from aggrexp.corpus.label_column import content_columns, has_labels
from aggrexp.corpus.meanings import meaning
from aggrexp.corpus.pairs import pair_of, read_pair
from aggrexp.corpus.text_column import has_text, has_usual_comments, prose_columns, why_not_comments
from aggrexp.errors import AggrexpError, MissingColumn
from aggrexp.tables.cells import counted, keyword, listed
from aggrexp.tables.files import InputFile, explained
from aggrexp.tables.grid import column_names
from aggrexp.tables.nested import with_nested_fields
from aggrexp.tables.read import is_table_file, read_table


@dataclass(frozen=True)
class PlainTable:
    table: pd.DataFrame  # Indexed by the file's data rows, from 1.
    notes: tuple[str, ...]
    dropped: int
    export: Export | None


def from_frame(frame: pd.DataFrame) -> PlainTable:
    if frame.empty:
        raise AggrexpError("The DataFrame is empty. Give one with comments and their labels.")
    rows = pd.RangeIndex(1, len(frame) + 1)
    return _plain(frame.set_axis(rows).set_axis(column_names(frame.columns), axis="columns"), [])


def from_path(file: InputFile, text: Flag, feature_names: Sequence[str]) -> PlainTable:
    if wiki.is_wiki(file.path):
        table, dropped = wiki.read_wiki(file)
        return PlainTable(table, tuple(file.notes), dropped, None)
    with explained(file.path, file.encoding):
        if file.path.is_dir():
            return _plain(_from_folder(file, text), file.notes)
        plain = _plain(_from_file(file, feature_names), file.notes)
        if plain.export or features_instead_of_text(plain.table, text, feature_names):
            return plain
        if not (candidates := _may_name_files(plain.table, text)):
            return plain
        with_texts = _with_texts(plain.table, candidates, file, text)
        return plain if with_texts is None else _plain(with_texts, file.notes)


def features_instead_of_text(
    table: pd.DataFrame, text: Flag, feature_names: Sequence[str]
) -> dict[str, str]:
    """The column of each feature, if this is a feature table."""
    features = feature_columns(table, feature_names)
    return {} if text or has_text(table) or len(features) <= len(feature_names) / 2 else features


def _plain(table: pd.DataFrame, notes: list[str]) -> PlainTable:
    export = as_export(table)
    if export is None:
        return PlainTable(with_nested_fields(table), tuple(notes), 0, None)
    if export.table.empty:
        raise AggrexpError(f"Every item in this {export.tool} export was skipped. Label some.")
    notes = [*notes, f"This is a {export.tool} export."]
    if export.skipped:
        notes.append(f"Left out {counted(export.skipped, 'row')} that annotators skipped.")
    return PlainTable(with_nested_fields(export.table), tuple(notes), export.skipped, export)


def _from_file(file: InputFile, feature_names: Sequence[str]) -> pd.DataFrame:
    """A file that has both comments and labels is read alone, whatever lies beside it."""
    if file.path.is_file() and is_fasttext(file):
        return read_fasttext(file)
    alone = replace(file, notes=[])
    try:
        table = read_table(alone)
    except AggrexpError:
        # Plain lines are no table, but they may be one half of a pair.
        pair = None if is_table_file(file.path) else pair_of(file)
        if pair is None:
            raise
        return read_pair(file, *pair)
    if not _is_whole(table, feature_names):
        # Its further columns may be its labels, so only a shared id ties it to another file.
        needs_id = _has_comments_and_more(table, feature_names)
        if pair := pair_of(file, list(table.columns) if needs_id else None):
            return read_pair(file, *pair)
    file.notes += alone.notes
    return table


def _is_whole(table: pd.DataFrame, feature_names: Sequence[str]) -> bool:
    if is_formspring(table):
        return True
    return has_labels(table) and bool(
        has_text(table) or feature_columns(table, feature_names) or prose_columns(table)
    )


def _has_comments_and_more(table: pd.DataFrame, feature_names: Sequence[str]) -> bool:
    if features_instead_of_text(table, None, feature_names):
        return False
    return len(content_columns(table)) > 1 and bool(has_text(table) or prose_columns(table))


def _from_folder(folder: InputFile, text: Flag) -> pd.DataFrame:
    subfolders = [path for path in folder.path.glob("[!.]*") if path.is_dir()]
    if subfolders and all(meaning(keyword(path.name)) is not None for path in subfolders):
        return read_folder(folder)
    if (indexed := _from_index(folder, text, needs_labels=len(subfolders) > 1)) is not None:
        return indexed
    if not subfolders and (pair := pair_of(folder)):
        return read_pair(folder, *pair)
    return read_folder(folder)


def _from_index(folder: InputFile, text: Flag, needs_labels: bool) -> pd.DataFrame | None:
    """The folder's one table that lists its text files, with their content."""
    found = []
    for path in filter(is_table_file, sorted(folder.path.glob("[!.]*"))):
        index = replace(folder, path=path, notes=[])
        try:
            table = read_table(index)
        except AggrexpError:
            continue  # Other tables may lie here too, and need not be readable.
        if needs_labels and not has_labels(table):
            continue
        if (with_texts := _with_texts(table, list(table.columns), index, text)) is not None:
            found.append((index, with_texts))
    if len(found) > 1:
        raise AggrexpError(
            f"Several files in {folder.path} list its texts: "
            f"{listed(index.path.name for index, _ in found)}. Give the one with the labels."
        )
    if not found:
        return None
    index, with_texts = found[0]
    folder.notes += index.notes
    return with_texts


def _may_name_files(table: pd.DataFrame, text: Flag) -> list[str]:
    if text:
        name = find_column(table, text, "--text")
        return [name] if why_not_comments(table[name]) in ("ids", "file names") else []
    if has_usual_comments(table) or is_formspring(table):
        return []
    if prose_columns(table):
        return [name for name in table.columns if why_not_comments(table[name]) == "file names"]
    return list(table.columns)


def _with_texts(
    index: pd.DataFrame, candidates: list[str], file: InputFile, text: Flag
) -> pd.DataFrame | None:
    """The index with each file's content: in the column that --text names, or else in `text`."""
    texts = texts_named_in(index, candidates, file)
    if texts is None:
        return None
    column = "text"
    with suppress(MissingColumn):
        column = find_column(index, text or "text", "--text")
    return index.loc[texts.index].assign(**{column: texts})
