"""Which candidate each study puts forward, and which finalist wins. All by cross-validation."""

from collections.abc import Sequence

from aggrexp.config import FinalSettings
from aggrexp.features.preprocessing import components_for
from aggrexp.features.table import needs_tagger
from aggrexp.models.inputs import Needs
from aggrexp.models.recipe import Recipe
from aggrexp.search.results import Result

TIE = 0.003
_TARGET_SLACK = 0.05
_WORTH_PARSING = 0.03
_ENCODER_MS = {"minilm": 5.0, "toxic-bert": 80.0}
_CLASSIFIER_MS = {"rbf_svm": 0.05, "knn": 1.0, "random_forest": 0.2, "transformer": 100.0}


def choose_subset(results: Sequence[Result]) -> Result:
    """The thesis's rule: of each classifier's ten best the smallest, and the best of those."""
    picks = []
    for classifier in dict.fromkeys(result.recipe.classifier for result in results):
        top = [result for result in results if result.recipe.classifier == classifier][:10]
        picks.append(min(top, key=lambda result: result.metrics["n_features"]))
    return max(picks, key=lambda result: result.f1)


def within_noise(results: Sequence[Result], folds: int) -> list[Result]:
    """Those within one standard error of the first, which is the best."""
    error = results[0].metrics["f1_std"] / (folds - 1) ** 0.5
    return [result for result in results if result.f1 >= results[0].f1 - error]


def choose_preprocessing(results: Sequence[Result]) -> Result:
    """For the fusions. The parser doubles their cost, and n-grams catch most of its gain."""
    return _cheapest([result for result in results if result.f1 >= results[0].f1 - _WORTH_PARSING])


def _cheapest(results: Sequence[Result]) -> Result:
    """Of equally cheap ones, the first."""
    return min(results, key=lambda result: serving_cost(result.recipe))


def choose_winner(finalists: Sequence[Result]) -> Result:
    return _cheapest([result for result in finalists if result.f1 >= finalists[0].f1 - TIE])


def shortfall(result: Result, settings: FinalSettings) -> str | None:
    """What it misses of a promised precision or recall, beyond the folds' noise."""
    for rate in ("precision", "recall"):
        if (target := getattr(settings, rate)) and result.metrics[rate] < target - _TARGET_SLACK:
            return f"a {rate} of {result.metrics[rate]:.3f} in cross-validation, not {target:g}"
    return None


def serving_cost(recipe: Recipe) -> float:
    """Rough milliseconds per comment. Measured times would make the winner vary from run to run."""
    needs = Needs.of(recipe.blocks)
    cost = 0.08 * len(needs.ngrams) + sum(_ENCODER_MS.get(name, 50) for name in needs.encoders)
    if needs.features:
        cost += 0.2 + 0.002 * len(needs.features) + 2 * needs_tagger(needs.features)
    if needs.preprocessings:
        cost += 0.3 + 1.5 * len(components_for(needs.preprocessings))
    return cost + sum(_CLASSIFIER_MS.get(member.classifier, 0.01) for member in recipe.members)
