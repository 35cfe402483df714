"""Which rows must stay on one side of a split: copies, near copies, and those of one group."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from aggrexp.corpus.copies import linked, similar_clusters, wording
from aggrexp.corpus.corpus import Corpus, comment_keys, encoded, hashes
from aggrexp.corpus.markup import plain_text
from aggrexp.tables.cells import counted, keyword

_FOLD_SHARE = 0.15  # One of five folds, beside the held-out quarter. No more fits on one side.
_FEWEST_IN_A_TEMPLATE = 4  # Different comments. In a tiny corpus, even two are a fold's share.
# What exports write in place of an author whom they do not know.
_NO_AUTHOR = {
    "none", "null", "nan", "na", "n/a", "-", "unknown", "anonymous", "anon", "guest",
    "deleted", "[deleted]", "[removed]",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Ties:
    """Two hashes for each row. Neither depends on the order of the rows."""

    copies: np.ndarray
    """Equal for copies and near copies."""
    groups: np.ndarray
    """Equal within a group. A row without one has its hash from `copies`."""
    notes: tuple[str, ...]


def find_ties(corpus: Corpus) -> Ties:
    notes = []
    copies, templated = _near_copies(corpus)
    if templated:
        notes.append(
            f"{templated:,} comments are too much alike to tell apart, and too many to keep on one "
            "side of the split. The scores may be too high for comments of other kinds."
        )
    if corpus.groups is None:
        return Ties(copies, copies, tuple(notes))
    # Rows signed "anonymous" may well be one person's, so they stay together while they fit.
    anonymous = np.array([keyword(group) in _NO_AUTHOR for group in corpus.groups])
    anonymous &= _is_oversized(corpus.units, corpus.labels)
    if anonymous.any():
        rows = counted(int(anonymous.sum()), "row")
        notes.append(
            f"The group of {rows} is a placeholder such as “None” or "
            "“anonymous”, so they count as having no group."
        )
    ungrouped = anonymous | (corpus.groups == "")
    return Ties(copies, np.where(ungrouped, copies, corpus.units), tuple(notes))


def _is_oversized(units: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each row, whether its unit holds more of either class than one fold should."""
    classes = pd.DataFrame({"aggressive": labels, "calm": ~labels})
    in_unit = classes.groupby(units).transform("sum")
    return (in_unit > _FOLD_SHARE * classes.sum()).any(axis=1).to_numpy()


def joined(names: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Joins rows that are equal in either array, and gives each the least name in its set.

    A set keeps that name as rows are added, unless one of them brings a lesser one.
    """
    name_at, other_at = (np.unique(each, return_inverse=True)[1] for each in (names, others))
    sets = linked(name_at, len(names) + other_at, 2 * len(names))[name_at]
    return pd.Series(names).groupby(sets).transform("min").to_numpy()


def without_crossings(corpus: Corpus, ties: Ties, rows: np.ndarray) -> np.ndarray:
    """`rows`, less the copies that tie groups together or would fill a fold.

    Each comment is kept in one of the groups that have it, so no wording is lost.
    """
    copies = ties.copies[rows]
    draws = ties.groups[rows] ^ hashes(encoded(name) for name in copies.tolist())
    in_drawn_group = draws == pd.Series(draws).groupby(copies).transform("min").to_numpy()
    rows = rows[in_drawn_group]

    keys, labels = corpus.keys[rows], corpus.labels[rows]
    repeated = pd.DataFrame({"key": keys, "label": labels}).duplicated().to_numpy()
    return rows[~(repeated & _is_oversized(keys, labels))]


def _near_copies(corpus: Corpus) -> tuple[np.ndarray, int]:
    """Each row's hash, and how many rows were left apart from comments that they resemble."""
    if corpus.texts is None:
        return corpus.keys, 0
    # Sorted, since the clusters depend a little on the order.
    wording_at, wordings = pd.factorize(
        np.array([wording(text) for text in corpus.texts], object), sort=True
    )
    same_words = wording_at.astype(np.uint64)
    similar_words = similar_clusters(wordings.tolist())[wording_at].astype(np.uint64)
    wordless = np.flatnonzero(wordings[wording_at] == "")
    plain_keys = comment_keys(plain_text(corpus.texts[row]) for row in wordless)
    same_words[wordless] = similar_words[wordless] = plain_keys

    copies = corpus.keys
    for alike in (same_words, similar_words):
        wider = joined(copies, alike)
        # So many different comments are a template, or a chain whose ends have nothing in common.
        different = pd.Series(copies).groupby(wider).transform("nunique").to_numpy()
        templated = _is_oversized(wider, corpus.labels) & (different >= _FEWEST_IN_A_TEMPLATE)
        copies = np.where(templated, copies, wider)
    return copies, int(templated.sum())
