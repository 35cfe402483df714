"""Fitted classifiers. Each gives a score that is positive for an aggressive comment."""

from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from scipy.special import logit

from aggrexp.blocks.stored import Stored
from aggrexp.models.trees import TreeScorer

_MODULES = ("scorers", "trees", "neighbours", "fine_tuned", "neural.scorers", "neural.fine_tuning")
"""Those with scorers, the quickest to import first."""


class Scorer(Protocol):
    requirements: ClassVar[tuple[str, ...]]
    """The packages that it imports, beyond NumPy and SciPy."""

    def score(self, X: Any) -> np.ndarray: ...

    def save(self, folder: Path) -> None: ...


def scorer_named(name: str) -> Any:
    """The class that a stored model names."""
    modules = (import_module(f"aggrexp.models.{module}") for module in _MODULES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))


@dataclass(frozen=True, eq=False)
class LinearScorer(Stored):
    weights: np.ndarray
    bias: float

    def score(self, X: Any) -> np.ndarray:
        return X @ self.weights + self.bias


@dataclass(frozen=True, eq=False)
class KernelScorer(Stored):
    """An RBF SVM, on its support vectors or on landmarks."""

    points: np.ndarray
    weights: np.ndarray
    bias: float
    gamma: float

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.square(self.points).sum(axis=1)

    def score(self, X: np.ndarray) -> np.ndarray:
        chunks = np.array_split(X, 1 + len(X) // 1000)
        return np.concatenate([self.kernel(chunk) @ self.weights for chunk in chunks]) + self.bias

    def kernel(self, rows: np.ndarray) -> np.ndarray:
        # Not scikit-learn's, whose import and checks cost more than scoring a comment does.
        rows = rows.astype(self.points.dtype, copy=False)
        exponents = (2 * self.gamma * rows) @ self.points.T
        exponents -= self.gamma * np.square(rows).sum(axis=1, keepdims=True)
        exponents -= self.gamma * self._lengths
        # Below this the kernel is as good as 0, and denormal numbers would slow every product.
        return np.exp(np.maximum(exponents, -40, out=exponents), out=exponents)


@dataclass(frozen=True, eq=False)
class BoostedScorer(Stored):
    """XGBoost's trees, in its own stable format, over the `columns` that they may use."""

    model: np.ndarray
    columns: np.ndarray
    requirements: ClassVar[tuple[str, ...]] = ("xgboost",)

    @cached_property
    def _booster(self) -> Any:
        import xgboost

        return xgboost.Booster({"nthread": 1}, model_file=bytearray(self.model.tobytes()))

    def score(self, X: Any) -> np.ndarray:
        margins = self._booster.inplace_predict(X[:, self.columns], predict_type="margin")
        return margins.astype(float)

    def as_arrays(self) -> TreeScorer:
        """For a finished model, which then needs no XGBoost."""
        return TreeScorer.of(self._booster, self.columns)


@dataclass(frozen=True, eq=False)
class EstimatorScorer:
    """A scikit-learn classifier with probabilities."""

    estimator: Any
    requirements: ClassVar[tuple[str, ...]] = ("scikit-learn", "skops")

    def score(self, X: Any) -> np.ndarray:
        import sklearn

        with sklearn.config_context(working_memory=128):
            return logit(np.clip(self.estimator.predict_proba(X)[:, 1], 0.005, 0.995))

    def save(self, folder: Path) -> None:
        import skops.io

        skops.io.dump(self.estimator, folder / "estimator.skops")

    @classmethod
    def load(cls, folder: Path) -> Self:
        import skops.io

        trusted = ["sklearn.tree._tree.Tree", "scipy.sparse._csr.csr_matrix"]
        return cls(skops.io.load(folder / "estimator.skops", trusted=trusted))
