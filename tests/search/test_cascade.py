"""The choice of the band and the floors, on made-up scores."""

import numpy as np
import pytest
from scipy.special import expit, logit

from aggrexp.config import load_settings
from aggrexp.models.safeguards import PLAIN_INSULT
from aggrexp.search.cascade import allows_a_band, choose_band, choose_floors, of_another_task
from aggrexp.search.metrics import f1_score


def screened_rows(count, noise, seed=0):
    """The screen's log-odds, the recipe's, and labels that follow the recipe's."""
    random = np.random.default_rng(seed)
    examined = random.normal(-1, 3, count)
    return (
        examined + random.normal(0, noise, count),
        examined,
        random.random(count) < expit(examined),
    )


def band_for(count=2000, noise=1.5, loss=0.01):
    screened, examined, _ = screened_rows(count, noise)
    band = choose_band(screened, examined, 0.0, np.full(count, 100), loss)
    return band.limits(np.array(100))


def test_on_new_rows_the_band_settles_most_and_loses_little():
    (low, high), (screened, examined, labels) = band_for(), screened_rows(50_000, 1.5, seed=1)
    inside = (low < screened) & (screened < high)
    full, cascade, screen_alone = (
        f1_score(labels, log_odds >= 0)
        for log_odds in (examined, np.where(inside, examined, screened), screened)
    )
    assert inside.mean() < 0.4
    assert cascade > full - 0.015 > screen_alone


def test_a_worse_screen_or_a_smaller_loss_widens_the_band():
    usual = np.ptp(band_for())
    assert np.ptp(band_for(noise=3)) > usual < np.ptp(band_for(loss=0.002))


def test_a_long_text_must_be_more_doubtful_but_is_never_flagged_below_the_threshold():
    screened, examined, _ = screened_rows(2000, 1.5)
    band = choose_band(screened, examined, 0.0, np.full(2000, 100), 0.01)
    low, high = band.limits(np.array([10, 100, 500, 100_000]))
    assert low[0] < low[1] < low[2] < low[3] == 0 == high[3] < high[2] < high[1] < high[0]


@pytest.mark.parametrize(
    ("count", "loss", "allowed"), [(2000, 0.01, True), (2000, 0, False), (150, 0.01, False)]
)
def test_with_no_loss_allowed_or_few_labels_nothing_is_settled(count, loss, allowed):
    settings = load_settings(None, {"finals.cascade_loss": loss}).finals
    assert allows_a_band(screened_rows(count, 1)[2], settings) == allowed


def floor_after(*groups):
    """Where `insult` flags. Each group is its rows, that head's probability, flagged, the label."""
    rows = [group[1:] for group in [(200, 0.01, False, False), *groups] for _ in range(group[0])]
    head, flagged, labels = map(np.array, zip(*rows, strict=True))
    floors = choose_floors(["insult"], logit(head)[:, None], flagged, labels)
    return round(expit(floors["insult"]), 2) if floors else None


def test_a_floor_stands_where_the_labels_are_silent_or_agree():
    assert floor_after() == 0.7
    assert floor_after((50, 0.99, True, True), (20, 0.99, False, True)) == 0.7


def test_a_few_wrong_labels_do_not_remove_a_floor():
    assert (
        floor_after((50, 0.1, True, True), (50, 0.1, False, True), (3, 0.99, False, False)) == 0.7
    )


def test_a_floor_starts_higher_on_a_site_that_lets_mild_cases_pass():
    assert floor_after((50, 0.99, True, True), (12, 0.8, False, False)) == 0.9


def test_a_floor_goes_where_the_labels_contradict_it():
    assert floor_after((30, 0.99, False, False)) is None
    assert floor_after((50, 0.99, True, True), (40, 0.99, False, False)) is None


@pytest.mark.parametrize(("insult", "foreign"), [(0.9, {PLAIN_INSULT}), (0.1, set())])
def test_calm_finds_count_against_a_taught_head_only_if_the_network_agrees(insult, foreign):
    heads, calm = logit(np.tile([0.9, insult], (30, 1))), np.zeros(30, bool)
    assert of_another_task([PLAIN_INSULT, "insult"], heads, calm, calm) == foreign


def test_swearing_alone_sets_no_floor():
    rows = np.ones(50, bool)
    assert choose_floors(["obscene"], np.full((50, 1), 9.0), ~rows, rows) == {}
