"""Who enters the finals, and what Optuna may tune of each."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from aggrexp.blocks.base import KINDS, Block
from aggrexp.blocks.kinds import (
    CharacterBlock,
    EncoderBlock,
    FeatureBlock,
    FineTunedBlock,
    PreprocessingBlock,
    WordBlock,
)
from aggrexp.config import Settings
from aggrexp.encoders.fetching import general_detector
from aggrexp.models.classifiers import Space
from aggrexp.models.recipe import Member, Params, Recipe
from aggrexp.search.candidate import FAVOURITE, Candidate, finished
from aggrexp.search.choice import choose_preprocessing, choose_subset

STUDY = "finals"
finalist = partial(Candidate.of, STUDY)

# The starting values here and below were near the best on three corpora, by cross-validation.
_TREES: Params = {"n_estimators": 300, "max_depth": 4, "learning_rate": 0.04}
NGRAMS = Member(
    blocks=(WordBlock(refined=True), CharacterBlock(refined=True)),
    classifier="logistic",
    params={"C": 2.0, "weight_words": 0.7},
)
_HIGHEST_FOR_SVC = 1000.0
"""The thesis's limit for C and gamma. The fast solver goes further, where SVC would take hours."""


def plan_finals(
    earlier: list[Candidate],
    settings: Settings,
    columns: Sequence[str],
    has_text: bool,
    encoders: Sequence[str],
) -> list[Candidate]:
    """The finalists that need fitting, the slowest first."""
    few = max(settings.finals.trials // 3, 1)
    subsets, preprocessings = finished(earlier, "subsets"), finished(earlier, "preprocessings")
    found, chosen_blocks = [], []
    if subsets:
        member = choose_subset(subsets).member
        space = _around(member.params, 3, _HIGHEST_FOR_SVC)
        member = member.with_params({k: min(v, _HIGHEST_FOR_SVC) for k, v in member.params.items()})
        # Beside the fusions it only feeds a stack, for which the study's parameters do.
        trials = 1 if has_text and settings.finals.fusion else few
        found.append(
            finalist(member, "final", space=space, max_trials=trials, essential=True, stacked=True)
        )
        chosen_blocks.append(member.blocks[0].changed(refined=True))
    if preprocessings:
        cheap = choose_preprocessing(preprocessings)
        # The best may need every comment parsed, and alone it comes nowhere near a fusion.
        best = [] if settings.finals.fusion else [preprocessings[0]]
        for each in dict.fromkeys([cheap, *best]):
            found.append(finalist(each.member, "final", essential=True, stacked=each is cheap))
        if name := cheap.params.get("preprocessing"):
            lowercase = settings.preprocessings.lowercase
            chosen_blocks.append(PreprocessingBlock(name=name, lowercase=lowercase, refined=True))
    if has_text:
        plain = _logistic([WordBlock(), CharacterBlock()], C=2.0)
        plan = {"space": _around(plain.params, 8), "max_trials": few, "essential": True}
        found.append(finalist(plain, "baseline", name="n-gram baseline · logistic", **plan))
    elif not subsets:
        whole = _logistic([FeatureBlock(features=tuple(columns), refined=True)], C=10.0)
        found.append(finalist(whole, "final", essential=True))
    if not settings.finals.fusion:
        return found
    vectors = [EncoderBlock(name=name, refined=True) for name in encoders]
    fusions: list[Candidate] = []
    if settings.finals.fine_tune and encoders:
        fusions.append(finalist(_fine_tuned(encoders, settings), stacked=True))
    if has_text:
        fusions += _of_text([*chosen_blocks, *vectors], settings.finals.trials, few)
    fusions += [finalist(on_vectors(name), stacked=True) for name in encoders]
    fusions += [finalist(_logistic([block], C=3.0)) for block in vectors]
    if columns:
        features = FeatureBlock(features=tuple(columns))
        trees = Member(blocks=(features,), classifier="xgboost", params=_TREES)
        space = {"max_depth": (3, 6), "learning_rate": (0.02, 0.08)}
        fusions.append(
            finalist(trees, space=space, max_trials=1 if has_text else few, stacked=True)
        )
    return fusions + found


def for_few_labels(encoders: Sequence[str]) -> list[Candidate]:
    """The favourite, if there is a general detector: the encoders lead, and n-grams help."""
    if not general_detector(encoders):
        return []
    vectors = [EncoderBlock(name=name, refined=True) for name in encoders]
    weights: Params = {block.weight_name: 0.6 * block.start_weight for block in NGRAMS.blocks}
    weights |= {block.weight_name: 1.2 for block in vectors}
    member = _logistic([*NGRAMS.blocks, *vectors], C=0.5).with_params(weights)
    return [finalist(member, FAVOURITE)]


def joined_finalist(member: Member, **plan: Any) -> Candidate:
    """Left with one family of blocks, it needs its variant in its name to stand apart."""
    if len({block.family for block in member.blocks}) > 1:
        plan["name"] = member.name
    return finalist(member, "joined", **plan)


def without_fine_tuning(recipe: Recipe) -> Recipe:
    """For work that takes many fits: an encoder's vectors stand in for its fine-tuned network."""
    members = (
        on_vectors(member.blocks[0].name) if member.classifier == "top_layers" else member
        for member in recipe.members
    )
    return Recipe(members=tuple(members))


def _of_text(others: Sequence[Block], trials: int, few: int) -> Iterator[Candidate]:
    always = [kind(refined=True) for kind in KINDS.values() if kind.always_joined]  # type: ignore[call-arg]
    joined = _logistic([*always, *others], C=1.5)
    joined = joined.with_params({block.weight_name: block.start_weight for block in joined.blocks})
    yield joined_finalist(joined, space=_around(joined.params, 2.5), max_trials=trials)

    space = _around(NGRAMS.params, 3)
    yield finalist(NGRAMS, space=space, max_trials=few, essential=True, stacked=True)

    words = _logistic([WordBlock(refined=True)], C=4.0)
    yield finalist(words, space=_around(words.params, 5), max_trials=few)


def on_vectors(encoder: str) -> Member:
    block = EncoderBlock(name=encoder, refined=True)
    return Member(blocks=(block,), classifier="rbf_svm", params={"C": 0.7, "gamma": 0.5})


def _fine_tuned(encoders: Sequence[str], settings: Settings) -> Member:
    """The general detector, which has only to adjust; or else the first, which has all to learn."""
    general = general_detector(encoders)
    layers, epochs = (4, 1) if general else (6, 3)
    params: Params = {
        "layers": settings.neural.fine_tune_layers or layers,
        "epochs": settings.neural.fine_tune_epochs or epochs,
    }
    block = FineTunedBlock(name=general or encoders[0])
    return Member(blocks=(block,), classifier="top_layers", params=params)


def _logistic(blocks: Sequence[Block], C: float) -> Member:
    return Member(blocks=tuple(blocks), classifier="logistic", params={"C": C})


def _around(params: Params, factor: float, highest: float = float("inf")) -> Space:
    return {
        name: (min(value, highest) / factor, float(min(value * factor, highest)))
        for name, value in params.items()
    }
