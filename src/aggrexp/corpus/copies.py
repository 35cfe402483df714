"""Finds comments that are nearly the same, in time that grows in step with their number."""

import re
import string
from collections.abc import Sequence
from itertools import filterfalse, pairwise

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from aggrexp.corpus.markup import plain_text
from aggrexp.tables.cells import unicode_form

_SIMILAR = 0.7
"""The share of their words and word pairs that near copies have in common. One changed word in
ten leaves 0.73; "I love you" and "I hate you" have 0.25."""
_BANDS, _BAND_SIZE = 32, 4  # Two comments that similar have an equal band 9,998 times in 10,000.
_BATCH = 200  # Small batches stay in the processor's cache.
_LINK, _MENTION = re.compile(r"https?://\S+"), re.compile(r"@\w+")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # Thai, Lao, Japanese, Chinese.
_WORD = re.compile(r"\w+")


def wording(text: str) -> str:
    """The words, without the HTML, numbers, marks, links and mentions that reposts differ in."""
    text = unicode_form("NFKC", plain_text(text)).casefold()
    text = _MENTION.sub(" ", _LINK.sub(" ", text))
    if not text.isascii():
        text = _UNSPACED.sub(r" \g<0> ", text)
    words = filterfalse(str.isdigit, _WORD.findall(text))
    return " ".join(words).rstrip(string.digits)  # A counter may touch the last word.


def near_copies(texts: Sequence[str]) -> np.ndarray:
    """A number for each comment, equal for copies and near copies."""
    if not len(texts):
        return np.empty(0, int)
    # A comment without words, such as an emoji, is compared by its plain text.
    wordings = np.array([wording(t) or plain_text(t).strip() or "." for t in texts], object)
    wording_at, distinct = pd.factorize(wordings, sort=True)
    return similar_clusters(distinct.tolist())[wording_at]


def similar_clusters(wordings: Sequence[str]) -> np.ndarray:
    """A number for each of these distinct wordings, equal for those that similar pairs link."""
    signatures = _signatures(wordings)
    links = []
    for band in np.split(signatures, _BANDS, axis=1):
        # Comparing each with only the first that has the same band keeps the time linear.
        first = _first_equal_row(band)
        later = np.flatnonzero(first != np.arange(len(wordings)))
        earlier = first[later]
        agreement = (signatures[later] == signatures[earlier]).mean(axis=1)
        similar = later[agreement >= _SIMILAR]
        links.append([similar, first[similar]])
    starts, ends = np.concatenate(links, axis=1)
    return linked(starts, ends, len(wordings))


def linked(starts: np.ndarray, ends: np.ndarray, count: int) -> np.ndarray:
    """A number for each of `count` things, equal for those that a chain of links joins."""
    graph = coo_array((np.ones(len(starts)), (starts, ends)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def _signatures(wordings: Sequence[str]) -> np.ndarray:
    """MinHash: two rows agree in about the share of words and pairs that their texts share."""
    from rensa import RMinHash  # A served model reads no corpus, and does not install this.

    signatures = np.empty((len(wordings), _BANDS * _BAND_SIZE), np.uint32)
    for start in range(0, len(wordings), _BATCH):
        terms = [_words_and_pairs(each) for each in wordings[start : start + _BATCH]]
        signatures[start : start + _BATCH] = RMinHash.digests_from_token_sets(
            terms, num_perm=_BANDS * _BAND_SIZE, seed=0
        )
    return signatures


def _words_and_pairs(text: str) -> list[str]:
    words = text.split()
    return [*words, *map(" ".join, pairwise(words))]


def _first_equal_row(rows: np.ndarray) -> np.ndarray:
    as_bytes = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, firsts, kind_of_row = np.unique(as_bytes, return_index=True, return_inverse=True)
    return firsts[kind_of_row]
