"""Unlabelled files of any length, a chunk at a time."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import pandas as pd

from aggrexp.corpus.columns import Flag, feature_columns, features_in, source_for
from aggrexp.corpus.text_column import comments_in, text_column
from aggrexp.errors import AggrexpError
from aggrexp.progress import log
from aggrexp.tables.cells import listed
from aggrexp.tables.files import locate
from aggrexp.tables.nested import with_nested_fields
from aggrexp.tables.read import read_chunks


def stream_comments(
    file: str | Path,
    *,
    text: Flag = None,
    columns: Sequence[str] | None = None,
    encoding: str | None = None,
    chunk_rows: int = 2000,
) -> Iterator[tuple[pd.DataFrame, list[str] | pd.DataFrame]]:
    """Yield each chunk as it was read, with its comments, or with `columns` those features.

    Every chunk has the same columns, and an index that starts at 0.
    """
    source = source_for(locate(file), encoding, text, columns or (), streamed=True)
    chunks = read_chunks(source, chunk_rows)
    first = next(chunks)
    for note in source.notes:
        log.warning(note)

    text_at = None if columns else text_column(with_nested_fields(first), text)
    features = feature_columns(first, columns or ())
    if missing := [name for name in columns or () if name not in features]:
        raise AggrexpError(
            f"This model scores features, and {source.path} lacks {listed(missing, 5)}. "
            "Write a feature table with: aggrexp featurize CORPUS --out FILE"
        )
    for chunk in chain([first], chunks):
        inputs = features_in(chunk, features) if columns else _comments(chunk, text_at)
        yield chunk.reset_index(drop=True), inputs


def _comments(chunk: pd.DataFrame, column: str | None) -> list[str]:
    if column and column not in chunk.columns:
        # No record in this chunk need have the nested field.
        chunk = with_nested_fields(chunk).reindex(columns=[column])
    return comments_in(chunk, column)
