"""From out-of-fold scores to calibrated probabilities and a threshold."""

from typing import Any

import numpy as np
from scipy.special import expit, logit
from sklearn.metrics import precision_recall_curve

from aggrexp.config import FinalSettings
from aggrexp.models.recipe import Decision
from aggrexp.models.solvers.newton import fit_logistic
from aggrexp.search.data import Data
from aggrexp.search.metrics import rarer_class_size

_LEAST_WEIGHT = 1e-3
_SUREST = 30
"""In log-odds. Beyond this, a probability rounds to 0 or 1."""
_CUTS_TRIED, _FURTHEST_CUT = 400, 8
_SMOOTHING = 0.7
"""The width of the smoothing falls with the fifth root of the rows, as in Silverman's rule."""


def fit_decision(
    scores: np.ndarray, labels: np.ndarray, settings: FinalSettings, screened: Any = np.nan
) -> Decision:
    """Platt's scaling for one column of scores; for several, that is stacking.

    A row that lacks a score counts only for the threshold, with its `screened` log-odds.
    """
    is_whole = ~np.isnan(scores).any(axis=1)
    decision = _stacked(scores[is_whole], labels[is_whole])
    cut = best_cut(decision.log_odds(scores, screened), labels, settings)
    return decision.changed(threshold=float(expit(cut)))


def _stacked(scores: np.ndarray, labels: np.ndarray) -> Decision:
    mean, spread = scores.mean(axis=0), scores.std(axis=0) + 1e-9
    standard = (scores - mean) / spread
    signs, ones = 2.0 * labels - 1, np.ones(len(labels))
    kept, weights = list(range(scores.shape[1])), np.zeros(scores.shape[1])
    while True:
        design = np.column_stack([standard[:, kept], ones])
        penalty = np.diag([*np.ones(len(kept)), 1e-6])
        solution, _ = fit_logistic(design, signs, ones, penalty, tolerance=1e-8)
        if len(kept) == 1 or solution[:-1].min() > 0:
            break
        # A member that counts against its own verdict is fitting noise, so it is left out.
        del kept[int(solution[:-1].argmin())]
    weights[kept] = np.maximum(solution[:-1], _LEAST_WEIGHT) / spread[kept]
    return Decision(weights=tuple(weights), bias=solution[-1] - weights @ mean, threshold=0.5)


def cross_fitted(scores: np.ndarray, data: Data) -> np.ndarray:
    """Each fold's distance above a threshold that was set, like the stack, on the other folds."""
    labels, settings = data.labels, data.settings.finals
    margins = np.full(len(labels), np.nan)
    for train, valid in data.split.folds:
        decision = fit_decision(scores[train], labels[train], settings, data.screened_at(train))
        log_odds = decision.log_odds(scores[valid], data.screened_at(valid))
        margins[valid] = log_odds - logit(decision.threshold)
    return margins


def best_cut(log_odds: np.ndarray, labels: np.ndarray, settings: FinalSettings) -> float:
    if not (settings.precision or settings.recall):
        return cut_for_f1(log_odds, labels)
    precision, recall, cuts = precision_recall_curve(labels, log_odds)
    if settings.recall:
        at = np.flatnonzero(recall[:-1] >= settings.recall)[-1]
    else:
        reachable = min(settings.precision or 0, precision[:-1].max())
        at = np.flatnonzero(precision[:-1] >= reachable)[0]
    return float(np.clip(cuts[at] - 1e-7, -_SUREST, _SUREST))  # Just below, so that it is in.


def cut_for_f1(log_odds: np.ndarray, labels: np.ndarray) -> float:
    """The peak of the smoothed F1 curve. The raw curve's peak is mostly noise."""
    edges = np.histogram_bin_edges(np.clip(log_odds, -_FURTHEST_CUT, _FURTHEST_CUT), _CUTS_TRIED)
    centres = (edges[:-1] + edges[1:]) / 2
    width = min(log_odds.std() + 1e-9, 1) * _SMOOTHING * rarer_class_size(labels) ** -0.2
    above = expit((centres - centres[:, None]) / width)
    bins = np.clip(np.digitize(log_odds, edges) - 1, 0, len(centres) - 1)
    flagged, caught = (above @ np.bincount(bins, w, len(centres)) for w in (None, labels))
    return float(centres[np.argmax(caught / (flagged + labels.sum()))])
