"""Counts of terms per comment: word and character n-grams, or a preprocessing's tokens.

A term is known by a 64-bit hash of its spelling, so a stored model holds no comment text.
Stored models depend on these hashes: they must never change.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Self

import numpy as np
from scipy.sparse import csr_matrix

from aggrexp.corpus.corpus import encoded, hashes
from aggrexp.features.tokens import Tokens

_WORD = re.compile(r"\w+|[!?]")
# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese have no spaces: each sign is a word.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# `\w` lacks the vowel signs of Arabic, Hebrew and the Indian scripts.
_VOWEL_SIGNS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_ANY_WORD = re.compile(rf"[{_UNSPACED}!?]|(?:(?![{_UNSPACED}])[\w{_VOWEL_SIGNS}])+")
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_CHARACTER_SIZES = range(2, 6)


@dataclass(frozen=True, eq=False)
class Counts:
    """Comments by terms, in the order of `keys`.

    Character n-grams stay factored: `matrix` is comments by words and `pieces` is words by
    terms. Their product would be about twenty times as large.
    """

    matrix: csr_matrix
    keys: np.ndarray
    pieces: csr_matrix | None = None

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, matrix=self.matrix[rows])


def term_keys(terms: Iterable[str]) -> np.ndarray:
    return hashes(map(encoded, terms))


def count_tokens(tokens: Tokens) -> Counts:
    keys, columns = np.unique(term_keys(tokens.terms), return_inverse=True)
    return Counts(
        _tally(_owners(tokens.offsets), columns[tokens.ids], len(tokens), len(keys)), keys
    )


def count_words(comments: Sequence[str], any_script: bool = False) -> Counts:
    """Words and pairs of adjacent words."""
    words, ids, owners = _numbered(comments, (_ANY_WORD if any_script else _WORD).findall)
    singles = term_keys(words)[ids]
    adjacent = owners[:-1] == owners[1:]
    pairs = (singles[:-1] * _MULTIPLIER + singles[1:])[adjacent]
    return _counted(np.r_[owners, owners[1:][adjacent]], np.r_[singles, pairs], len(comments))


def count_characters(comments: Sequence[str]) -> Counts:
    """Runs of two to five characters inside each word, the spaces around it included."""
    words, ids, owners = _numbered(comments, str.split)
    padded = "".join(f" {word} " for word in words)
    letters = np.frombuffer(padded.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.uint64)
    word_of = np.repeat(np.arange(len(words), dtype=np.int32), [len(word) + 2 for word in words])
    running, rows, keys = letters + _MULTIPLIER, [], []
    for size in _CHARACTER_SIZES:
        running = running[:-1] * _MULTIPLIER + letters[size - 1 :]
        whole = word_of[: len(running)] == word_of[size - 1 :]
        rows.append(word_of[size - 1 :][whole])
        keys.append(running[whole])
    pieces = _counted(np.concatenate(rows), np.concatenate(keys), len(words))
    return Counts(_tally(owners, ids, len(comments), len(words)), pieces.keys, pieces.matrix)


def _numbered(
    comments: Sequence[str], split: Callable[[str], list[str]]
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The distinct words; then for each word in the text, its number and its comment."""
    first_seen: dict[str, int] = {}
    positions: list[int] = []
    offsets, counter = [0], count()
    for comment in comments:
        positions.extend(map(first_seen.setdefault, split(comment.lower()), counter, strict=False))
        offsets.append(len(positions))
    numbers = np.zeros(len(positions), np.int32)
    numbers[list(first_seen.values())] = np.arange(len(first_seen))
    return list(first_seen), numbers[np.array(positions, int)], _owners(np.array(offsets))


def _owners(offsets: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def _counted(rows: np.ndarray, keys: np.ndarray, n_rows: int) -> Counts:
    distinct, columns = np.unique(keys, return_inverse=True)
    return Counts(_tally(rows, columns, n_rows, len(distinct)), distinct)


def _tally(rows: np.ndarray, columns: np.ndarray, n_rows: int, n_columns: int) -> csr_matrix:
    return csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), (n_rows, n_columns))
