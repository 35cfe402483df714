"""Chooses a recipe's safeguards, from its out-of-fold scores."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import logit

from aggrexp.config import FinalSettings
from aggrexp.encoders.catalogue import encoder_named, short_name
from aggrexp.encoders.fetching import encoder_labels, general_detector
from aggrexp.models.band import EVERYTHING, Band
from aggrexp.models.recipe import Member, Recipe
from aggrexp.models.safeguards import GROUP_ATTACK, PLAIN_THREAT, Safeguards, Scored, SecondScreen
from aggrexp.search.cascade import (
    allows_a_band,
    choose_band,
    choose_floors,
    choose_handicap,
    of_another_task,
)
from aggrexp.search.choice import serving_cost
from aggrexp.search.decision import best_cut, cut_for_f1, fit_decision
from aggrexp.search.finalists import NGRAMS, on_vectors
from aggrexp.search.screening import fit_alarms
from aggrexp.search.taught_heads import Teacher
from aggrexp.search.workspace import Workspace
from aggrexp.text.language import ENGLISH
from aggrexp.text.passages import LONGEST_EXAMINED

_SMALL_SHARE = 0.25
"""An encoder that costs more of the general detector's time would save none as a screen."""
_FIRST_SCREENS_SHARE = 0.4
"""Of the F1 that two screens may lose together. What the first passes on is cheap to read."""


def screens_for(work: Workspace, recipe: Recipe, encoders: Sequence[str]) -> list[Member]:
    """None for a recipe as cheap as n-grams. Otherwise those, and perhaps a small encoder."""
    if not work.reader or serving_cost(recipe) <= serving_cost(Recipe(members=(NGRAMS,))):
        return []
    settings, labels = work.data.settings.finals, work.data.labels[work.data.split.dev]
    encoders = _affordable(encoders, recipe, settings)
    general = general_detector(encoders)
    if not (general and allows_a_band(labels, settings)):
        return [NGRAMS]
    most_ms = _SMALL_SHARE * encoder_named(general).serving_ms
    small = [name for name in encoders if encoder_named(name).serving_ms <= most_ms]
    return [NGRAMS, *map(on_vectors, small[:1])]


def choose_safeguards(
    work: Workspace,
    recipe: Recipe,
    encoders: Sequence[str],
    screen_scores: np.ndarray,
    log_odds: np.ndarray,
) -> Safeguards:
    """All but the floors. `screen_scores` has a column for each of `screens_for`."""
    assert work.reader and recipe.decision
    settings, labels = work.data.settings.finals, work.data.labels[work.data.split.dev]
    cut, promised = float(logit(recipe.decision.threshold)), best_cut(log_odds, labels, settings)
    thresholds = min(cut, promised), max(cut, promised)
    safeguards = Safeguards(band=Band(thresholds=thresholds))
    if screen_scores.size:
        safeguards = _with_screens(work, screen_scores, log_odds, cut, thresholds)
    safeguards = safeguards.changed(handicap=choose_handicap(log_odds, promised, labels))

    if general := general_detector(_affordable(encoders, recipe, settings)):
        safeguards = safeguards.changed(general=general, heads=encoder_labels(general))
        if work.reader.language == ENGLISH and settings.teaching:
            taught = Teacher(work, general).from_sentences()
            safeguards = safeguards.changed(heads=(*safeguards.heads, *taught), taught=taught)
    if work.reader.language == ENGLISH and (general or screen_scores.size):
        safeguards = safeguards.changed(alarms=fit_alarms(work))
    return safeguards


def _affordable(encoders: Sequence[str], recipe: Recipe, settings: FinalSettings) -> list[str]:
    """Under a cap on the latency, the safeguards may add no network to the recipe's."""
    held = {block.label for block in recipe.blocks}
    return [name for name in encoders if not settings.max_latency_ms or short_name(name) in held]


def _with_screens(
    work: Workspace,
    scores: np.ndarray,
    log_odds: np.ndarray,
    cut: float,
    thresholds: tuple[float, float],
) -> Safeguards:
    """Each screen calibrated, and with its band."""
    dev, settings = work.data.split.dev, work.data.settings.finals
    labels, has_second = work.data.labels[dev], scores.shape[1] > 1
    lengths = np.minimum([len(work.comments[row]) for row in dev], LONGEST_EXAMINED)

    def band_for(screened: np.ndarray, examined: np.ndarray, share: float) -> Band:
        if not allows_a_band(labels, settings):
            return EVERYTHING
        band = choose_band(screened, examined, cut, lengths, share * settings.cascade_loss)
        return band if band == EVERYTHING else band.changed(thresholds=thresholds)

    calibrated = fit_decision(scores[:, :1], labels, settings)
    first = calibrated.log_odds(scores[:, :1])
    band = band_for(first, log_odds, _FIRST_SCREENS_SHARE if has_second else 1)
    second = None
    if has_second:
        both = np.column_stack([first, scores[:, 1]])
        decision = fit_decision(both, labels, settings, first)
        low, high = band.limits(lengths)
        is_inside = (low < first) & (first < high)
        screened = np.where(is_inside, decision.log_odds(both, first), first)
        examined = np.where(is_inside, log_odds, first)
        second = SecondScreen(
            decision=decision, band=band_for(screened, examined, 1 - _FIRST_SCREENS_SHARE)
        )
    slope, bias = calibrated.weights[0], calibrated.bias
    return Safeguards(band=band, second=second, screen_slope=slope, screen_bias=bias)


def with_floors(
    work: Workspace, safeguards: Safeguards, scored: Scored
) -> tuple[Safeguards, Scored]:
    """From the development rows' scores, which it returns as the heads give them afterwards."""
    labels, log_odds = work.data.labels[work.data.split.dev], scored.worst(scored.log_odds)
    level = cut_for_f1(log_odds, labels)
    flagged = log_odds >= level
    # Asked before the heads see the corpus, or they would learn to look away from all of it.
    heads = scored.worst(scored.heads_for_floors())
    foreign = of_another_task(safeguards.heads, heads, flagged, labels)
    if safeguards.general and safeguards.taught:
        safeguards, scored = Teacher(work, safeguards.general).shown_the_corpus(safeguards, scored)
        heads = scored.worst(scored.heads_for_floors())
    floors = choose_floors(safeguards.heads, heads, flagged, labels)
    floors = {head: cut for head, cut in floors.items() if head not in foreign}
    return safeguards.changed(floors=floors, floor_level=level), scored


def without_idle_alarms(safeguards: Safeguards, floors: Collection[str]) -> Safeguards:
    """An alarm is not worth its time once the labels have overruled the floor that it serves."""
    if not safeguards.general:
        return safeguards
    promises = not {"threat", PLAIN_THREAT}.isdisjoint(floors)
    return safeguards.changed(
        alarms=replace(safeguards.alarms, promises=promises),
        guards_groups=GROUP_ATTACK in floors or GROUP_ATTACK not in safeguards.heads,
    )
