"""The thesis's five rankings and the Lasso. A new one is one entry in `RANKINGS`."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.stats import ranksums
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LassoCV

from aggrexp.blocks.scaling import UnitRange
from aggrexp.models.solvers.newton import fit_logistic
from aggrexp.models.training import is_imbalanced
from aggrexp.search.data import WHOLE, Data, Ranking
from aggrexp.search.information import mutual_information
from aggrexp.search.runner import Runner, Task

_LASSO_THRESHOLDS = np.arange(0.000005, 0.25, 0.005)
_DECIMALS = 8
"""Two columns can tie, as when one is a multiple of the other. Their scores then differ only in
the last digits, which depend on the processor, so those are rounded away."""


@dataclass
class ScaledRows:
    """Scaled training rows, without their constant columns."""

    X: np.ndarray
    labels: np.ndarray
    seed: int
    _scores: dict[str, np.ndarray] = field(default_factory=dict)

    def scores(self, ranking: str) -> np.ndarray:
        if ranking not in self._scores:
            enough = self.X.shape[1] > 1
            scores = RANKINGS[ranking](self) if enough else np.ones(self.X.shape[1])
            self._scores[ranking] = np.round(scores, _DECIMALS)
        return self._scores[ranking]

    def order(self, ranking: str) -> np.ndarray:
        return np.argsort(-self.scores(ranking), kind="stable")


def _combined(table: ScaledRows) -> np.ndarray:
    """The least sum of places in the three simple rankings comes first."""
    places = [table.order(ranking).argsort() for ranking in ("t-test", "ranksum", "mi")]
    return -np.sum(places, axis=0)


def _rfe(table: ScaledRows) -> np.ndarray:
    """Fit a logistic regression, drop the column with the least weight, and repeat.

    Each fit starts from the one before, which scikit-learn's `RFE` cannot do.
    """
    labels, ones = table.labels, np.ones(len(table.labels))
    signs, costs = np.where(labels, 1.0, -1.0), ones
    if is_imbalanced(labels):
        costs = 0.5 / np.where(labels, labels.mean(), 1 - labels.mean())
    with_intercept = np.asfortranarray(np.column_stack([table.X, ones]))
    left, outputs = list(range(table.X.shape[1])), None
    rounds_survived = np.zeros(len(left))
    while len(left) > 1:
        penalty = np.diag([*np.ones(len(left)), 0])
        design = with_intercept[:, [*left, -1]]
        weights, outputs = fit_logistic(design, signs, costs, penalty, outputs, tolerance=1e-6)
        strengths = np.abs(weights[:-1])
        del left[strengths.round(_DECIMALS).argmin()]
        rounds_survived[left] += 1
    return rounds_survived


def _lasso(table: ScaledRows) -> np.ndarray:
    # LassoCV cuts its folds in row order, and files are often sorted by label.
    rows = np.random.default_rng(table.seed).permutation(len(table.X))
    model = LassoCV(alphas=250, cv=min(5, len(rows)))
    return np.abs(model.fit(table.X[rows], table.labels[rows].astype(float)).coef_)


RANKINGS: dict[str, Callable[[ScaledRows], np.ndarray]] = {
    "t-test": lambda t: f_classif(t.X, t.labels)[0],
    "ranksum": lambda t: np.abs(ranksums(t.X[t.labels], t.X[~t.labels]).statistic),
    "mi": lambda t: mutual_information(t.X, t.labels, t.seed),
    "combined": _combined,
    "rfe": _rfe,
    "lasso": _lasso,
}
"""Each gives a score per column; the highest ranks first."""


def rank_features(
    runner: Runner, data: Data, names: Sequence[str]
) -> tuple[Data, dict[str, Sequence[int]]]:
    """`data` with these rankings for every fold, and the subset sizes to try of each."""
    folds = [*range(len(data.split.folds)), WHOLE] if names else []
    tasks = [Task(_rank, (fold, tuple(names))) for fold in folds]
    found = {task.arguments[0]: result for task, result in runner.run("Rankings", data, tasks)}
    rankings = {name: [found[fold][name][0] for fold in folds] for name in names}
    return replace(data, rankings=rankings), {name: found[WHOLE][name][1] for name in names}


def _rank(data: Data, fold: int, names: Sequence[str]) -> dict[str, tuple[Ranking, Sequence[int]]]:
    rows = data.thinned(data.rows(fold)[0])
    values, columns = data.features.to_numpy(float)[rows], data.features.columns
    varies = np.ptp(values, axis=0) > 0
    scaled = UnitRange.fit(values).transform(values)[:, varies]
    table = ScaledRows(scaled, data.labels[rows], data.settings.seed)

    def sizes(name: str) -> Sequence[int]:
        if name != "lasso":
            return range(1, len(columns))
        passing = {int((table.scores(name) >= least).sum()) for least in _LASSO_THRESHOLDS}
        return sorted(passing - {0, len(columns)})

    # A column that separates the classes perfectly has an infinite F, and rightly ranks first.
    with warnings.catch_warnings(), np.errstate(divide="ignore"):
        warnings.simplefilter("ignore", ConvergenceWarning)
        return {
            name: ((*columns[varies][table.order(name)], *columns[~varies]), sizes(name))
            for name in names
        }
