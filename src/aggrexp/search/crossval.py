"""Cross-validates any member with its exact solver, on the folds that all candidates share."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from aggrexp.features.ngrams import Counts, count_tokens
from aggrexp.models.classifiers import CLASSIFIERS, Space
from aggrexp.models.fitting import Fitter
from aggrexp.models.inputs import take
from aggrexp.models.member import FittedMember, join
from aggrexp.models.recipe import Block, Member, Params, Recipe
from aggrexp.search.data import WHOLE, Data
from aggrexp.search.metrics import Metrics, fold_metrics
from aggrexp.search.results import Result, Trial, cause
from aggrexp.search.tuning import Tuner

_BATCH = 4
"""Trials asked for at once; they share each fold's scaling, tf-idf and SMOTE."""


@dataclass
class Outcome:
    member: Member
    scores: np.ndarray
    seconds: float = 0.0
    error: str | None = None
    trials: list[Trial] = field(default_factory=list)


class Validator:
    """Lives for one task, and reads each block once."""

    def __init__(self, data: Data, thin: bool = False) -> None:
        self.data, self._thin = data, thin
        self.raw = cache(data.inputs.raw)

    def score(self, members: Sequence[Member], folds: Sequence[int] = ()) -> list[Outcome]:
        """Out-of-fold scores. A member that fails keeps its cause, and the others go on."""
        outcomes = [Outcome(member, np.full(len(self.data.labels), np.nan)) for member in members]
        for fold in folds or range(len(self.data.split.folds)):
            self._score_fold(fold, [outcome for outcome in outcomes if not outcome.error])
        return outcomes

    def tune(
        self, member: Member, space: Space, trials: int, objective: Callable[[np.ndarray], float]
    ) -> Outcome:
        """The outcome of the best trial, with the time of all."""
        tried: list[Outcome] = []

        def evaluate(batch: Sequence[Params]) -> list[float]:
            outcomes = self.score([member.with_params(params) for params in batch])
            tried.extend(outcomes)
            return [0.0 if outcome.error else objective(outcome.scores) for outcome in outcomes]

        start = CLASSIFIERS[member.classifier].defaults | member.params
        done = Tuner(space, self.data.settings.seed).search(evaluate, start, trials, _BATCH)
        best = tried[int(np.argmax([trial["score"] for trial in done]))]
        best.seconds, best.trials = sum(outcome.seconds for outcome in tried), done
        return best

    def metrics(self, scores: np.ndarray) -> Metrics:
        labels, folds = self.data.labels, self.data.split.folds
        return fold_metrics((labels[valid], scores[valid]) for _, valid in folds)

    def result(self, study: str, name: str, outcome: Outcome) -> Result:
        recipe = Recipe(members=(outcome.member,))
        if outcome.error:
            return Result(study, name, recipe, error=outcome.error)
        metrics = self.metrics(outcome.scores) | self.size(recipe.blocks)
        metrics["runtime_s"] = outcome.seconds
        return Result(study, name, recipe, metrics, tuple(outcome.trials))

    def size(self, blocks: Sequence[Block]) -> Metrics:
        """`n_features` and `feature_density` of the blocks together, over the whole corpus."""
        names = tuple(dict.fromkeys(name for block in blocks for name in block.features))
        merged = [Block(kind="features", features=names)] if names else []
        merged += {b.but(refined=False) for b in blocks if not b.features}
        columns, distinct, total = np.sum([_size(self.raw(block)) for block in merged], axis=0)
        return {"n_features": float(columns), "feature_density": float(distinct / max(total, 1))}

    def _score_fold(self, fold: int, outcomes: Sequence[Outcome]) -> None:
        train, valid = self.data.rows(fold)
        train = self.data.thinned(train) if self._thin else train
        fitter = Fitter(self.raw, self.data.labels, train, self.data.settings)
        transformed = cache(lambda block, fitted: fitted.transform(take(self.raw(block), valid)))
        for outcome in outcomes:
            started = time.perf_counter()
            try:
                member = self.data.in_fold(outcome.member, fold)
                fitted = fitter.fit(member)
                parts = list(map(transformed, member.blocks, fitted.blocks))
                outcome.scores[valid] = fitted.scorer.score(join(member, parts))
                if not np.isfinite(outcome.scores[valid]).all():
                    raise FloatingPointError("some scores are not finite")
            except Exception as error:
                outcome.error = cause(error)
            outcome.seconds += time.perf_counter() - started


def fit_whole(data: Data, member: Member) -> FittedMember:
    """The member fitted on the development rows."""
    return Fitter(data.inputs.raw, data.labels, data.rows(WHOLE)[0], data.settings).fit(member)


def column_counts(values: np.ndarray) -> np.ndarray:
    """For each column, its distinct non-zero values and its non-zero cells."""
    return np.array([(len(np.unique(c[c != 0])), np.count_nonzero(c)) for c in values.T])


def _size(raw: object) -> tuple[float, float, float]:
    """Columns, distinct features and all features."""
    if isinstance(raw, Counts):
        uses = np.asarray(raw.matrix.sum(axis=0, dtype=float)).ravel()
        uses = uses if raw.pieces is None else raw.pieces.T @ uses
        distinct = int(np.count_nonzero(uses))
        return distinct, distinct, uses.sum()
    if not isinstance(raw, np.ndarray):
        return _size(count_tokens(raw))  # type: ignore[arg-type]
    if raw.dtype == object:
        words = [word for comment in raw for word in comment.split()]
        return len(set(words)), len(set(words)), len(words)
    if raw.dtype == np.float32:
        return raw.shape[1], 0, 0  # An encoder's numbers are all distinct, which says nothing.
    return raw.shape[1], *column_counts(raw).sum(axis=0)
