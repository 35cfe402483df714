"""Who enters the finals, and what Optuna may tune of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from aggrexp.config import Settings
from aggrexp.models.classifiers import Space
from aggrexp.models.recipe import Block, Member, Params
from aggrexp.search.choice import choose_preprocessing, choose_subset
from aggrexp.search.results import Event, Result, finished, run_name

BASELINE = "n-gram baseline · logistic"
JOINED = "joined · logistic"
FINAL = " (final)"

_WORDS, _CHARACTERS = Block(kind="words", refined=True), Block(kind="characters", refined=True)
_WEIGHTS = {"words": 0.6, "characters": 1.0, "features": 0.5, "preprocessing": 0.3, "encoder": 0.6}
_TREES: Params = {"n_estimators": 300, "max_depth": 4, "learning_rate": 0.04}


@dataclass(frozen=True)
class Entrant:
    name: str
    member: Member
    space: Space = field(default_factory=dict)
    trials: int = 1
    essential: bool = False
    stacked: bool = False
    """Whether its scores feed the stacks."""


def entrants(
    events: list[Event],
    settings: Settings,
    columns: Sequence[str],
    has_text: bool,
    encoders: Sequence[str],
) -> list[Entrant]:
    """The finalists that need fitting, the slowest first."""
    few = max(settings.finals.trials // 3, 1)
    subsets, preprocessings = finished(events, "subsets"), finished(events, "preprocessings")
    found, blocks = [], []
    if subsets:
        member = choose_subset(subsets).member
        space = _around(member.params, 3, highest=1000)
        start = member.with_params({name: min(v, 1000.0) for name, v in member.params.items()})
        found.append(Entrant(run_name(member) + FINAL, start, space, few, True, stacked=True))
        blocks.append(member.blocks[0].but(refined=True))
    if preprocessings:
        thrifty = choose_preprocessing(preprocessings)
        found += [
            _refit(r, stacked=r is thrifty) for r in dict.fromkeys([thrifty, preprocessings[0]])
        ]
        if thrifty.member.blocks[0].kind != "text":
            blocks.append(thrifty.member.blocks[0].but(kind="preprocessing", refined=True))
    if has_text:
        plain = _logistic([Block(kind="words"), Block(kind="characters")], 2.0)
        found.append(Entrant(BASELINE, plain, _around(plain.params, 8), few, essential=True))
    elif not subsets:
        whole = _logistic([Block(kind="features", features=tuple(columns), refined=True)], 10.0)
        found.append(Entrant(run_name(whole) + FINAL, whole, essential=True))
    if settings.finals.fusion:
        found[:0] = _fusions(blocks, columns, has_text, encoders, settings.finals.trials, few)
    return found


def _fusions(
    blocks: list[Block],
    columns: Sequence[str],
    has_text: bool,
    encoders: Sequence[str],
    trials: int,
    few: int,
) -> Iterator[Entrant]:
    vectors = [Block(kind="encoder", name=name) for name in encoders]
    if has_text:
        joined = _logistic([_WORDS, _CHARACTERS, *blocks, *vectors], 1.5)
        joined = joined.with_params({b.weight_name: _WEIGHTS[b.kind] for b in joined.blocks})
        yield Entrant(JOINED, joined, _around(joined.params, 2.5), trials)
        ngrams = _logistic([_WORDS, _CHARACTERS], 2.0).with_params({"weight_words": 0.7})
        space = _around(ngrams.params, 3)
        yield Entrant("n-grams · logistic", ngrams, space, few, essential=True, stacked=True)
        words = _logistic([_WORDS], 4.0)
        yield Entrant("words · logistic", words, _around(words.params, 5), few)
    for block in vectors:
        svm = Member(blocks=(block,), classifier="rbf_svm", params={"C": 0.7, "gamma": 0.5})
        yield Entrant(run_name(svm), svm, stacked=True)
    if columns:
        block = Block(kind="features", features=tuple(columns))
        trees = Member(blocks=(block,), classifier="xgboost", params=_TREES)
        space = {"max_depth": (3, 6), "learning_rate": (0.02, 0.08)}
        yield Entrant(run_name(trees), trees, space, 1 if has_text else few, stacked=True)


def _refit(result: Result, stacked: bool) -> Entrant:
    return Entrant(run_name(result.member) + FINAL, result.member, essential=True, stacked=stacked)


def _logistic(blocks: Sequence[Block], C: float) -> Member:
    return Member(blocks=tuple(blocks), classifier="logistic", params={"C": C})


def _around(params: Params, factor: float, highest: float = float("inf")) -> Space:
    return {
        name: (min(value, highest) / factor, float(min(value * factor, highest)))
        for name, value in params.items()
    }
