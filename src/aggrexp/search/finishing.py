"""From a recipe to the detector that is served. Every choice on the way is made out of fold."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from aggrexp.batching import batches
from aggrexp.models.detector import BATCH_CHARACTERS, Detector, OutOfFold
from aggrexp.models.recipe import Member, Recipe
from aggrexp.models.safeguards import Safeguards, Scored
from aggrexp.search.data import WHOLE, Data
from aggrexp.search.decision import best_cut, fit_decision
from aggrexp.search.folds import fit_folds
from aggrexp.search.guarding import (
    choose_safeguards,
    screens_for,
    with_floors,
    without_idle_alarms,
)
from aggrexp.search.rankings import rank_features
from aggrexp.search.screening import screened
from aggrexp.search.workspace import Workspace


def finish(
    work: Workspace, recipe: Recipe, encoders: Sequence[str], data: Data | None = None
) -> Detector:
    """The recipe fitted on the development rows. `data` is the finals', where that is at hand."""
    members = [*recipe.members, *screens_for(work, recipe, encoders)]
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
            second_screen=parts[count + 1] if safeguards and safeguards.second else None,
            languages=work.languages,
        )
        for fold, parts in fitted.items()
    }
    detector, examined = detectors[WHOLE], np.ones(len(dev), bool)
    if safeguards:
        safeguards, scored = _completed(work, detectors, safeguards)
        log_odds, examined = scored.worst(scored.floored(safeguards)), scored.worst(scored.examined)
    has_target = settings.precision or settings.recall
    if safeguards and not has_target:
        cut = safeguards.floor_level
    else:
        cut = best_cut(log_odds, labels, settings)
    return replace(
        detector,
        recipe=recipe.changed(decision=detector.decision.changed(threshold=float(expit(cut)))),
        reader=work.reader and replace(work.reader, cache=None),
        safeguards=safeguards and safeguards.changed(flags_from=float(cut)),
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


def _completed(
    work: Workspace, detectors: dict[int, Detector], draft: Safeguards
) -> tuple[Safeguards, Scored]:
    """The safeguards with their floors, and the development rows as they are served with them."""
    safeguards, scored = with_floors(work, draft, _scored_out_of_fold(work, detectors, draft))
    floors = safeguards.floors
    if (quieter := without_idle_alarms(draft, floors)) != draft:
        safeguards, scored = with_floors(
            work, quieter, _scored_out_of_fold(work, detectors, quieter)
        )
    # Without its alarm a head finds less to be overruled by, which must not bring its floor back.
    return safeguards.changed(floors=floors), scored


def _scored_out_of_fold(
    work: Workspace, detectors: dict[int, Detector], safeguards: Safeguards
) -> Scored:
    """The development rows, a batch at a time, each by the detector of its own fold."""
    split, whole = work.data.split, replace(detectors[WHOLE], safeguards=safeguards)
    scored, remaining = [], split.dev_folds
    for batch in batches((work.comments[row] for row in split.dev), BATCH_CHARACTERS):
        folds, remaining = np.split(remaining, [len(batch)])

        def by_fold(owners: np.ndarray, folds: np.ndarray = folds) -> list:
            present = np.unique(folds[owners]).tolist()
            return [(detectors[fold], np.flatnonzero(folds[owners] == fold)) for fold in present]

        scored.append(whole.scored(batch, by_fold))
    return Scored.joined(scored)
