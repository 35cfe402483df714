"""The learning curve: how the winner scores with fewer labels, and so what more would bring."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.metrics import average_precision_score

from aggrexp.models.recipe import Member, Recipe
from aggrexp.search.candidate import Candidate
from aggrexp.search.crossval import Validator
from aggrexp.search.data import Data
from aggrexp.search.decision import fit_decision
from aggrexp.search.finalists import without_fine_tuning
from aggrexp.search.metrics import f1_score, rarer_class_size, roc_auc
from aggrexp.search.runner import Runner, Task

SHARES = (0.125, 0.25, 0.5, 1.0)
"""Of a fold's training labels. The first three cost less than one fit."""
_RARE_ROWS_TO_SCORE = 300
_FEWEST_OF_A_CLASS = 8
_FEWEST_POINTS = 3
_NOTICEABLE = 0.01  # in F1


@dataclass(frozen=True)
class LearningCurve:
    points: list[dict[str, float]]
    """`labels`, `f1`, `roc_auc` and `average_precision`, from the fewest labels to the most."""
    gain: float | None
    """The F1 that twice the labels would probably add. None where the points cannot tell."""
    sentence: str


def learning_curve(
    runner: Runner, data: Data, recipe: Recipe, finalists: Sequence[Candidate]
) -> LearningCurve | None:
    """Fit the recipe on nested shares of some folds. None if the time budget ran out first.

    Its members are among the `finalists`, whose scores stand for the fits on all of the labels.
    """
    recipe = without_fine_tuning(recipe)
    folds = _folds_to_use(data, recipe)
    shares = [share for share in SHARES if all(_is_enough(data, f, share) for f in folds)]
    if len(shares) < _FEWEST_POINTS:
        return LearningCurve([], None, _sentence(None))
    found: dict[tuple[Any, ...], np.ndarray] = {}
    if (known := _known_scores(recipe, finalists)) is not None:
        found = {(fold, 1.0): known[data.rows(fold)[1]] for fold in folds}
    tasks = [
        Task(_scores_with, (fold, share, recipe.members), essential=False)
        for share in reversed(shares)
        for fold in folds
        if (fold, share) not in found
    ]
    found |= {task.arguments[:2]: of for task, of in runner.run("Learning curve", data, tasks)}
    if any(scores is None for scores in found.values()):
        return None

    rows = np.concatenate([data.rows(fold)[1] for fold in folds])
    points = []
    for share in shares:
        scores = np.vstack([found[fold, share] for fold in folds])
        if not any(np.isnan(found[fold, share]).all() for fold in folds):
            count = round(np.mean([len(_share_of(data, fold, share)) for fold in folds]))
            points.append({"labels": count} | _measured(scores, rows, data))
    gain = gain_from_doubling(points) if len(points) >= _FEWEST_POINTS else None
    return LearningCurve(points, gain, _sentence(gain))


def gain_from_doubling(points: list[dict[str, float]]) -> float:
    """Errors tend to fall as a power of the labels: 1 - F1 = a * labels ** slope."""
    counts = [point["labels"] for point in points]
    errors = [max(1 - point["f1"], 0.001) for point in points]  # A perfect score has no logarithm.
    slope, _ = np.polyfit(np.log(counts), np.log(errors), 1)
    return float(errors[-1] * (1 - 2 ** min(slope, 0)))


def _sentence(gain: float | None) -> str:
    if gain is None:
        return (
            "There are too few labels to draw a learning curve. With so few, more would probably "
            "help. `aggrexp review --pool FILE` picks the comments to label."
        )
    if gain < _NOTICEABLE:
        return (
            f"Twice the labels would probably add less than {_NOTICEABLE} to the F1, as the "
            "learning curve is nearly flat. `aggrexp review` lists the labels that may be wrong."
        )
    return (
        f"Twice the labels would probably add about {gain:.2f} to the F1, by the learning curve. "
        "`aggrexp review --pool FILE` picks the comments to label."
    )


def _known_scores(recipe: Recipe, finalists: Sequence[Candidate]) -> np.ndarray | None:
    """A column for each member. None if one has no scores, as a stand-in that failed would not."""
    alone = [each for each in finalists if len(each.recipe.members) == 1]
    columns = [
        next((each.scores for each in alone if each.member == member), None)
        for member in recipe.members
    ]
    known = [column for column in columns if column is not None]
    return np.column_stack(known) if len(known) == len(columns) else None


def _folds_to_use(data: Data, recipe: Recipe) -> Sequence[int]:
    if any(block.kind == "text" for block in recipe.blocks):
        return [0]  # Such a member fine-tunes a network in every fit.
    return data.first_folds(_RARE_ROWS_TO_SCORE)


def _share_of(data: Data, fold: int, share: float) -> np.ndarray:
    """That share of each class of the fold's labelled rows. It holds every smaller share."""
    rows = np.random.default_rng([data.settings.seed, fold]).permutation(data.labelled_rows(fold))
    classes = rows[data.labels[rows]], rows[~data.labels[rows]]
    return np.sort(np.concatenate([of[: round(share * len(of))] for of in classes]))


def _is_enough(data: Data, fold: int, share: float) -> bool:
    labels = data.labels[_share_of(data, fold, share)]
    return rarer_class_size(labels) >= _FEWEST_OF_A_CLASS


def _scores_with(data: Data, fold: int, share: float, members: tuple[Member, ...]) -> np.ndarray:
    """A column for each member, with its scores of the fold's validation rows."""
    score_rows = Validator(data).scorer_for(fold, data.with_teaching(_share_of(data, fold, share)))
    try:
        return np.column_stack([score_rows(member) for member in members])
    except ValueError, FloatingPointError:  # Some classifiers cannot do with so few rows.
        return np.full((len(data.rows(fold)[1]), len(members)), np.nan)


def _measured(scores: np.ndarray, rows: np.ndarray, data: Data) -> dict[str, float]:
    """Each point has the stack and the threshold that suit it, for the best F1."""
    labels, screened = data.labels[rows], data.screened_at(rows)
    decision = fit_decision(scores, labels, data.settings.finals.without_target(), screened)
    log_odds = decision.log_odds(scores, screened)
    return {
        "f1": f1_score(labels, expit(log_odds) >= decision.threshold),
        "roc_auc": roc_auc(labels, log_odds),
        "average_precision": float(average_precision_score(labels, log_odds)),
    }
