from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import binomtest, norm

from aggrexp.models.detector import OutOfFold
from aggrexp.models.policy import ACTIONS
from aggrexp.search.forecast import Forecast
from aggrexp.search.shares import ClassScores, Estimate
from aggrexp.search.thresholds import find_policy
from aggrexp.search.traffic import estimate_base_rate

CALM, AGGRESSIVE = norm(-3, 2.5), norm(3, 2.5)


def detector_of(seed=0, rows=6000):
    """Scores of a balanced corpus, from distributions whose true rates are known."""
    random, labels = np.random.default_rng(seed), np.arange(rows) % 2 == 0
    log_odds = np.where(labels, AGGRESSIVE.rvs(rows, random), CALM.rvs(rows, random))
    scores = OutOfFold(log_odds, labels, np.arange(rows), np.arange(rows), labels)
    return SimpleNamespace(out_of_fold=scores, decision=SimpleNamespace(threshold=0.5))


def test_targets_and_intervals_hold_for_the_true_rates_at_another_base_rate():
    met, covered = [], []
    for seed in range(60):
        detector = detector_of(seed)
        policy = find_policy(detector, 0.7, 0.9, 0.05).policy
        hide, review = logit(policy.hide_from), logit(policy.review_from)
        caught, wrong = 0.05 * AGGRESSIVE.sf(hide), 0.95 * CALM.sf(hide)
        precision, recall = caught / (caught + wrong), AGGRESSIVE.sf(review)
        forecast = Forecast(detector.out_of_fold, Estimate.exactly(0.05))
        printed = [*forecast.rates(policy), forecast.shares(policy)["hide"]]
        truth = [precision, recall, caught + wrong]
        met.append([precision >= 0.7, recall >= 0.9, precision < 0.95, recall < 0.96])
        covered.append([p.low <= t <= p.high for p, t in zip(printed, truth, strict=True)])
    assert np.mean(met, axis=0).min() >= 0.95
    assert np.mean(covered, axis=0).min() >= 0.95


def test_a_target_beyond_the_data_hides_nothing_and_names_one_that_works():
    detector = detector_of()
    found = find_policy(detector, 0.99, 1, 0.02)
    assert found.policy.hide_from is None
    assert "hide" not in found.policy.actions(np.array([1.0]))
    assert len(found.shortfalls) == 3
    again = find_policy(detector, base_rate=0.02, **found.supported)
    assert again.policy.hide_from
    assert not any("support" in shortfall for shortfall in again.shortfalls)


def test_a_queue_of_most_comments_is_a_shortfall():
    assert find_policy(detector_of(), 0.7, 0.9, 0.05).shortfalls == []
    (shortfall,) = find_policy(detector_of(), 0.7, 0.995, 0.05).shortfalls
    assert "lower --review-recall" in shortfall


def test_calm_comments_are_not_hidden_even_where_hiding_all_would_meet_the_target():
    policy = find_policy(detector_of(), 0.8, 0.5, 0.9).policy
    assert policy.hide_from == policy.review_from == pytest.approx(0.5)


def test_the_actions_shares_add_up_and_agree_with_the_rates():
    detector = detector_of()
    policy = find_policy(detector, 0.7, 0.9, 0.05).policy
    forecast = Forecast(detector.out_of_fold, Estimate.exactly(0.05))
    shares = {name: share.value for name, share in forecast.shares(policy).items()}
    precision, recall = forecast.rates(policy)
    assert sum(shares[action] for action in ACTIONS) == pytest.approx(1)
    assert 1 - shares["wrongly_hidden"] / shares["hide"] == pytest.approx(precision.value)
    assert shares["missed"] == pytest.approx(0.05 * (1 - recall.value))


@pytest.mark.parametrize("above", [0, 7, 100])
def test_copies_count_once(above):
    exact = binomtest(above, 200).proportion_ci()
    for copies in (1, 5):
        scores = np.repeat(np.arange(200.0), copies)
        share = ClassScores(scores, scores.astype(int)).between(199.5 - above, np.inf)
        assert (share.low, share.high) == pytest.approx(exact)


@pytest.mark.parametrize("rate", [0.03, 0.7])
def test_the_base_rate_is_found_from_scores_that_are_not_calibrated(rate):
    rows, random = detector_of().out_of_fold, np.random.default_rng(1)
    is_aggressive = np.arange(5000) < rate * 5000
    scores = np.where(is_aggressive, AGGRESSIVE.rvs(5000, random), CALM.rvs(5000, random))
    skewed = OutOfFold(rows.log_odds / 2 + 1, rows.labels, rows.keys, rows.units, rows.examined)
    found = estimate_base_rate(skewed, scores / 2 + 1)
    assert found.low < rate < found.high
    assert found.value == pytest.approx(rate, abs=0.02)
    assert abs(expit(scores / 2 + 1).mean() - rate) > 0.03
