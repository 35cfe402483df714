import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn import metrics

from aggrexp.config import load_settings
from aggrexp.search.decision import fit_decision
from aggrexp.search.metrics import fold_metrics, held_out_metrics

RANDOM = np.random.default_rng(0)
LOG_ODDS = RANDOM.normal(-1.5, 2, 4000).round(1)
LABELS = RANDOM.random(4000) < expit(LOG_ODDS)
ROWS = np.arange(4000)


def test_rates_are_scikit_learns():
    found, flagged = fold_metrics([(LABELS, LOG_ODDS)]), LOG_ODDS > 0
    assert found["f1"] == pytest.approx(metrics.f1_score(LABELS, flagged))
    assert found["f1_macro"] == pytest.approx(metrics.f1_score(LABELS, flagged, average="macro"))
    assert found["precision"] == pytest.approx(metrics.precision_score(LABELS, flagged))
    assert found["recall"] == pytest.approx(metrics.recall_score(LABELS, flagged))
    assert found["roc_auc"] == pytest.approx(metrics.roc_auc_score(LABELS, LOG_ODDS))


def test_intervals_are_those_of_a_plain_bootstrap():
    labels, scores = LABELS[:400], LOG_ODDS[:400]
    found = held_out_metrics(labels, scores, 0.5, ROWS[:400])
    draws = np.random.default_rng(1).integers(400, size=(300, 400))
    f1 = [metrics.f1_score(labels[rows], scores[rows] >= 0) for rows in draws]
    auc = [metrics.roc_auc_score(labels[rows], scores[rows]) for rows in draws]
    for name, values in {"f1": f1, "roc_auc": auc}.items():
        ends = [found[f"{name}_low"], found[f"{name}_high"]]
        assert ends == pytest.approx(np.quantile(values, [0.025, 0.975]), abs=0.015)


def test_copies_do_not_narrow_the_interval():
    once = held_out_metrics(LABELS[:300], LOG_ODDS[:300], 0.5, ROWS[:300])
    rows = np.repeat(ROWS[:300], 3)
    assert held_out_metrics(LABELS[rows], LOG_ODDS[rows], 0.5, rows) == pytest.approx(once)


def decided(scores, **finals):
    decision = fit_decision(scores, LABELS, load_settings(None, {"finals": finals}).finals)
    log_odds = scores @ decision.weights + decision.bias
    return decision, held_out_metrics(LABELS, log_odds, decision.threshold, ROWS)


def test_calibration_undoes_a_distortion_and_finds_the_best_f1():
    distorted = 5 * LOG_ODDS[:, None] + 3
    assert held_out_metrics(LABELS, distorted[:, 0], 0.5, ROWS)["calibration_error"] > 0.1
    decision, found = decided(distorted)
    assert found["calibration_error"] < 0.02
    # For calibrated scores, the best threshold is half the best F1.
    assert logit(decision.threshold) == pytest.approx(logit(found["f1"] / 2), abs=0.3)


@pytest.mark.parametrize("rate", ["precision", "recall"])
def test_a_threshold_for_a_precision_or_a_recall(rate):
    assert 0.9 <= decided(LOG_ODDS[:, None], **{rate: 0.9})[1][rate] < 0.92


def test_a_stack_drops_a_member_that_counts_against_itself():
    noise = np.random.default_rng(2).normal(size=4000)
    decision, _ = decided(np.column_stack([LOG_ODDS, noise - LABELS]))
    assert decision.weights[0] > 0.9 and decision.weights[1] == 0
