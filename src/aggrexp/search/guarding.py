"""Chooses a recipe's safeguards, from its out-of-fold scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import logit

from aggrexp.encoders.catalogue import short_name
from aggrexp.encoders.fetching import encoder_labels
from aggrexp.models.band import EVERYTHING, Band
from aggrexp.models.recipe import Recipe
from aggrexp.models.safeguards import (
    GROUP_ATTACK,
    LONGEST_EXAMINED,
    PLAIN_THREAT,
    Safeguards,
    Scored,
)
from aggrexp.search.cascade import allows_a_band, choose_band, choose_floors, choose_handicap
from aggrexp.search.decision import best_cut, cut_for_f1, fit_decision
from aggrexp.search.pretrained import fit_taught_heads
from aggrexp.search.screening import fit_alarms
from aggrexp.search.workspace import Workspace
from aggrexp.text.language import ENGLISH


def choose_safeguards(
    work: Workspace,
    recipe: Recipe,
    encoders: Sequence[str],
    screen_scores: np.ndarray,
    log_odds: np.ndarray,
) -> Safeguards:
    """All but the floors. `screen_scores` has a column if there is a screen, and otherwise none."""
    assert work.reader and recipe.decision
    dev, settings = work.data.split.dev, work.data.settings
    labels, comments = work.data.labels[dev], [work.comments[row] for row in dev]
    cut = float(logit(recipe.decision.threshold))
    promised = best_cut(log_odds, labels, settings.finals)
    safeguards = Safeguards(band=Band(thresholds=(cut, cut)))
    if screen_scores.size:
        calibrated, band = fit_decision(screen_scores, labels, settings.finals), EVERYTHING
        if allows_a_band(labels, settings.finals):
            lengths = np.minimum(list(map(len, comments)), LONGEST_EXAMINED)
            loss = settings.finals.cascade_loss
            band = choose_band(calibrated.log_odds(screen_scores), log_odds, cut, lengths, loss)
        if band != EVERYTHING:
            band = band.changed(thresholds=(min(cut, promised), max(cut, promised)))
        slope, bias = calibrated.weights[0], calibrated.bias
        safeguards = Safeguards(band=band, screen_slope=slope, screen_bias=bias)
    safeguards = safeguards.changed(handicap=choose_handicap(log_odds, promised, labels))

    if settings.finals.max_latency_ms:  # Under a cap, the floors may add no network.
        held = {block.label for block in recipe.blocks}
        encoders = [name for name in encoders if short_name(name) in held]
    if general := next(filter(encoder_labels, encoders), None):
        safeguards = safeguards.changed(general=general, heads=encoder_labels(general))
        if work.reader.language == ENGLISH and settings.finals.teaching:
            taught = fit_taught_heads(work, general)
            safeguards = safeguards.changed(heads=(*safeguards.heads, *taught), taught=taught)
    if work.reader.language == ENGLISH and (general or screen_scores.size):
        safeguards = safeguards.changed(alarms=fit_alarms(work))
    return safeguards


def with_floors(safeguards: Safeguards, scored: list[Scored], labels: np.ndarray) -> Safeguards:
    log_odds = np.concatenate([some.worst(some.log_odds) for some in scored])
    heads = np.vstack([some.worst(some.heads) for some in scored])
    level = cut_for_f1(log_odds, labels)
    floors = choose_floors(safeguards.heads, heads, log_odds >= level, labels)
    return safeguards.changed(floors=floors, floor_level=level)


def without_idle_alarms(safeguards: Safeguards) -> Safeguards:
    """An alarm is not worth its time once the labels have overruled the floor that it serves."""
    if not safeguards.general:
        return safeguards
    promises = not {"threat", PLAIN_THREAT}.isdisjoint(safeguards.floors)
    return safeguards.changed(
        alarms=replace(safeguards.alarms, promises=promises),
        guards_groups=GROUP_ATTACK in safeguards.floors or GROUP_ATTACK not in safeguards.heads,
    )
