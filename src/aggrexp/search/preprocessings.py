"""The density paper's study, and a search that uses density to skip most of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from aggrexp.blocks.base import Block
from aggrexp.blocks.kinds import PreprocessingBlock, block_from
from aggrexp.config import PreprocessingSettings
from aggrexp.features.density import Density, token_density
from aggrexp.features.preprocessing import PREPROCESSINGS, TAGS_ONLY
from aggrexp.models.classifiers import CLASSIFIERS
from aggrexp.models.recipe import Member
from aggrexp.search.candidate import Candidate, finished
from aggrexp.search.crossval import Validator
from aggrexp.search.data import Data
from aggrexp.search.runner import Runner, Task

STUDY = "preprocessings"
BAND = (0.5, 2.0)
"""The paper's promising densities, relative to TOK's."""
_FAST = 1.0
"""A classifier with a lower `cost` is fast."""
# The guided search's sizes. They were set on the grids of three corpora, and tested on others.
_RUNS_PER_CLASSIFIER = 12
"""On average over the fast ones. The one that probes gets what the others leave."""
_PROBES, _CENTRES, _PROMISING, _SHORT_LIST = 6, 3, 7, 2
_NO_PREPROCESSING = ""


def measure_densities(runner: Runner, data: Data) -> dict[str, Density]:
    """Over the whole corpus, as the paper defines it. No label is read."""
    names = data.settings.preprocessings.names or tuple(PREPROCESSINGS)
    groups = [names[start : start + 8] for start in range(0, len(names), 8)]
    tasks = [Task(_densities, (group,), len(group)) for group in groups]
    found = {k: v for _, some in runner.run("Densities", data, tasks) for k, v in some.items()}
    return {name: found[name] for name in names}


def study_preprocessings(
    runner: Runner, data: Data, densities: Mapping[str, Density]
) -> Iterator[Candidate]:
    settings = data.settings.preprocessings
    by_cost = sorted(settings.classifiers, key=lambda name: CLASSIFIERS[name].cost)
    on_text = [name for name in by_cost if CLASSIFIERS[name].reads == "text"]
    on_tokens = [name for name in by_cost if name not in on_text]
    search = _Search(runner, data, {name: found.density for name, found in densities.items()})
    if settings.search == "all" or not on_tokens:
        yield from search.grid("Preprocessings", _by_promise(search.density), on_tokens)
    else:
        yield from search.guided(on_tokens)
    best = [each.member for each in finished(search.done)]
    tunable = [member for member in best if CLASSIFIERS[member.classifier].space]
    plans = [[_tuning(member, settings)] for member in tunable[: settings.tuned]]
    yield from runner.score("Tuning", data, _tune, plans)
    yield from search.grid("Fine-tuning", [_NO_PREPROCESSING], on_text)


class _Search:
    """Runs parts of the grid, and remembers the results."""

    def __init__(self, runner: Runner, data: Data, density: Mapping[str, float]) -> None:
        self._runner, self._data, self._settings = runner, data, data.settings.preprocessings
        self.density = density
        self.done: list[Candidate] = []

    def grid(
        self, label: str, names: Sequence[str], classifiers: Sequence[str]
    ) -> Iterator[Candidate]:
        # Fast classifiers share a task, and with it each fold's tf-idf and SMOTE.
        fast = _fast(classifiers)
        teams = [fast, *([name] for name in classifiers if name not in fast)]
        groups = [
            [_plan(name, classifier, self._settings) for classifier in team]
            for team in filter(None, teams)
            for name in names
        ]
        for candidate in self._runner.score(label, self._data, _score, groups):
            self.done.append(candidate)
            yield candidate

    def guided(self, classifiers: Sequence[str]) -> Iterator[Candidate]:
        """The fast classifier that does best on TOK finds the preprocessings for the others."""
        fast = _fast(classifiers) or classifiers[:1]
        first, *spread = _spread(self.density)
        yield from self.grid("Classifiers", [first], fast)
        probe = next((result.member.classifier for result in finished(self.done)), fast[0])
        others = [name for name in fast if name != probe]
        yield from self.grid("Probing densities", spread, [probe])

        probed = [first, *spread]
        runs_left = _RUNS_PER_CLASSIFIER * len(fast) - len(self.done) - _PROMISING * len(others)
        nearest = _nearest(self.density, self._best()[:_CENTRES])
        closer = [name for name in nearest if name not in probed and name not in TAGS_ONLY]
        yield from self.grid("Closing in", closer[:runs_left], [probe])
        probed += closer[:runs_left]

        promising = [name for name in self._best() if name != first][:_PROMISING]
        yield from self.grid("Promising ones", promising, others)
        yield from self.grid("Short list", self._best()[:_SHORT_LIST], classifiers[len(fast) :])

        tried = {candidate.name for candidate in self.done}
        for name in self.density:
            reason = _reason(name, name in probed, probe)
            planned = (_plan(name, classifier, self._settings) for classifier in classifiers)
            yield from (replace(each, skipped=reason) for each in planned if each.name not in tried)

    def _best(self) -> list[str]:
        """The preprocessings that ran, best first. If all failed, those near TOK stand in."""
        names = [result.member.blocks[0].name for result in finished(self.done)]
        return list(dict.fromkeys(names or _by_promise(self.density)))


def _fast(classifiers: Sequence[str]) -> list[str]:
    return [name for name in classifiers if CLASSIFIERS[name].cost < _FAST]


def _plan(preprocessing: str, classifier: str, settings: PreprocessingSettings) -> Candidate:
    entry = CLASSIFIERS[classifier]
    block = block_from(
        {"kind": entry.reads, "name": preprocessing, "lowercase": settings.lowercase}
    )
    member = Member(
        blocks=(block,), classifier=classifier, params=entry.defaults, balance=settings.balance
    )
    return Candidate.of(STUDY, member)


def _tuning(member: Member, settings: PreprocessingSettings) -> Candidate:
    entry = CLASSIFIERS[member.classifier]
    trials = settings.trials if entry.cost < _FAST else min(settings.trials, 3)
    return Candidate.of(STUDY, member, "tuned", space=entry.space, max_trials=trials)


def _by_promise(density: Mapping[str, float]) -> list[str]:
    return _nearest(density, ["TOK"] if "TOK" in density else list(density)[:1])


def _spread(density: Mapping[str, float]) -> list[str]:
    """Probes at even steps through the order of densities; TOK and those nearest it go first."""
    ranked = sorted(set(density) - set(TAGS_ONLY) or density, key=lambda n: (density[n], n))
    steps = np.linspace(0, len(ranked) - 1, _PROBES).round().astype(int)
    probes = {"TOK", *(ranked[step] for step in steps)}
    return [name for name in _by_promise(density) if name in probes]


def _nearest(density: Mapping[str, float], to: Sequence[str]) -> list[str]:
    """Preprocessings by how close their density is to that of any in `to`."""
    level = {name: np.log(value + 1e-9) for name, value in density.items()}
    return sorted(density, key=lambda n: min((abs(level[n] - level[t]) for t in to), default=0))


def _reason(name: str, probed: bool, probe: str) -> str:
    if probed:
        return f"not among the best with {probe}"
    return "tags alone say too little" if name in TAGS_ONLY else "far from the best densities"


def _densities(data: Data, names: Sequence[str]) -> dict[str, Density]:
    lowercase = data.settings.preprocessings.lowercase
    blocks = (PreprocessingBlock(name=name, lowercase=lowercase) for name in names)
    return {block.name: token_density(block.tokens(data.inputs)) for block in blocks}


def _score(data: Data, *planned: Candidate) -> list[Candidate]:
    validator = Validator(data, thin=True)
    return [validator.measured(scored) for scored in validator.score(planned)]


def _tune(data: Data, planned: Candidate) -> list[Candidate]:
    validator = Validator(data, thin=True)
    return [validator.measured(validator.tune(planned, lambda s: validator.metrics(s)["f1"]))]


def study_blocks(settings: PreprocessingSettings) -> list[Block]:
    """All that the study reads."""
    kinds = {"preprocessing", *(CLASSIFIERS[name].reads for name in settings.classifiers)}
    names = settings.names or PREPROCESSINGS
    return [block_from({"kind": kind, "name": name}) for kind in sorted(kinds) for name in names]
