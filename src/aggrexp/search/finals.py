"""The last study: each study's choice and their fusions, calibrated and with a threshold."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit
from sklearn.metrics import average_precision_score

from aggrexp.blocks.base import Block
from aggrexp.models.classifiers import CLASSIFIERS
from aggrexp.models.recipe import Member, Recipe
from aggrexp.search.candidate import Candidate
from aggrexp.search.crossval import Validator
from aggrexp.search.data import WHOLE, Data
from aggrexp.search.decision import cross_fitted, fit_decision
from aggrexp.search.finalists import STUDY, joined_finalist
from aggrexp.search.metrics import f1_score
from aggrexp.search.runner import Runner, Task

_NEED_SPACY = {"features", "tokens"}
_RARE_ROWS_TO_TUNE = 1500
"""On this many rows of the rarer class, noise hardly changes which trial is the best."""


def study_finals(runner: Runner, data: Data, planned: Sequence[Candidate]) -> Iterator[Candidate]:
    _fit_halves(runner, data, planned)
    scored = {}
    for candidate in runner.score("Finals", data, _score, ([each] for each in planned)):
        scored[candidate.name] = candidate
        yield candidate
    if not data.settings.finals.fusion:
        return
    # In the order of the plan, as the order in which they finished depends on timing.
    done = [scored[each.name] for each in planned if scored[each.name].scores is not None]
    joined = next((each for each in done if each.variant == "joined"), None)
    if joined:
        yield from runner.score("Ablations", data, _score, ([c] for c in _ablations(joined.member)))
    yield from _stacks(Validator(data), [each for each in done if each.stacked], joined)


def assess(validator: Validator, parts: Sequence[Candidate]) -> Candidate:
    """One candidate calibrated, or several stacked, from their out-of-fold scores."""
    data, settings = validator.data, validator.data.settings.finals
    dev, scores = data.split.dev, np.column_stack([part.scores for part in parts])  # type: ignore[misc]
    decision = fit_decision(scores[dev], data.labels[dev], settings, data.screened_at(dev))
    recipe = Recipe.decided([part.member for part in parts], decision)
    used = np.flatnonzero(decision.weights).tolist()
    margins = cross_fitted(scores[:, used], data)
    metrics = validator.metrics(margins) | validator.size(recipe.blocks)
    metrics["runtime_s"] = sum(parts[at].metrics["runtime_s"] for at in used)
    if data.settings.subsets.test_every_run:
        flagged = expit(decision.log_odds(scores[data.split.test])) >= decision.threshold
        metrics["test_f1"] = f1_score(data.labels[data.split.test], flagged)
    planned = parts[0] if len(parts) == 1 else Candidate(STUDY, "", recipe)
    return replace(planned, recipe=recipe, metrics=metrics)


def _fit_halves(runner: Runner, data: Data, planned: Sequence[Candidate]) -> None:
    """Fine-tune on both halves at once. The finalist then finds those fits in the cache."""
    slow = [each for each in planned if CLASSIFIERS[each.member.classifier].on_halves]
    tasks = [Task(_score_fold, (each, fold), essential=False) for each in slow for fold in (0, 1)]
    if tasks:
        list(runner.run("Fine-tuning", data, tasks))


def _score_fold(data: Data, planned: Candidate, fold: int) -> list[Candidate]:
    return Validator(data).score([planned], [fold])


def _score(data: Data, planned: Candidate) -> list[Candidate]:
    validator, folds = Validator(data), data.first_folds(_RARE_ROWS_TO_TUNE)
    rows = data.read_by(planned.member, np.concatenate([data.rows(fold)[1] for fold in folds]))

    def ranking_quality(scores: np.ndarray) -> float:
        # The threshold comes later, and F1 is too jagged to tune on with few trials.
        return average_precision_score(data.labels[rows], scores[rows])

    tuned = validator.tune(planned, ranking_quality, folds)
    if data.settings.subsets.test_every_run:
        (tuned,) = validator.score([tuned], [WHOLE])
    if tuned.error:
        return [replace(tuned, scores=None)]
    return [assess(validator, [tuned])]


def _omissions(blocks: Sequence[Block]) -> Iterator[list[str]]:
    """Each family of blocks in turn, and then both of those that need spaCy."""
    families = list(dict.fromkeys(block.family for block in blocks))
    if len(families) > 1:
        yield from ([family] for family in families)
    if len(families) > 3 and set(families) >= _NEED_SPACY:
        yield sorted(_NEED_SPACY)


def _ablations(joined: Member) -> Iterator[Candidate]:
    for omitted in _omissions(joined.blocks):
        blocks = tuple(block for block in joined.blocks if block.family not in omitted)
        names = {"C", *(block.weight_name for block in blocks)}
        params = {name: value for name, value in joined.params.items() if name in names}
        member = joined.changed(blocks=blocks, params=params)
        yield joined_finalist(member, without=" and ".join(omitted))


def _stacks(
    validator: Validator, pool: Sequence[Candidate], joined: Candidate | None
) -> Iterator[Candidate]:
    teams = [("", list(pool))]
    for omitted in _omissions([block for part in pool for block in part.recipe.blocks]):
        team = [part for part in pool if part.member.blocks[0].family not in omitted]
        teams.append((" and ".join(omitted), team))
    if joined:
        teams.append(("", [*pool, joined]))

    repeats = Counter(part.member.holds for part in pool)

    def label(member: Member) -> str:
        if joined and member == joined.member:
            return "joined"
        return member.holds if repeats[member.holds] == 1 else f"{member.holds} {member.classifier}"

    stacks: dict[str, Candidate] = {}
    for without, team in teams:
        if len(team) > 1:
            stack = assess(validator, team)
            name = f"{' + '.join(map(label, stack.recipe.members))} · stack"
            # Teams that end with the same members are one candidate, and one alone is no stack.
            if len(stack.recipe.members) > 1:
                stacks.setdefault(name, replace(stack, name=name, without=without))
    yield from stacks.values()
