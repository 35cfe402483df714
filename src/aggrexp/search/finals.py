"""The last study: each study's choice and their fusions, calibrated and with a threshold."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit
from sklearn.metrics import average_precision_score

from aggrexp.errors import AggrexpError
from aggrexp.models.recipe import Block, Member, Recipe
from aggrexp.search.crossval import Validator
from aggrexp.search.data import WHOLE, Data
from aggrexp.search.decision import cross_fitted, fit_decision
from aggrexp.search.finalists import JOINED, Entrant
from aggrexp.search.metrics import f1_score
from aggrexp.search.results import Event, Result, finished
from aggrexp.search.runner import Runner, Task

STUDY = "finals"


def study_finals(runner: Runner, data: Data, entrants: Sequence[Entrant]) -> Iterator[Event]:
    events: list[Event] = []
    for event in runner.events(STUDY, data, list(map(_task, entrants)), "Finals"):
        events.append(event)
        yield event
    if not data.settings.finals.fusion:
        return
    results = {result.name: result for result in finished(events)}
    pool = [results[e.name] for e in entrants if e.stacked and e.name in results]
    if joined := results.get(JOINED):
        tasks = list(map(_task, _ablations(joined.member)))
        yield from runner.events(STUDY, data, tasks, "Ablations")
    yield from _stacks(Validator(data), pool, joined)


def decide(runner: Runner, data: Data, recipe: Recipe) -> Result:
    """Any candidate with a calibration and a threshold, as if it had been a finalist."""
    entrants = [
        Entrant(str(at), member, essential=True) for at, member in enumerate(recipe.members)
    ]
    events = list(runner.events(STUDY, data, list(map(_task, entrants)), "Calibrating"))
    for event in events:
        if isinstance(event, Result) and event.error:
            raise AggrexpError(f"The candidate cannot be fitted: {event.error}")
    return assess(Validator(data), "", sorted(finished(events), key=lambda r: r.name))


def _task(entrant: Entrant) -> Task:
    return Task(_enter, (entrant,), [entrant.name], entrant.essential)


def assess(validator: Validator, name: str, parts: Sequence[Result]) -> Result:
    """One member calibrated, or several stacked, from their out-of-fold scores."""
    data, settings = validator.data, validator.data.settings.finals
    dev, scores = data.split.dev, np.column_stack([part.scores for part in parts])  # type: ignore[misc]
    decision = fit_decision(scores[dev], data.labels[dev], settings)
    used = [at for at, weight in enumerate(decision.weights) if weight]
    recipe = Recipe(
        members=tuple(parts[at].member for at in used),
        decision=decision.but(weights=tuple(decision.weights[at] for at in used)),
    )
    margins = cross_fitted(scores[:, used], data.labels, data.split.folds, settings)
    metrics = validator.metrics(margins) | validator.size(recipe.blocks)
    metrics["runtime_s"] = sum(parts[at].metrics["runtime_s"] for at in used)
    log_odds = scores @ decision.weights + decision.bias
    if data.settings.subsets.test_every_run:
        flagged = expit(log_odds[data.split.test]) >= decision.threshold
        metrics["test_f1"] = f1_score(data.labels[data.split.test], flagged)
    return Result(STUDY, name, recipe, metrics, log_odds=log_odds)


def _enter(data: Data, entrant: Entrant) -> list[Result]:
    validator, dev = Validator(data), data.split.dev

    def ranking_quality(scores: np.ndarray) -> float:
        # The threshold comes later, and F1 is too jagged to tune on with few trials.
        return average_precision_score(data.labels[dev], scores[dev])

    outcome = validator.tune(entrant.member, entrant.space, entrant.trials, ranking_quality)
    result = validator.result(STUDY, entrant.name, outcome)
    if result.error:
        return [result]
    if data.settings.subsets.test_every_run:
        held_out = data.split.test
        outcome.scores[held_out] = validator.score([outcome.member], [WHOLE])[0].scores[held_out]
    assessed = assess(validator, entrant.name, [replace(result, scores=outcome.scores)])
    return [replace(assessed, scores=outcome.scores, trials=result.trials)]


def _family(block: Block) -> str:
    if block.kind in ("words", "characters"):
        return "n-grams"
    return block.name if block.kind == "encoder" else "features" if block.features else "tokens"


def _omissions(blocks: Sequence[Block]) -> Iterator[set[str]]:
    """Each family of blocks in turn, and then both of those that need spaCy."""
    families = list(dict.fromkeys(map(_family, blocks)))
    if len(families) > 1:
        yield from ({family} for family in families)
    if len(families) > 3 and {"features", "tokens"} <= set(families):
        yield {"features", "tokens"}


def _without(omitted: set[str]) -> str:
    return "without " + " and ".join(sorted(omitted))


def _ablations(joined: Member) -> Iterator[Entrant]:
    for omitted in _omissions(joined.blocks):
        blocks = tuple(block for block in joined.blocks if _family(block) not in omitted)
        names = {"C", *(block.weight_name for block in blocks)}
        params = {name: value for name, value in joined.params.items() if name in names}
        name = f"joined {_without(omitted)} · logistic"
        yield Entrant(name, joined.but(blocks=blocks, params=params))


def _stacks(
    validator: Validator, pool: Sequence[Result], joined: Result | None
) -> Iterator[Result]:
    teams = {"all blocks": list(pool)}
    for omitted in _omissions([block for result in pool for block in result.recipe.blocks]):
        teams[_without(omitted)] = [r for r in pool if _family(r.member.blocks[0]) not in omitted]
    if joined:
        teams["all blocks and joined"] = [*pool, joined]
    for name, team in teams.items():
        if len(team) > 1:
            yield assess(validator, f"{name} · stack", team)
