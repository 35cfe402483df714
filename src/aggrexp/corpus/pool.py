"""Unlabelled comments to pick from. Only the best few are ever held in memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aggrexp.corpus.columns import Flag, find_column
from aggrexp.corpus.copies import near_copies
from aggrexp.corpus.corpus import Corpus, comment_keys
from aggrexp.corpus.stream import stream_comments
from aggrexp.errors import AggrexpError, MissingColumn
from aggrexp.tables.cells import tidy
from aggrexp.tables.nested import with_nested_fields

type Comments = pd.DataFrame
"""The columns `text`, `group` and `key`."""


@dataclass(frozen=True)
class Pool:
    file: Path
    text: Flag = None
    group: Flag = None
    encoding: str | None = None
    size: int = 0

    def chunks(self) -> Iterator[Comments]:
        for table, texts in stream_comments(self.file, text=self.text, encoding=self.encoding):
            assert isinstance(texts, list)
            yield as_comments_table(texts, self._groups(table))

    def _groups(self, table: pd.DataFrame) -> list[str] | None:
        if not self.group:
            return None
        table = with_nested_fields(table)
        try:
            return [tidy(cell) for cell in table[find_column(table, self.group, "--group")]]
        except MissingColumn as error:
            raise AggrexpError(
                f"{self.file} has no column {self.group!r}, which --group names. Add it, so that "
                "no comment of a held-out group trains the model. Its cells may be blank."
            ) from error


def open_pool(file: str | Path, flags: dict[str, Any], corpus: Corpus | None) -> Pool:
    """Read it through once, so that a fault shows before any long work.

    The flags of a corpus need not suit its pool, so they count only where the pool needs them.
    """
    text, group, encoding = flags.get("text"), flags.get("group"), flags.get("encoding")
    texts, encodings = [text], [encoding]
    if corpus and not corpus.is_from_sheets:
        group = group and find_column(corpus.table, group, "--group")
        if text:  # By its name in the corpus, or else the evident column, or else as it was typed.
            texts = [find_column(corpus.table, text, "--text"), None, text]
        encodings = [None, encoding]
    faults = []
    for text, encoding in dict.fromkeys(product(texts, encodings)):
        pool = Pool(Path(file), text, group, encoding)
        try:
            size = sum(map(len, pool.chunks()))
        except AggrexpError as fault:
            faults.append(fault)
            continue
        if not size:
            raise AggrexpError(f"Every comment in {file} is empty. Name their column with --text.")
        return replace(pool, size=size)
    raise faults[-1]


def as_comments_table(texts: list[str], groups: list[str] | None = None) -> Comments:
    table = pd.DataFrame({"text": texts, "group": groups or [""] * len(texts)}, dtype=object)
    table["key"] = comment_keys(texts)
    return table[table["text"] != ""]


def shortlist(
    chunks: Iterator[Comments], priority: Callable[[Comments], np.ndarray], size: int
) -> Comments:
    """The `size` comments of the highest priority, in order, of which no two are near copies."""
    kept = [as_comments_table([]).assign(priority=0.0)]
    for chunk in chunks:
        if len(chunk):
            kept.append(chunk.assign(priority=priority(chunk)))
        # Waiting for as many new comments as are kept makes the time linear.
        if sum(map(len, kept)) > 2 * size:
            kept = [_best(kept, size)]
    return _best(kept, size)


def without_copies_of(known: list[str], comments: Comments) -> Comments:
    of_known, of_comments = np.split(near_copies([*known, *comments["text"]]), [len(known)])
    return comments[~np.isin(of_comments, of_known)]


def _best(parts: list[Comments], size: int) -> Comments:
    ranked = pd.concat(parts).sort_values(["priority", "key"], ascending=False, ignore_index=True)
    is_copy = pd.Series(near_copies(ranked["text"].tolist())).duplicated()
    return ranked[~is_copy & ~ranked["key"].duplicated()].head(size)
