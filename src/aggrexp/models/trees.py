"""XGBoost's trees as plain arrays. Importing XGBoost would add over a second to every start."""

import json
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse

from aggrexp.blocks.stored import Stored

_ROWS_AT_ONCE = 256
"""Each row walks all trees at once, so this bounds the memory."""


@dataclass(frozen=True, eq=False)
class TreeScorer(Stored):
    """From `feature` on, each array has an entry for each node of all the trees."""

    columns: np.ndarray
    bias: np.float32
    roots: np.ndarray
    feature: np.ndarray
    value: np.ndarray
    """The cut below which a row goes left; for a leaf, its score."""
    left: np.ndarray
    """A leaf is its own child, on both sides."""
    right: np.ndarray
    missing_goes_left: np.ndarray

    @classmethod
    def of(cls, booster: Any, columns: np.ndarray) -> Self:
        learner = json.loads(booster.save_raw("json"))["learner"]
        trees = learner["gradient_booster"]["model"]["trees"]
        sizes = [len(tree["left_children"]) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])

        def of_nodes(field: str) -> np.ndarray:
            return np.concatenate([tree[field] for tree in trees])

        def children(field: str) -> np.ndarray:
            in_tree = of_nodes(field)
            return np.where(in_tree < 0, np.arange(len(in_tree)), in_tree + roots.repeat(sizes))

        # XGBoost stores the probability that it starts from, as a list of one.
        start = np.float32(learner["learner_model_param"]["base_score"].strip("[]"))
        return cls(
            columns=columns,
            bias=-np.log(1 / start - 1),
            roots=roots,
            feature=of_nodes("split_indices"),
            value=of_nodes("split_conditions").astype(np.float32),
            left=children("left_children"),
            right=children("right_children"),
            missing_goes_left=of_nodes("default_left").astype(bool),
        )

    def score(self, X: Any) -> np.ndarray:
        X, starts = X[:, self.columns], range(0, X.shape[0], _ROWS_AT_ONCE)
        parts = [self._margins(_as_dense(X[start : start + _ROWS_AT_ONCE])) for start in starts]
        return np.concatenate([np.empty(0), *parts])

    def _margins(self, rows: np.ndarray) -> np.ndarray:
        nodes = np.tile(self.roots, (len(rows), 1))
        while (self.left[nodes] != nodes).any():
            found = np.take_along_axis(rows, self.feature[nodes], axis=1)
            is_missing = np.isnan(found)
            goes_left = np.where(
                is_missing, self.missing_goes_left[nodes], found < self.value[nodes]
            )
            nodes = np.where(goes_left, self.left[nodes], self.right[nodes])
        # One after another and in single precision, as XGBoost adds them.
        return np.insert(self.value[nodes], 0, self.bias, axis=1).cumsum(axis=1)[:, -1]


def _as_dense(rows: Any) -> np.ndarray:
    """To XGBoost, a cell that a sparse matrix does not hold is missing, and not zero."""
    if not issparse(rows):
        return np.asarray(rows, np.float32)
    cells, dense = rows.tocoo(), np.full(rows.shape, np.nan, np.float32)
    dense[cells.row, cells.col] = cells.data
    return dense
