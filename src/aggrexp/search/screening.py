"""Before the finals, n-grams settle a large corpus's clear cases, so that those need no vector."""

from dataclasses import replace

import numpy as np

from aggrexp.models.band import narrowing
from aggrexp.models.safeguards import LONGEST_EXAMINED
from aggrexp.search.cascade import allows_a_band
from aggrexp.search.crossval import Validator
from aggrexp.search.data import Data
from aggrexp.search.decision import best_cut, cut_for_f1, fit_decision
from aggrexp.search.finalists import NGRAMS
from aggrexp.search.runner import Task
from aggrexp.search.workspace import Workspace
from aggrexp.text.alarms import Alarms
from aggrexp.text.language import ENGLISH
from aggrexp.text.passages import LONGEST_WITHOUT_PASSAGES

_SHARE_PASSED_ON, _FEWEST_CHARACTERS = 0.2, 320_000
"""Of the development rows' text. Reading all of it gains up to 0.01 F1, in thrice the time."""


def screened(work: Workspace) -> Workspace:
    """The workspace of the finals: taught, and knowing which rows the encoders may skip."""
    work = work.taught()
    data, dev = work.data, work.data.split.dev
    if work.reader is None or data.settings.subsets.test_every_run:
        return work
    passed_on, log_odds = np.ones(len(data.labels), bool), np.full(len(data.labels), np.nan)
    passed_on[data.split.test] = False  # They are scored once, as they are served.
    lengths = np.minimum([len(work.comments[row]) for row in dev], LONGEST_EXAMINED)
    budget = max(_FEWEST_CHARACTERS, _SHARE_PASSED_ON * lengths.sum())
    labels, settings = data.labels[dev], data.settings.finals
    if lengths.sum() > budget and allows_a_band(labels, settings):
        log_odds[dev] = found = _screen_out_of_fold(work)
        cuts = cut_for_f1(found, labels), best_cut(found, labels, settings)
        distances = np.abs(found - np.clip(found, min(cuts), max(cuts)))
        clearest_last = np.argsort(distances + narrowing(lengths), kind="stable")
        passed_on[dev[clearest_last]] = np.cumsum(lengths[clearest_last]) <= budget
        settled_as_calm = dev[~passed_on[dev] & (found < min(cuts))]
        passed_on[settled_as_calm] = _raise_alarms(work, settled_as_calm)
    return replace(work, data=replace(data, passed_on=passed_on, screened=log_odds))


def fit_alarms(work: Workspace) -> Alarms:
    assert work.reader
    normalized = (work.reader.normalized(work.comments[row]) for row in work.data.split.dev)
    return Alarms.fit(work.reader.lexicons, work.data.settings.text.lexicons.hostile, normalized)


def _raise_alarms(work: Workspace, settled_as_calm: np.ndarray) -> np.ndarray:
    """Which of these rows a served model would examine all the same, and so must have learnt."""
    assert work.reader
    if work.reader.language != ENGLISH:
        return np.zeros(len(settled_as_calm), bool)
    alarms, normalized = fit_alarms(work), work.reader.normalized
    comments = (work.comments[row] for row in settled_as_calm)
    rings = [len(c) <= LONGEST_WITHOUT_PASSAGES and alarms.ring(normalized(c)) for c in comments]
    return np.array(rings, bool)


def _screen_out_of_fold(work: Workspace) -> np.ndarray:
    """The log-odds of the development rows."""
    data, scores = work.read(NGRAMS.blocks), np.empty(len(work.corpus))
    tasks = [Task(_screen_fold, (fold,)) for fold in range(len(data.split.folds))]
    for task, of_fold in work.runner.run("Screening", data, tasks):
        scores[data.rows(*task.arguments)[1]] = of_fold
    dev = data.split.dev
    decision = fit_decision(scores[dev, None], data.labels[dev], data.settings.finals)
    return decision.log_odds(scores[dev, None])


def _screen_fold(data: Data, fold: int) -> np.ndarray:
    return Validator(data).scorer_for(fold, data.training_rows(fold))(NGRAMS)
