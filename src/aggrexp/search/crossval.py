"""Cross-validates candidates with their exact solvers, on the folds that they all share."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from aggrexp.blocks.base import Block
from aggrexp.blocks.kinds import FeatureBlock, feature_names
from aggrexp.models.classifiers import CLASSIFIERS
from aggrexp.models.fitting import Fitter
from aggrexp.models.member import FittedMember, join
from aggrexp.models.recipe import Member, Params
from aggrexp.search.candidate import Candidate
from aggrexp.search.data import Data
from aggrexp.search.metrics import Metrics, fold_metrics
from aggrexp.search.tuning import Tuner

_BATCH = 4
"""Trials asked for at once; they share each fold's scaling, tf-idf and SMOTE."""


class Validator:
    """Lives for one task, and takes each block out of the inputs once."""

    def __init__(self, data: Data, thin: bool = False) -> None:
        self.data, self._thin = data, thin
        self.raw = cache(lambda block: block.raw(data.inputs))

    def score(self, planned: Sequence[Candidate], folds: Sequence[int] = ()) -> list[Candidate]:
        """Each with these folds' scores added. One that fails keeps its cause; the others go on."""
        candidates = list(map(self._ready_for_scores, planned))
        for fold in folds or range(len(self.data.split.folds)):
            score_rows = self.scorer_for(fold, self.data.training_rows(fold))
            for at, candidate in enumerate(candidates):
                if candidate.error:
                    continue
                started = time.perf_counter()
                try:
                    assert candidate.scores is not None
                    candidate.scores[self.data.rows(fold)[1]] = score_rows(candidate.member)
                except Exception as error:
                    candidates[at] = candidate.failed(error)
                candidate.metrics["runtime_s"] += time.perf_counter() - started
        return candidates

    def tune(
        self,
        planned: Candidate,
        objective: Callable[[np.ndarray], float],
        folds: Sequence[int] = (),
    ) -> Candidate:
        """The best trial, with the time of all. With `folds`, the trials compete on those alone."""
        member, tried = planned.member, []

        def evaluate(batch: Sequence[Params]) -> list[float]:
            scored = self.score([planned.with_member(member.with_params(p)) for p in batch], folds)
            tried.extend(scored)
            return [0.0 if c.error or c.scores is None else objective(c.scores) for c in scored]

        start = CLASSIFIERS[member.classifier].defaults | member.params
        tuner = Tuner(planned.space, self.data.settings.seed)
        trials = tuner.search(evaluate, start, planned.max_trials, _BATCH)
        best = tried[int(np.argmax([trial["score"] for trial in trials]))]
        seconds = sum(each.metrics["runtime_s"] for each in tried)
        best = replace(best, trials=tuple(trials), metrics={"runtime_s": seconds})
        others = [fold for fold in range(len(self.data.split.folds)) if fold not in folds]
        return self.score([best], others)[0] if folds and others else best

    def metrics(self, scores: np.ndarray) -> Metrics:
        labels, folds = self.data.labels, self.data.split.folds
        return fold_metrics((labels[valid], scores[valid]) for _, valid in folds)

    def measured(self, scored: Candidate) -> Candidate:
        """With its metrics in place of its scores."""
        if scored.error or scored.scores is None:
            return replace(scored, scores=None)
        metrics = self.metrics(scored.scores) | self.size(scored.recipe.blocks) | scored.metrics
        return replace(scored, metrics=metrics, scores=None)

    def size(self, blocks: Sequence[Block]) -> Metrics:
        """`n_features` and `feature_density` of the blocks together, over the whole corpus."""
        merged = {block.changed(refined=False) for block in blocks if not block.features}
        if names := feature_names(blocks):
            merged.add(FeatureBlock(features=names))
        rows = np.arange(self.data.corpus_size)
        sizes = [block.size(self.raw(block)[rows]) for block in merged]
        columns, distinct, total = np.sum(sizes, axis=0)
        return {"n_features": float(columns), "feature_density": float(distinct / max(total, 1))}

    def scorer_for(self, fold: int, train: np.ndarray) -> Callable[[Member], np.ndarray]:
        """Fits a member on the rows `train`, and scores the fold's validation rows."""
        fitter = FoldFitter(self, fold, self.data.thinned(train) if self._thin else train)
        return lambda member: fitter.score(fitter.fit(member))

    def _ready_for_scores(self, candidate: Candidate) -> Candidate:
        scores = np.full(len(self.data.labels), np.nan)
        if candidate.scores is not None:
            scores[:] = candidate.scores
        return replace(candidate, scores=scores, metrics={"runtime_s": 0.0} | candidate.metrics)


class FoldFitter:
    """Fits and scores members on one fold, sharing whatever they have in common."""

    def __init__(self, validator: Validator, fold: int, train: np.ndarray) -> None:
        self._data, self._raw, self._fold, self._train = validator.data, validator.raw, fold, train
        self._fitters: dict[bool, Fitter] = {}
        self._transformed: dict[object, Any] = {}

    def fit(self, member: Member) -> FittedMember:
        data = self._data
        if member.is_screened not in self._fitters:
            rows, half = data.read_by(member, self._train), data.half_rows(self._fold)
            fitter = Fitter(self._raw, data.labels, rows, data.settings, half)
            self._fitters[member.is_screened] = fitter
        return self._fitters[member.is_screened].fit(data.in_fold(member, self._fold))

    def score(self, fitted: FittedMember) -> np.ndarray:
        """For each validation row. One that the screen keeps from the member gets NaN."""
        member, valid = fitted.member, self._data.rows(self._fold)[1]
        rows, parts = self._data.read_by(member, valid), []
        for block, learnt in zip(member.blocks, fitted.blocks, strict=True):
            if (key := (block, learnt, member.is_screened)) not in self._transformed:
                self._transformed[key] = learnt.transform(self._raw(block)[rows])
            parts.append(self._transformed[key])
        found = fitted.scorer.score(join(member, parts))
        if not np.isfinite(found).all():
            raise FloatingPointError("some scores are not finite")
        scores = np.full(len(valid), np.nan)
        scores[np.isin(valid, rows)] = found
        return scores
