"""The rows that a classifier is fitted on, and the remedies for a rare class."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np
from scipy.sparse import vstack

from aggrexp.config import Settings
from aggrexp.models.neighbours import StableNeighbours
from aggrexp.models.recipe import Balance

RARE_SHARE = 0.3
_SMOTE_NEIGHBOURS = 5  # As in Chawla et al. (2002).
_SMOTE_POOL = 1500
"""Neighbours are sought among this many rows at a time, as the search is quadratic."""


def is_imbalanced(labels: np.ndarray) -> bool:
    return bool(min(labels.mean(), 1 - labels.mean()) < RARE_SHARE)


def class_weights(labels: np.ndarray) -> np.ndarray:
    """A weight per row. The square root goes half-way to balance, which is where F1 peaks."""
    if not is_imbalanced(labels):
        return np.ones(len(labels))
    weights = np.where(labels, labels.mean(), 1 - labels.mean()) ** -0.5
    return weights / weights.mean()


def sample_classes(labels: np.ndarray, most: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of at most `most` rows of each class, and how many rows each stands for."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    stands_for = np.zeros(len(labels))
    for rows in shuffled[labels[shuffled]], shuffled[~labels[shuffled]]:
        stands_for[rows[:most]] = max(len(rows) / most, 1)
    kept = np.flatnonzero(stands_for)
    return kept, stands_for[kept]


@dataclass(frozen=True, eq=False)
class Training:
    X: Any
    labels: np.ndarray
    balance: Balance
    settings: Settings
    n_terms: int = 0
    """The number of token ids, where `X` holds sequences."""
    encoder: str = ""
    """The one to fine-tune, where `X` holds comments."""
    is_half: bool = False
    """Whether these are the rows of half of the folds, so that the fit is never served."""

    @property
    def remedy(self) -> Balance:
        return self.balance if is_imbalanced(self.labels) else "none"

    @cached_property
    def balanced(self) -> tuple[Any, np.ndarray, np.ndarray]:
        """Rows, labels and row weights after the remedy."""
        X, labels = self.X, self.labels
        if self.remedy == "smote":
            X, labels = self.smote(X, labels)
        weights = class_weights(labels) if self.remedy == "weights" else np.ones(len(labels))
        return X, labels, weights

    def smote(self, X: Any, labels: np.ndarray) -> tuple[Any, np.ndarray]:
        from imblearn.over_sampling import SMOTE

        rare = bool(labels.mean() < 0.5)
        few, many = np.flatnonzero(labels == rare), np.flatnonzero(labels != rare)
        if len(few) < 2:
            return X, labels
        parts, seed = [X], self.settings.seed
        shuffled = np.random.default_rng(seed).permutation(few)
        for pool in np.array_split(shuffled, ceil(len(few) / _SMOTE_POOL)):
            wanted = {1: len(pool) * len(many) // len(few)}
            # Each row is found as its own nearest neighbour, which SMOTE then drops.
            neighbours = StableNeighbours(n_neighbors=min(_SMOTE_NEIGHBOURS + 1, len(pool)))
            sampler = SMOTE(sampling_strategy=wanted, k_neighbors=neighbours, random_state=seed)
            # SMOTE needs to see one row of the other class, and returns the new rows last.
            rows, is_rare = np.r_[many[0], pool], np.r_[0, np.ones(len(pool), int)]
            resampled, _ = sampler.fit_resample(X[rows], is_rare)
            parts.append(resampled[len(rows) :])
        X = vstack(parts, "csr")
        return X, np.r_[labels, np.full(X.shape[0] - len(labels), rare)]
