"""Before the finals, n-grams settle a large corpus's clear cases, so that those need no vector."""

from dataclasses import replace

import numpy as np

from aggrexp.models.band import narrowing
from aggrexp.search.cascade import allows_a_band
from aggrexp.search.decision import best_cut, cut_for_f1, fit_decision
from aggrexp.search.finalists import NGRAMS
from aggrexp.search.folds import fit_folds
from aggrexp.search.workspace import Workspace
from aggrexp.text.alarms import Alarms
from aggrexp.text.language import ENGLISH
from aggrexp.text.passages import LONGEST_EXAMINED, LONGEST_WITHOUT_PASSAGES

_LOSS_TIMES_SHARE, _FEWEST_CHARACTERS = 0.001, 320_000
"""At the default `cascade_loss`, a fifth of the development rows' text is passed on.

Reading all of it gains up to 0.01 F1, in thrice the time.
"""


def screened(work: Workspace) -> Workspace:
    """The workspace of the finals: taught, and knowing which rows the encoders may skip."""
    work = work.taught()
    data, dev = work.data, work.data.split.dev
    if work.reader is None or data.settings.subsets.test_every_run:
        return work
    passed_on, log_odds = np.ones(len(data.labels), bool), np.full(len(data.labels), np.nan)
    passed_on[data.split.test] = False  # They are scored once, as they are served.
    lengths = np.minimum([len(work.comments[row]) for row in dev], LONGEST_EXAMINED)
    labels, settings = data.labels[dev], data.settings.finals
    share = _LOSS_TIMES_SHARE / max(settings.cascade_loss, _LOSS_TIMES_SHARE)
    budget = max(_FEWEST_CHARACTERS, share * lengths.sum())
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
    data, dev = work.read(NGRAMS.blocks), work.data.split.dev
    scores = fit_folds(work.runner, data, [NGRAMS])[1][dev]
    return fit_decision(scores, data.labels[dev], data.settings.finals).log_odds(scores)
