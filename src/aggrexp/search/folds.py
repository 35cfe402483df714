"""Fits some members for every fold and on all development rows, on the workers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aggrexp.models.member import FittedMember
from aggrexp.models.recipe import Member
from aggrexp.models.scorers import BoostedScorer
from aggrexp.search.crossval import FoldFitter, Validator
from aggrexp.search.data import WHOLE, Data
from aggrexp.search.runner import Runner, Task


def fit_folds(
    runner: Runner, data: Data, members: Sequence[Member]
) -> tuple[dict[int, list[FittedMember]], np.ndarray]:
    """The members as fitted for each fold and on all rows, and their out-of-fold scores."""
    folds = [WHOLE, *range(len(data.split.folds))]
    tasks = [Task(_fit_fold, (fold, tuple(members))) for fold in folds]
    fitted, scores = {}, np.full((len(data.labels), len(members)), np.nan)
    for task, (parts, of_fold) in runner.run("Fitting", data, tasks):
        fold = task.arguments[0]
        fitted[fold] = parts
        if fold != WHOLE:
            scores[data.rows(fold)[1]] = of_fold
    return fitted, scores


def _fit_fold(
    data: Data, fold: int, members: Sequence[Member]
) -> tuple[list[FittedMember], np.ndarray | None]:
    fitter = FoldFitter(Validator(data), fold, data.training_rows(fold))
    fitted = list(map(fitter.fit, members))
    if fold == WHOLE:
        return list(map(_for_serving, fitted)), None
    return fitted, np.column_stack(list(map(fitter.score, fitted)))


def _for_serving(fitted: FittedMember) -> FittedMember:
    if isinstance(fitted.scorer, BoostedScorer):
        return replace(fitted, scorer=fitted.scorer.as_arrays())
    return fitted
