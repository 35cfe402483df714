"""Which candidate each study puts forward, and which finalist wins. All by cross-validation."""

from collections.abc import Mapping, Sequence
from typing import Any

from aggrexp.blocks.base import by_source
from aggrexp.config import FinalSettings
from aggrexp.models.classifiers import CLASSIFIERS
from aggrexp.models.recipe import Recipe
from aggrexp.search.analysis import standard_error
from aggrexp.search.candidate import FAVOURITE, Candidate

TIE = 0.005
"""A smaller lead in F1 is noise on any corpus that we measured, so the cost decides."""
_MADE_UP_BY_THE_CASCADE = 1.25
"""A model that ranks better leaves fewer comments in doubt, which pays for this much more cost."""
_TIE_IN_AUC = 0.002
_LUCKY_LEAD = 0.08
"""The lead in ROC AUC that the best of a thousand candidates gains by luck on a hundred labels."""
_TARGET_SLACK = 0.05
"""How far the folds' noise may put a precision or a recall below its target."""
_WORTH_PARSING = 0.03
"""The lead in F1 from which a costlier preprocessing goes into the fusions."""


def choose_subset(results: Sequence[Candidate]) -> Candidate:
    """The thesis's rule: of each classifier's ten best the smallest, and the best of those."""
    picks = []
    for classifier in dict.fromkeys(result.recipe.classifier for result in results):
        top = [result for result in results if result.recipe.classifier == classifier][:10]
        picks.append(min(top, key=lambda result: result.metrics["n_features"]))
    return max(picks, key=lambda result: result.f1)


def within_noise(results: Sequence[Candidate], folds: int) -> list[Candidate]:
    """Those within one standard error of the first, which is the best."""
    error = standard_error(results[0].metrics, folds)
    return [result for result in results if result.f1 >= results[0].f1 - error]


def choose_preprocessing(results: Sequence[Candidate]) -> Candidate:
    """For the fusions. The parser doubles their cost, and n-grams catch most of its gain."""
    return _cheapest([result for result in results if result.f1 >= results[0].f1 - _WORTH_PARSING])


def _cheapest(results: Sequence[Candidate]) -> Candidate:
    """Of equally cheap ones, the first."""
    return min(results, key=lambda result: serving_cost(result.recipe))


def choose_winner(finalists: Sequence[Candidate], loss: float = TIE) -> Candidate:
    """A cheap one of the best by F1; or the favourite, if there is one and it is not far behind.

    `loss` is the F1 that the user would give up for speed.
    """
    least_auc = max(each.metrics["roc_auc"] for each in finalists) - _LUCKY_LEAD
    for each in finalists:
        if each.variant == FAVOURITE and each.metrics["roc_auc"] >= least_auc:
            return each
    least_f1 = finalists[0].f1 - min(TIE, loss)
    return _best_value([each for each in finalists if each.f1 >= least_f1])


def _best_value(tied: Sequence[Candidate]) -> Candidate:
    """The cheapest, unless one that costs little more has a clearly higher ROC AUC."""
    limit = _MADE_UP_BY_THE_CASCADE * serving_cost(_cheapest(tied).recipe)
    affordable = [each for each in tied if serving_cost(each.recipe) <= limit]
    least_auc = max(each.metrics["roc_auc"] for each in affordable) - _TIE_IN_AUC
    return _cheapest([each for each in affordable if each.metrics["roc_auc"] >= least_auc])


def shortfall(metrics: Mapping[str, Any], settings: FinalSettings) -> str | None:
    """What it misses of a promised precision or recall, beyond the folds' noise."""
    for rate in ("precision", "recall"):
        if (target := getattr(settings, rate)) and metrics[rate] < target - _TARGET_SLACK:
            return f"a {rate} of {metrics[rate]:.3f} in cross-validation, not {target:g}"
    return None


def serving_cost(recipe: Recipe) -> float:
    """Rough milliseconds per comment."""
    reading = sum(same[0].serving_ms(same) for same in by_source(recipe.blocks).values())
    return reading + sum(CLASSIFIERS[member.classifier].serving_ms for member in recipe.members)
