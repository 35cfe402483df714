"""A labelled corpus in memory."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from aggrexp.tables.cells import unicode_form

# Why a side was taken for the aggressive one: the values or the column's name state it; it is the
# custom, as with 1 in a column called `label`; or nothing says so.
Grounds = Literal["stated", "custom", "none"]


@dataclass(frozen=True)
class AssumedSides:
    """The two sides of labels that were read without --positive, each as that flag names it."""

    aggressive: str
    calm: str
    grounds: Grounds


@dataclass(frozen=True, eq=False, repr=False)
class Picked:
    """Comments that a model picked for labelling. They train a model, and never score one."""

    texts: list[str] = field(default_factory=list)
    labels: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    groups: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    """From `group_keys`."""

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def keys(self) -> np.ndarray:
        return comment_keys(self.texts)


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Comments, or their features, with labels. Every array has one entry per kept row."""

    name: str
    source: str
    texts: list[str] | None
    features: pd.DataFrame | None
    labels: np.ndarray
    groups: np.ndarray | None  # Strings; an empty one ties its row to no other.
    held_out: np.ndarray | None
    rows: np.ndarray  # Data rows of the file, from 1; the header and empty rows are not counted.
    table: pd.DataFrame
    dropped: int
    notes: tuple[str, ...]  # These go to the tracking store, so they never quote a comment.
    flags: dict[str, Any] = field(default_factory=dict)  # What reads `source` the same way again.
    label: str = "label"  # The label column's name, or `a+b` for several that were joined.
    positive: str = "1/yes/true"  # What counts as aggressive, however the file spells it.
    calm: tuple[str, ...] = ()  # The keywords of the calm labels, as far as they may be stored.
    assumed: AssumedSides | None = None

    # What review sheets add.
    unmended: np.ndarray | None = None  # The file's own labels, where a sheet has changed some.
    picked: Picked = field(default_factory=Picked)  # These are not among the corpus's rows.
    reviewed: frozenset[int] = frozenset()  # The keys of the comments that have an answer.

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<Corpus {self.name}: {len(self):,} rows, {self.labels.sum():,} aggressive>"

    @cached_property
    def keys(self) -> np.ndarray:
        """A hash per row, equal for copies. Saved models hold these, so it must never change."""
        if self.texts is None:
            return hashes(self._contents())
        return comment_keys(self.texts)

    @cached_property
    def digest(self) -> str:
        """A hash of all that results depend on, and of nothing about how the file was saved."""
        columns = [] if self.features is None else list(self.features.columns)
        groups = [] if self.groups is None else list(self.groups)
        parts = [
            hashes(self._contents()),
            hashes(map(encoded, columns)),
            hashes(map(encoded, groups)),
            self.labels,
            np.empty(0) if self.held_out is None else self.held_out,
        ]
        if self.unmended is not None:
            parts.append(self.unmended)
        if picked := self.picked:
            parts += [hashes(map(encoded, picked.texts)), picked.labels, picked.groups]
        whole = b"".join(hashlib.sha256(part.tobytes()).digest() for part in parts)
        return hashlib.sha256(whole).hexdigest()[:32]

    @cached_property
    def units(self) -> np.ndarray:
        """Equal for rows that are not independent: those of one group, or else copies."""
        if self.groups is None:
            return self.keys
        return np.where(self.groups == "", self.keys, group_keys(self.groups))

    @property
    def is_from_sheets(self) -> bool:
        """Whether there is no file of labels but the review sheets."""
        return self.source in self.flags.get("labels", ())

    @property
    def mended(self) -> np.ndarray:
        """For each row, whether a review sheet has changed its label."""
        return self.labels != (self.labels if self.unmended is None else self.unmended)

    def at(self, positions: np.ndarray) -> list[str] | pd.DataFrame:
        """These rows as a model takes them: comments, or a table of features."""
        if self.features is not None:
            return self.features.iloc[positions]
        assert self.texts is not None
        return [self.texts[position] for position in positions]

    def _contents(self) -> Iterator[bytes]:
        if self.features is None:
            return map(encoded, self.texts or ())
        # Adding zero turns -0.0 into 0.0.
        return (row.tobytes() for row in (self.features.to_numpy(float) + 0.0).astype("<f8"))


def comment_keys(texts: Iterable[str]) -> np.ndarray:
    folded = (unicode_form("NFKC", text).casefold() for text in texts)
    return hashes(encoded("".join(text.split())) for text in folded)


def group_keys(groups: Iterable[str]) -> np.ndarray:
    return hashes(b"group\0" + encoded(group) for group in groups)


def encoded(value: object) -> bytes:
    return str(value).encode(errors="surrogatepass")


def hashes(values: Iterable[bytes]) -> np.ndarray:
    digests = (hashlib.blake2b(value, digest_size=8).digest() for value in values)
    return np.frombuffer(b"".join(digests), dtype="<u8")
