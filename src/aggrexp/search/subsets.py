"""The thesis's study: every prefix of every ranking, with each classifier."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import ceil

from aggrexp.blocks.base import Block
from aggrexp.blocks.kinds import FeatureBlock, column_counts
from aggrexp.config import Settings
from aggrexp.models.classifiers import CLASSIFIERS, Space
from aggrexp.models.recipe import Member, Params
from aggrexp.search.candidate import Candidate, Trial
from aggrexp.search.data import WHOLE, Data
from aggrexp.search.metrics import f1_score, fold_metrics
from aggrexp.search.runner import Runner
from aggrexp.search.subset_folds import ExactFits, FastFits, SubsetTrials
from aggrexp.search.tuning import Evaluate, Tuner, best_params, search_grid

STUDY = "subsets"
_CHAIN = 34
"""Subsets per task: long enough to profit from neighbours, short enough to share out evenly."""
_RETUNE_AFTER = 4
"""The best parameters move slowly, so they are sought again only after so many more features."""
_SHARE_TO_RETUNE = 0.25
"""Of the trials: those parameters are a good start."""
_PROMISE = ("", "combined", "lasso", "rfe")
_LIKELIEST_SIZE = 0.5
"""As a share of the features. The thesis's best subset has 40 of the 68."""


def study_subsets(
    runner: Runner, data: Data, sizes: Mapping[str, Sequence[int]]
) -> Iterator[Candidate]:
    settings, columns = data.settings.subsets, tuple(data.features.columns)
    length = _CHAIN if settings.solver == "fast" else 1
    chains = [[FeatureBlock(features=columns)]]
    for name, of_ranking in sizes.items():
        order = data.rankings[name][WHOLE]
        blocks = [
            FeatureBlock(name=name, features=order[:size]) for size in of_ranking[:: settings.step]
        ]
        chains += [blocks[start : start + length] for start in range(0, len(blocks), length)]

    def promise(chain: Sequence[Block]) -> tuple[bool, int, float]:
        """Under a time budget, the full set runs first, then the likeliest rankings and sizes."""
        name = chain[0].name
        place = _PROMISE.index(name) if name in _PROMISE else len(_PROMISE)
        return bool(name), place, abs(len(chain[-1].features) / len(columns) - _LIKELIEST_SIZE)

    groups = (
        [Candidate.of(STUDY, Member(blocks=(block,), classifier=classifier)) for block in chain]
        for chain in sorted(chains, key=promise)
        for classifier in reversed(settings.classifiers)
    )
    return runner.score("Subsets", data, _score_chain, groups)


def _score_chain(data: Data, *chain: Candidate) -> list[Candidate]:
    settings, largest = data.settings.subsets, chain[-1].member
    fits = FastFits(data, largest) if settings.solver == "fast" else ExactFits(data)
    tuner = _ChainTuner(data.settings, chain[0].member)
    counts = column_counts(largest.blocks[0].raw(data.inputs)).cumsum(axis=0)
    results: list[Candidate] = []
    for planned in chain:
        started, size = time.perf_counter(), len(planned.recipe.features)
        trials = SubsetTrials(data, fits, planned.member)
        try:
            tried = tuner.tune(trials.evaluate, size)
            member = planned.member.with_params(best_params(tried))
            metrics = fold_metrics(zip(trials.labels, trials.best_scores, strict=True))
            if settings.test_every_run:
                flagged = fits.scores(member, WHOLE) > 0
                metrics["test_f1"] = f1_score(data.labels[data.split.test], flagged)
        except Exception as error:
            results.append(planned.failed(error))
            continue
        distinct, total = counts[size - 1]
        metrics |= {
            "n_features": size,
            "feature_density": distinct / max(total, 1),
            "runtime_s": time.perf_counter() - started,
        }
        results.append(replace(planned.with_member(member), metrics=metrics, trials=tuple(tried)))
    return results


class _ChainTuner:
    """Tunes each subset of a chain from the best parameters of the one before."""

    def __init__(self, settings: Settings, first: Member) -> None:
        self._settings, (block,) = settings, first.blocks
        thesis_range: Space = {"C": CLASSIFIERS["rbf_svm"].space["C"]}
        self._space = CLASSIFIERS[first.classifier].space | thesis_range
        self._tuner = Tuner(self._space, settings.seed, widen=True)
        # Most scaled values lie near 0, which calls for a large C; distances grow with the columns.
        start: Params = {"C": 100.0, "gamma": 5 / len(block.features)}
        self._best = {name: start[name] for name in self._space}
        self._tuned_size = 0
        self._trials = settings.subsets.trials
        if len(self._space) == 1:
            self._trials = ceil(self._trials / 2)
        if not block.name:  # The full set is the line to beat, and has no neighbour to learn from.
            self._trials *= 2

    def tune(self, evaluate: Evaluate, size: int) -> list[Trial]:
        if self._settings.subsets.tuner == "grid":
            return search_grid(evaluate, self._space, self._settings.seed)
        if self._tuned_size and size < self._tuned_size + _RETUNE_AFTER:
            return [self._best | {"score": evaluate([self._best])[0]}]
        count = ceil(self._trials * _SHARE_TO_RETUNE) if self._tuned_size else self._trials
        tried = self._tuner.search(evaluate, self._best, count)
        self._best, self._tuned_size = best_params(tried), size
        return tried
