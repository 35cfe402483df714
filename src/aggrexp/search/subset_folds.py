"""Cross-validates the trials of one subset after another."""

from collections.abc import Sequence

import numpy as np

from aggrexp.blocks.scaling import UnitRange
from aggrexp.models.recipe import Member, Params
from aggrexp.models.solvers.prefixes import PrefixSolver
from aggrexp.models.training import class_weights, sample_classes
from aggrexp.search.candidate import Candidate
from aggrexp.search.crossval import Validator
from aggrexp.search.data import Data
from aggrexp.search.metrics import f1_score

_HOPELESS = 0.004
"""A trial stops once its F1, summed over the folds so far, trails the best trial's by this."""
_ROWS_PER_CLASS = 3000
"""The fast solver has about a hundred weights to fit, and gains little from more rows."""


class ExactFits:
    """Fits with scikit-learn's solvers, from scratch each time."""

    def __init__(self, data: Data) -> None:
        self._data = data

    def scores(self, member: Member, fold: int) -> np.ndarray:
        """Of the fold's validation rows."""
        (scored,) = Validator(self._data, thin=True).score([Candidate.of("", member)], [fold])
        if scored.error or scored.scores is None:
            raise RuntimeError(scored.error)
        return scored.scores[self._data.rows(fold)[1]]

    def keep(self) -> None:
        """No fit builds on another."""


class FastFits:
    """Fits the prefixes of `largest` in rising order, with a solver for each fold."""

    def __init__(self, data: Data, largest: Member) -> None:
        self._data, self._largest = data, largest
        self._solvers: dict[int, PrefixSolver] = {}

    def scores(self, member: Member, fold: int) -> np.ndarray:
        if fold not in self._solvers:
            self._solvers[fold] = self._solver(fold)
        self._solvers[fold].grow(len(member.blocks[0].features))
        return self._solvers[fold].fit(**member.params)

    def keep(self) -> None:
        """Start later fits from the last ones."""
        for solver in self._solvers.values():
            solver.keep()

    def _solver(self, fold: int) -> PrefixSolver:
        data, settings = self._data, self._data.settings
        values = data.in_fold(self._largest, fold).blocks[0].raw(data.inputs)
        train, valid = data.rows(fold)
        scaling, train = UnitRange.fit(values[train]), data.thinned(train)
        labels = data.labels[train]
        kept, stands_for = sample_classes(labels, _ROWS_PER_CLASS, settings.seed)
        return PrefixSolver(
            self._largest.classifier,
            scaling.transform(values[train[kept]]),
            labels[kept],
            class_weights(labels)[kept] * stands_for,
            scaling.transform(values[valid]),
            settings.subsets.landmarks,
            settings.seed,
        )


class SubsetTrials:
    """The trials of one subset, and each fold's scores in the best of them."""

    def __init__(self, data: Data, fits: ExactFits | FastFits, member: Member) -> None:
        self._fits, self._member = fits, member
        self._stops_early = data.settings.subsets.tuner == "tpe"
        self.labels = [data.labels[valid] for _, valid in data.split.folds]
        self.best_scores: list[np.ndarray] = []
        self._best_f1 = np.zeros(len(self.labels))

    def evaluate(self, batch: Sequence[Params]) -> list[float]:
        return [self._trial(self._member.with_params(params)) for params in batch]

    def _trial(self, member: Member) -> float:
        scores, f1 = [], self._best_f1.copy()
        for fold, labels in enumerate(self.labels):
            scores.append(self._fits.scores(member, fold))
            f1[fold] = f1_score(labels, scores[-1] > 0)
            if self._stops_early and f1.sum() < self._best_f1.sum() - _HOPELESS:
                # The folds that are left are taken to trail by as much as those so far.
                return self._best_f1.mean() + (f1 - self._best_f1).sum() / len(scores)
        if not self.best_scores or f1.mean() > self._best_f1.mean():
            self.best_scores, self._best_f1 = scores, f1
            self._fits.keep()
        return f1.mean()
