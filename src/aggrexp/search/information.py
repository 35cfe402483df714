"""The mutual information between a feature and the label, by Ross's estimator (2014).

It gives the values of scikit-learn's `mutual_info_classif`. That builds three search trees for
each column, where sorting is enough in one dimension and takes a tenth of the time.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import digamma

_NEIGHBOURS = 3
_JITTER = 1e-10
"""Noise of this size tells equal values apart, as Kraskov et al. (2004) advise."""


def mutual_information(X: np.ndarray, labels: np.ndarray, seed: int) -> np.ndarray:
    """A value for each column. No column may be constant."""
    X = X / X.std(axis=0)
    noise = np.random.RandomState(seed).standard_normal(X.shape)
    X = X + _JITTER * np.maximum(1, np.abs(X).mean(axis=0)) * noise
    # A class of one row has no neighbours, and is left out.
    classes = [X[rows] for rows in (labels, ~labels) if rows.sum() > 1]
    return np.array(
        [_of_column([np.sort(rows[:, column]) for rows in classes]) for column in range(X.shape[1])]
    )


def _of_column(classes: list[np.ndarray]) -> float:
    """ψ(rows) + the mean of ψ(k) - ψ(rows of the class) - ψ(rows nearer than the kth neighbour)."""
    everything = np.sort(np.concatenate(classes))
    total = 0.0
    for values in classes:
        k = min(_NEIGHBOURS, len(values) - 1)
        low, high = _neighbourhoods(values, k)
        nearer = np.searchsorted(everything, high) - np.searchsorted(everything, low, "right")
        total += np.sum(digamma(k) - digamma(len(values)) - digamma(np.maximum(nearer, 1)))
    return max(digamma(len(everything)) + total / len(everything), 0.0)


def _neighbourhoods(values: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Around each sorted value, the ends of the interval that reaches its kth nearest neighbour."""
    around = sliding_window_view(np.pad(values, k, constant_values=np.inf), 2 * k + 1)
    gaps = around - values[:, np.newaxis]
    distances = np.abs(gaps)
    reach = np.sort(distances)[:, k]
    # Adding a distance back can miss the neighbour by a rounding error, so it is taken itself.
    is_kth = distances == reach[:, None]
    below = np.where(is_kth[:, :k], around[:, :k], -np.inf).max(axis=1)
    above = np.where(is_kth[:, k + 1 :], around[:, k + 1 :], np.inf).min(axis=1)
    return np.maximum(values - reach, below), np.minimum(values + reach, above)
