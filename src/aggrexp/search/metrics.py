"""Scores of a classifier. They are computed here as scikit-learn's checks cost more than a fit."""

from collections.abc import Iterable

import numpy as np
from scipy.special import expit

Metrics = dict[str, float]
_RESAMPLES = 2000  # fifty of them lie beyond each end of a 95% interval
Z_95 = 1.96  # the standard errors on each side of a normal 95% interval


def confusion(labels: np.ndarray, flagged: np.ndarray) -> np.ndarray:
    """True negatives, false positives, false negatives, true positives."""
    return np.bincount(_cells(labels, flagged), minlength=4)


def rates(counts: np.ndarray) -> dict[str, np.ndarray]:
    """The rates of the confusion counts along the last axis; 0 where there is nothing to rate."""
    tn, fp, fn, tp = np.moveaxis(counts, -1, 0)
    f1 = 2 * tp / np.maximum(2 * tp + fp + fn, 1)
    return {
        "f1": f1,
        "f1_macro": (f1 + 2 * tn / np.maximum(2 * tn + fp + fn, 1)) / 2,
        "precision": tp / np.maximum(tp + fp, 1),
        "recall": tp / np.maximum(tp + fn, 1),
        "accuracy": (tp + tn) / (tp + tn + fp + fn),
    }


def rarer_class_size(labels: np.ndarray) -> int:
    return int(min(labels.sum(), (~labels).sum()))


def f1_score(labels: np.ndarray, flagged: np.ndarray) -> float:
    _, fp, fn, tp = confusion(labels, flagged).tolist()
    return 2 * tp / max(2 * tp + fp + fn, 1)


def roc_auc(labels: np.ndarray, scores: np.ndarray) -> float:
    """The share of (aggressive, calm) pairs whose scores are in the right order. A tie is half."""
    calm, aggressive = np.sort(scores[~labels]), scores[labels]
    below = np.searchsorted(calm, aggressive, "left")
    below_or_tied = np.searchsorted(calm, aggressive, "right")
    return float((below + below_or_tied).mean() / 2 / len(calm))


def fold_metrics(folds: Iterable[tuple[np.ndarray, np.ndarray]]) -> Metrics:
    """Means over folds of (labels, scores), where a positive score means aggressive."""
    folds = list(folds)
    per_fold = rates(np.array([confusion(labels, scores > 0) for labels, scores in folds]))
    return {name: float(values.mean()) for name, values in per_fold.items()} | {
        "f1_std": float(per_fold["f1"].std()),
        "roc_auc": float(np.mean([roc_auc(labels, scores) for labels, scores in folds])),
    }


def held_out_metrics(
    labels: np.ndarray, log_odds: np.ndarray, threshold: float, units: np.ndarray, seed: int = 0
) -> Metrics:
    """Scores with 95% intervals. Rows of one unit (copies, or a group) are resampled together."""
    probability = expit(log_odds)
    flagged = probability >= threshold
    unit_of = np.unique(units, return_inverse=True)[1]
    per_unit = np.zeros((unit_of.max() + 1, 4))
    np.add.at(per_unit, (unit_of, _cells(labels, flagged)), 1)
    # Units with equal counts are interchangeable, which makes the bootstrap one multinomial draw.
    kinds, frequency = np.unique(per_unit, axis=0, return_counts=True)
    random = np.random.default_rng(seed)
    draws = random.multinomial(len(per_unit), frequency / len(per_unit), _RESAMPLES)
    resampled = rates(draws @ kinds)
    metrics = {"calibration_error": calibration_error(labels, probability)}
    for name, value in rates(per_unit.sum(axis=0)).items():
        low, high = np.quantile(resampled[name], [0.025, 0.975])
        metrics |= {name: float(value), f"{name}_low": float(low), f"{name}_high": float(high)}
    if labels.any() and not labels.all():
        auc = roc_auc(labels, log_odds)
        margin = Z_95 * _auc_error(labels, log_odds, unit_of)
        low, high = max(auc - margin, 0), min(auc + margin, 1)
        metrics |= {"roc_auc": auc, "roc_auc_low": low, "roc_auc_high": high}
    return metrics


def calibration_error(labels: np.ndarray, probability: np.ndarray) -> float:
    """The mean gap between predicted and real shares, over ten bins of equal width."""
    bins = np.minimum((10 * probability).astype(int), 9)
    return float(np.abs(np.bincount(bins, probability - labels)).sum() / len(labels))


def _cells(labels: np.ndarray, flagged: np.ndarray) -> np.ndarray:
    """Each row's place, from 0 to 3, in the counts of `confusion`."""
    return 2 * labels + flagged


def _auc_error(labels: np.ndarray, scores: np.ndarray, unit_of: np.ndarray) -> float:
    """The standard error of the ROC AUC, by DeLong's method.

    A row's influence is how far the share of the other class that it outscores lies from its own
    class's mean. The rows of a unit are not independent, so their influences are summed first.
    """
    from scipy.stats import rankdata  # It would add a second to the start of several commands.

    ranks, influence = rankdata(scores), np.zeros(len(labels))
    for side, sign in ((labels, 1), (~labels, -1)):
        # A row's rank among all, less its rank in its class, counts the other class below it.
        beaten = (ranks[side] - rankdata(scores[side])) / (~side).sum()
        influence[side] = sign * (beaten - beaten.mean()) / side.sum()
    return float(np.linalg.norm(np.bincount(unit_of, influence)))
