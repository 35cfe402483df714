"""From a recipe to the detector that is served. Every choice on the way is made out of fold."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from aggrexp.batching import batches
from aggrexp.encoders.catalogue import short_name
from aggrexp.encoders.fetching import encoder_labels
from aggrexp.models.band import EVERYTHING, Band
from aggrexp.models.detector import BATCH_CHARACTERS, Detector, OutOfFold
from aggrexp.models.member import FittedMember
from aggrexp.models.recipe import Member, Recipe
from aggrexp.models.safeguards import (
    GROUP_ATTACK,
    LONGEST_EXAMINED,
    PLAIN_THREAT,
    Safeguards,
    Scored,
)
from aggrexp.models.scorers import BoostedScorer
from aggrexp.search.cascade import allows_a_band, choose_band, choose_floors, choose_handicap
from aggrexp.search.choice import serving_cost
from aggrexp.search.crossval import FoldFitter, Validator
from aggrexp.search.data import WHOLE, Data
from aggrexp.search.decision import best_cut, cut_for_f1, fit_decision
from aggrexp.search.finalists import NGRAMS
from aggrexp.search.pretrained import fit_taught_heads
from aggrexp.search.rankings import rank_features
from aggrexp.search.runner import Task
from aggrexp.search.screening import fit_alarms, screened
from aggrexp.search.workspace import Workspace
from aggrexp.text.language import ENGLISH


def finish(
    work: Workspace, recipe: Recipe, encoders: Sequence[str], data: Data | None = None
) -> Detector:
    """The recipe fitted on the development rows. `data` is the finals', where that is at hand."""
    is_costly = serving_cost(recipe) > serving_cost(Recipe(members=(NGRAMS,)))
    members = [*recipe.members, NGRAMS] if work.reader and is_costly else list(recipe.members)
    data = data or _read(work, members)
    fitted, scores = _fit_folds(work, data, members)

    dev, count, settings = data.split.dev, len(recipe.members), data.settings.finals
    # The safeguards are set around the threshold for F1. A target moves the threshold at the end.
    for_f1 = settings.model_copy(update={"precision": None, "recall": None})
    labels = data.labels[dev]
    decision = fit_decision(scores[dev, :count], labels, for_f1, data.screened_at(dev))
    log_odds = decision.log_odds(scores[dev, :count], data.screened_at(dev))
    recipe, used = Recipe.decided(recipe.members, decision), np.flatnonzero(decision.weights)
    safeguards = None
    if work.reader:
        safeguards = _safeguards(work, recipe, encoders, scores[dev, count:], log_odds)
    typical = data.features.iloc[dev][list(recipe.features)].median() if recipe.features else {}
    keys, units = work.corpus.keys[dev], data.split.units[dev]
    trained_on = np.union1d(keys, work.corpus.picked.keys)
    detectors = {
        fold: Detector(
            recipe,
            members=[parts[at] for at in used],
            reader=work.reader,
            typical=dict(typical),
            trained_on=trained_on,
            safeguards=safeguards,
            screen=parts[count] if parts[count:] else None,
            languages=work.languages,
        )
        for fold, parts in fitted.items()
    }
    detector, examined = detectors[WHOLE], np.ones(len(dev), bool)
    if safeguards:
        scored = list(_scored_out_of_fold(work, detectors))
        safeguards = _with_floors(safeguards, scored, labels)
        if (quieter := _without_idle_alarms(safeguards)) != safeguards:
            safeguards = quieter
            detectors[WHOLE] = replace(detector, safeguards=quieter)
            scored = list(_scored_out_of_fold(work, detectors))
        log_odds = np.concatenate([some.worst(some.floored(safeguards)) for some in scored])
        examined = np.concatenate([some.worst(some.examined) for some in scored])
    has_target = settings.precision or settings.recall
    cut = safeguards.floor_level if safeguards and not has_target else None
    threshold = expit(best_cut(log_odds, labels, settings) if cut is None else cut)
    return replace(
        detector,
        recipe=recipe.changed(decision=detector.decision.changed(threshold=float(threshold))),
        reader=work.reader and replace(work.reader, cache=None),
        safeguards=safeguards,
        out_of_fold=OutOfFold(log_odds, labels, keys, units, examined),
    )


