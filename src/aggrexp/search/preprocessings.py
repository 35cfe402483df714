"""The density paper's study, and a search that uses density to skip most of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from aggrexp.config import PreprocessingSettings
from aggrexp.features.density import Density, token_density
from aggrexp.features.preprocessing import PREPROCESSINGS, TAGS_ONLY, preprocess
from aggrexp.models.classifiers import CLASSIFIERS
from aggrexp.models.recipe import Block, Member
from aggrexp.search.crossval import Validator
from aggrexp.search.data import Data
from aggrexp.search.results import Event, Result, Skipped, finished, run_name
from aggrexp.search.runner import Runner, Task

STUDY = "preprocessings"
TUNED = " (tuned)"
BAND = (0.5, 2.0)
"""The paper's promising densities, relative to TOK's."""
_FAST = 1.0
_PROBES, _PROBED_IN_ALL, _SHORT_LIST = 12, 34, 3
_SHARE_OF_GRID = 0.35


def measure_densities(runner: Runner, data: Data) -> dict[str, Density]:
    """Over the whole corpus, as the paper defines it. No label is read."""
    names = data.settings.preprocessings.names or tuple(PREPROCESSINGS)
    groups = [names[start : start + 8] for start in range(0, len(names), 8)]
    tasks = [Task(_densities, (group,), group, essential=True) for group in groups]
    found = {k: v for _, some in runner.run("Densities", data, tasks) for k, v in some.items()}
    return {name: found[name] for name in names}


def study_preprocessings(
    runner: Runner, data: Data, densities: Mapping[str, Density]
) -> Iterator[Event]:
    settings = data.settings.preprocessings
    classifiers = sorted(settings.classifiers, key=lambda name: CLASSIFIERS[name].cost)
    on_text = [name for name in classifiers if CLASSIFIERS[name].reads == "text"]
    classifiers = [name for name in classifiers if name not in on_text]
    density = {name: found.density for name, found in densities.items()}
    events: list[Event] = []

    def run(label: str, tasks: Sequence[Task]) -> Iterator[Event]:
        for event in runner.events(STUDY, data, tasks, label):
            events.append(event)
            yield event

    def grid(label: str, names: Iterable[str], chosen: Sequence[str]) -> Iterator[Event]:
        # Fast classifiers share a task, and with it each fold's tf-idf and SMOTE.
        fast = [name for name in chosen if CLASSIFIERS[name].cost < _FAST]
        groups = [fast] * bool(fast) + [[name] for name in chosen if name not in fast]
        names = list(names)
        members = [tuple(_member(n, c, settings) for c in group) for group in groups for n in names]
        return run(label, [Task(_score, (some,), list(map(run_name, some))) for some in members])

    def best(count: int) -> list[str]:
        """The best so far. If the probes all failed, those nearest to TOK stand in."""
        names = [result.member.blocks[0].name for result in finished(events)]
        return list(dict.fromkeys(names or _by_promise(density)))[:count]

    if settings.search == "all" or not classifiers:
        yield from grid("Preprocessings", _by_promise(density), classifiers)
    else:
        probe, *others = classifiers
        fast = [name for name in others if CLASSIFIERS[name].cost < _FAST]
        budget = max(
            int(_SHARE_OF_GRID * len(density) * (1 + len(fast))), _PROBES * (1 + len(fast))
        )
        probed = _spread(density)
        yield from grid("Probing densities", probed, [probe])
        room = min(_PROBED_IN_ALL, budget - _PROBES // 2 * len(fast)) - len(probed)
        closer = [name for name in _nearest(density, best(3)) if name not in probed][:room]
        yield from grid("Closing in", closer, [probe])
        probed += closer
        yield from grid("Promising ones", best((budget - len(probed)) // max(len(fast), 1)), fast)
        yield from grid("Short list", best(_SHORT_LIST), others[len(fast) :])
        planned = {event.name for event in events}
        for name in density:
            reason = _reason(name, name in probed, probe)
            candidates = (run_name(_member(name, other, settings)) for other in classifiers)
            yield from (Skipped(STUDY, each, reason) for each in candidates if each not in planned)

    tunable = [r for r in finished(events) if CLASSIFIERS[r.member.classifier].space]
    leaders = tunable[: settings.tuned]
    yield from run("Tuning", [Task(_tune, (r.member,), [r.name + TUNED]) for r in leaders])
    yield from grid("Fine-tuning", [""], on_text)


def _member(preprocessing: str, classifier: str, settings: PreprocessingSettings) -> Member:
    entry = CLASSIFIERS[classifier]
    block = Block(kind=entry.reads, name=preprocessing, lowercase=settings.lowercase)
    return Member(
        blocks=(block,), classifier=classifier, params=entry.defaults, balance=settings.balance
    )


def _by_promise(density: Mapping[str, float]) -> list[str]:
    return _nearest(density, ["TOK"] if "TOK" in density else list(density)[:1], tags_only=True)


def _spread(density: Mapping[str, float]) -> list[str]:
    """Probes at even steps through the order of densities; TOK and those nearest it go first."""
    ranked = sorted(set(density) - set(TAGS_ONLY) or density, key=lambda n: (density[n], n))
    steps = np.linspace(0, len(ranked) - 1, _PROBES - 1).round().astype(int)
    probes = {"TOK", *(ranked[step] for step in steps)}
    return [name for name in _by_promise(density) if name in probes]


def _nearest(density: Mapping[str, float], to: Sequence[str], tags_only: bool = False) -> list[str]:
    """Preprocessings by how close their density is to that of any in `to`."""
    level = {name: np.log(value + 1e-9) for name, value in density.items()}
    names = [name for name in density if tags_only or name not in TAGS_ONLY]
    return sorted(names, key=lambda n: min((abs(level[n] - level[t]) for t in to), default=0))


def _reason(name: str, probed: bool, probe: str) -> str:
    if probed:
        return f"not among the best with {probe}"
    return "tags alone say too little" if name in TAGS_ONLY else "far from the best densities"


def _densities(data: Data, names: Sequence[str]) -> dict[str, Density]:
    assert data.inputs.parses is not None
    parses, lowercase = data.inputs.parses, data.settings.preprocessings.lowercase
    return {name: token_density(preprocess(parses, name, lowercase)) for name in names}


def _score(data: Data, members: Sequence[Member]) -> list[Result]:
    validator = Validator(data, thin=True)
    return [validator.result(STUDY, run_name(o.member), o) for o in validator.score(members)]


def _tune(data: Data, member: Member) -> list[Result]:
    validator, entry = Validator(data, thin=True), CLASSIFIERS[member.classifier]
    trials = data.settings.preprocessings.trials
    trials = trials if entry.cost < _FAST else min(trials, 3)
    outcome = validator.tune(member, entry.space, trials, lambda s: validator.metrics(s)["f1"])
    return [validator.result(STUDY, run_name(member) + TUNED, outcome)]
