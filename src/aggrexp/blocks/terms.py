"""What a block of terms learns from its training rows: a vocabulary, and a weight for each."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_matrix

from aggrexp.blocks.stored import Stored
from aggrexp.features.ngrams import Counts, term_keys
from aggrexp.features.tokens import Tokens

_CONTRAST_POWER = 0.75
"""Softens the log-count ratio, which at full strength overfits rare terms."""


@dataclass(frozen=True, eq=False)
class Factored:
    """The product `left @ right`, never multiplied out."""

    left: csr_matrix
    right: csr_matrix

    @property
    def shape(self) -> tuple[int, int]:
        return self.left.shape[0], self.right.shape[1]

    @property
    def T(self) -> Factored:
        return Factored(self.right.T, self.left.T)

    def __matmul__(self, vector: np.ndarray) -> np.ndarray:
        return self.left @ (self.right @ vector)


@dataclass(frozen=True, eq=False)
class TfIdf(Stored):
    """Logarithmic counts times idf, in rows of length 1; then each term's `contrast`."""

    keys: np.ndarray
    idf: np.ndarray
    contrast: np.ndarray

    @classmethod
    def fit(cls, counts: Counts, labels: np.ndarray, min_comments: int, refined: bool) -> Self:
        per_class = counts.matrix.sign().T @ np.column_stack([labels, ~labels]).astype(np.float32)
        if counts.pieces is not None:
            per_class = counts.pieces.T @ per_class
        kept = per_class.sum(axis=1) >= min_comments
        per_class = per_class[kept]
        idf = 1 + np.log((1 + len(labels)) / (1 + np.minimum(per_class.sum(axis=1), len(labels))))
        plain = cls(counts.keys[kept], idf.astype(np.float32), np.ones(len(idf), np.float32))
        if not refined or not kept.any():
            return plain
        # Wang and Manning's log-count ratio: terms that favour one class are penalised less.
        shares = (per_class + 1) / (per_class + 1).sum(axis=0)
        contrast = np.abs(np.log(shares[:, 0] / shares[:, 1])) ** _CONTRAST_POWER
        mass = per_class.sum(axis=1) * idf**2
        typical = np.sqrt(mass @ contrast**2 / mass.sum()) or 1
        return replace(plain, contrast=(contrast / typical).astype(np.float32))

    def transform(self, counts: Counts) -> csr_matrix | Factored:
        matrix = counts.matrix
        rows = csr_matrix((1 + np.log(matrix.data), matrix.indices, matrix.indptr), matrix.shape)
        if counts.pieces is None:
            rows = self._weighted(rows, counts.keys)
            _divide_rows(rows, _row_sums(rows, rows.data**2))
            rows.data *= self.contrast[rows.indices]
            return rows
        pieces = self._weighted(counts.pieces, counts.keys)
        # Lengths leave out the n-grams that different words share, which spares the product.
        per_word = _row_sums(pieces, pieces.data**2)
        _divide_rows(rows, _row_sums(rows, rows.data**2 * per_word[rows.indices]))
        pieces.data *= self.contrast[pieces.indices]
        return Factored(rows, pieces)

    def _weighted(self, matrix: csr_matrix, keys: np.ndarray) -> csr_matrix:
        columns = _positions(self.keys, keys)[matrix.indices]
        known = columns >= 0
        starts = np.r_[0, np.cumsum(known)][matrix.indptr]
        columns = columns[known]
        shape = matrix.shape[0], max(len(self.keys), 1)
        return csr_matrix((matrix.data[known] * self.idf[columns], columns, starts), shape)


@dataclass(frozen=True, eq=False)
class Vocabulary(Stored):
    """Token sequences for the CNNs, as the rows of a ragged matrix; 1 is an unknown token."""

    keys: np.ndarray

    @classmethod
    def fit(cls, tokens: Tokens) -> Self:
        repeated = np.bincount(tokens.ids, minlength=tokens.n_terms) > 1
        return cls(np.unique(term_keys(tokens.terms)[repeated]))

    def transform(self, tokens: Tokens) -> csr_matrix:
        ids = _positions(self.keys, term_keys(tokens.terms))[tokens.ids] + 2
        lengths = np.diff(tokens.offsets)
        places = np.arange(len(ids)) - np.repeat(tokens.offsets[:-1], lengths)
        return csr_matrix((ids, places, tokens.offsets), (len(tokens), lengths.max(initial=1)))


def _positions(known: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Where each key stands among the sorted `known`, or -1."""
    if not len(known):
        return np.full(len(keys), -1, np.int32)
    places = np.minimum(np.searchsorted(known, keys), len(known) - 1)
    return np.where(known[places] == keys, places, -1).astype(np.int32)


def _row_sums(matrix: csr_matrix, values: np.ndarray) -> np.ndarray:
    """The sums of `values`, which stand where the matrix's own do."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    return np.bincount(rows, values, matrix.shape[0])


def _divide_rows(matrix: csr_matrix, squared_lengths: np.ndarray) -> None:
    lengths = np.sqrt(np.where(squared_lengths > 0, squared_lengths, 1))
    matrix.data /= np.repeat(lengths, np.diff(matrix.indptr))