def held_out_log_odds(work: Workspace, detector: Detector) -> np.ndarray:
    """Scored as it is served, but read on the workers and through the cache."""
    return replace(detector, reader=work.reader).log_odds(work.corpus.at(work.data.split.test))


def _read(work: Workspace, members: Sequence[Member]) -> Data:
    blocks = [block for member in members for block in member.blocks]
    rankings = sorted({block.name for block in blocks if block.features and block.name})
    work = screened(work) if any(member.is_screened for member in members) else work.taught()
    return rank_features(work.runner, work.read(blocks), rankings)[0]


def _fit_folds(
    work: Workspace, data: Data, members: Sequence[Member]
) -> tuple[dict[int, list[FittedMember]], np.ndarray]:
    """The members as fitted for each fold and on all rows, and their out-of-fold scores."""
    folds = [WHOLE, *range(len(data.split.folds))]
    tasks = [Task(_fit_fold, (fold, tuple(members))) for fold in folds]
    fitted, scores = {}, np.full((len(data.labels), len(members)), np.nan)
    for task, (parts, of_fold) in work.runner.run("Fitting", data, tasks):
        fold = task.arguments[0]
        fitted[fold] = parts
        if fold != WHOLE:
            scores[data.rows(fold)[1]] = of_fold
    return fitted, scores


def _fit_fold(
    data: Data, fold: int, members: Sequence[Member]
) -> tuple[list[FittedMember], np.ndarray | None]:
    fitter = FoldFitter(Validator(data), fold, data.training_rows(fold))
    fitted = list(map(fitter.fit, members))
    if fold == WHOLE:
        return list(map(_for_serving, fitted)), None
    return fitted, np.column_stack(list(map(fitter.score, fitted)))


def _for_serving(fitted: FittedMember) -> FittedMember:
    if isinstance(fitted.scorer, BoostedScorer):
        return replace(fitted, scorer=fitted.scorer.as_arrays())
    return fitted


def _safeguards(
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


def _scored_out_of_fold(work: Workspace, detectors: dict[int, Detector]) -> Iterator[Scored]:
    """The development rows, a batch at a time, each by the detector of its own fold."""
    split, first = work.data.split, 0
    fold_of = np.empty(len(work.corpus), int)
    for fold, (_, valid) in enumerate(split.folds):
        fold_of[valid] = fold
    for batch in batches((work.comments[row] for row in split.dev), BATCH_CHARACTERS):
        folds = fold_of[split.dev[first : first + len(batch)]]
        first += len(batch)

        def by_fold(owners: np.ndarray, folds: np.ndarray = folds) -> list:
            present = np.unique(folds[owners]).tolist()
            return [(detectors[fold], np.flatnonzero(folds[owners] == fold)) for fold in present]

        yield detectors[WHOLE].scored(batch, by_fold)


def _with_floors(safeguards: Safeguards, scored: list[Scored], labels: np.ndarray) -> Safeguards:
    log_odds = np.concatenate([some.worst(some.log_odds) for some in scored])
    heads = np.vstack([some.worst(some.heads) for some in scored])
    level = cut_for_f1(log_odds, labels)
    floors = choose_floors(safeguards.heads, heads, log_odds >= level, labels)
    return safeguards.changed(floors=floors, floor_level=level)


def _without_idle_alarms(safeguards: Safeguards) -> Safeguards:
    """An alarm is not worth its time once the labels have overruled the floor that it serves."""
    if not safeguards.general:
        return safeguards
    promises = not {"threat", PLAIN_THREAT}.isdisjoint(safeguards.floors)
    return safeguards.changed(
        alarms=replace(safeguards.alarms, promises=promises),
        guards_groups=GROUP_ATTACK in safeguards.floors or GROUP_ATTACK not in safeguards.heads,
    )
