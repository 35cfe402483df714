"""The rows that a classifier is fitted on, and the remedies for a rare class."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from aggrexp.config import Settings
from aggrexp.models.recipe import Balance

RARE_SHARE = 0.3


def is_imbalanced(labels: np.ndarray) -> bool:
    return bool(min(labels.mean(), 1 - labels.mean()) < RARE_SHARE)


def class_weights(labels: np.ndarray) -> np.ndarray:
    """A weight per row. The square root goes half-way to balance, which is where F1 peaks."""
    if not is_imbalanced(labels):
        return np.ones(len(labels))
    weights = np.where(labels, labels.mean(), 1 - labels.mean()) ** -0.5
    return weights / weights.mean()


@dataclass(frozen=True, eq=False)
class Training:
    X: Any
    labels: np.ndarray
    balance: Balance
    settings: Settings
    n_terms: int = 0
    """The number of token ids, where `X` holds sequences."""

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

        neighbours = min(5, int(min(labels.sum(), len(labels) - labels.sum())) - 1)
        if neighbours < 1:
            return X, labels
        sampler = SMOTE(k_neighbors=neighbours, random_state=self.settings.seed)
        X, numbers = sampler.fit_resample(X, labels.astype(np.int8))
        return X, numbers.astype(bool)
