"""From a recipe to the detector that is served. Every choice on the way is made out of fold."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from aggrexp.batching import batches
from aggrexp.models.detector import BATCH_CHARACTERS, Detector, OutOfFold
from aggrexp.models.recipe import Member, Recipe
from aggrexp.models.safeguards import (
    Scored,
)
from aggrexp.search.choice import serving_cost
from aggrexp.search.data import WHOLE, Data
from aggrexp.search.decision import best_cut, fit_decision
from aggrexp.search.finalists import NGRAMS
from aggrexp.search.folds import fit_folds
from aggrexp.search.guarding import choose_safeguards, with_floors, without_idle_alarms
from aggrexp.search.rankings import rank_features
from aggrexp.search.screening import screened
from aggrexp.search.workspace import Workspace


def finish(
    work: Workspace, recipe: Recipe, encoders: Sequence[str], data: Data | None = None
) -> Detector:
    """The recipe fitted on the development rows. `data` is the finals', where that is at hand."""
    is_costly = serving_cost(recipe) > serving_cost(Recipe(members=(NGRAMS,)))
    members = [*recipe.members, NGRAMS] if work.reader and is_costly else list(recipe.members)
    data = data or _read(work, members)
    fitted, scores = fit_folds(work.runner, data, members)

    dev, count, settings = data.split.dev, len(recipe.members), data.settings.finals
    # The safeguards are set around the threshold for F1. A target moves the threshold at the end.
    labels, settled = data.labels[dev], data.screened_at(dev)
    decision = fit_decision(scores[dev, :count], labels, settings.without_target(), settled)
    log_odds = decision.log_odds(scores[dev, :count], settled)
    recipe, used = Recipe.decided(recipe.members, decision), np.flatnonzero(decision.weights)
    safeguards = None
    if work.reader:
        safeguards = choose_safeguards(work, recipe, encoders, scores[dev, count:], log_odds)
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
        safeguards = with_floors(safeguards, scored, labels)
        if (quieter := without_idle_alarms(safeguards)) != safeguards:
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
