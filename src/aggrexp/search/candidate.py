"""A candidate, from its plan to its scores. It knows nothing of MLflow."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from aggrexp.models.classifiers import Space
from aggrexp.models.recipe import Member, Recipe
from aggrexp.search.metrics import Metrics

Trial = dict[str, float]
"""Tuned parameters, and the `score` that they reached."""
Variant = Literal["", "tuned", "final", "baseline", "joined", "few labels"]
FAVOURITE: Variant = "few labels"
"""The finalist that needs no tuning, for labels too few to choose by."""
OUT_OF_TIME = "the time budget ran out"


@dataclass(frozen=True, eq=False)
class Candidate:
    """A study plans it, and gets it back with `metrics`, an `error` or a reason it was skipped."""

    study: str
    name: str
    """For people. Code reads the other fields."""
    recipe: Recipe
    variant: Variant = ""
    without: str = ""
    """The families of blocks that were left out of a fusion, to see what they add."""
    space: Space = field(default_factory=dict)
    """What Optuna may tune, in at most `max_trials`."""
    max_trials: int = 1
    essential: bool = False
    """Whether it runs even when the time is up."""
    stacked: bool = False
    """Whether its scores feed the stacks."""

    metrics: Metrics = field(default_factory=dict)
    trials: tuple[Trial, ...] = ()
    scores: np.ndarray | None = None
    """Out-of-fold scores by corpus row. Only finalists keep them."""
    error: str | None = None
    skipped: str | None = None

    @classmethod
    def of(cls, study: str, member: Member, variant: Variant = "", **plan: Any) -> Self:
        name = f"{member.name} ({variant})" if variant else member.name
        return cls(study, plan.pop("name", name), Recipe(members=(member,)), variant, **plan)

    def with_member(self, member: Member) -> Self:
        return replace(self, recipe=Recipe(members=(member,)))

    def failed(self, error: Exception) -> Self:
        return replace(self, error=f"{type(error).__name__}: {error}"[:1000])

    @property
    def f1(self) -> float:
        return self.metrics["f1"]

    @property
    def member(self) -> Member:
        return self.recipe.members[0]

    @property
    def params(self) -> dict[str, str]:
        """The run's parameters."""
        blocks = self.recipe.blocks
        params = {
            "study": self.study,
            "classifier": self.recipe.classifier,
            "blocks": "+".join(dict.fromkeys(block.label for block in blocks)),
            "features": ",".join(self.recipe.features),
            "variant": self.variant,
            "without": self.without,
        }
        for block in reversed(blocks):  # Of two blocks of one kind, the first names the run.
            params |= block.run_params
        if self.recipe.features:
            params.setdefault("ranking", "all")
        if len(self.recipe.members) == 1:
            params |= {name: f"{value:.4g}" for name, value in self.member.params.items()}
        if self.recipe.decision:
            params["threshold"] = f"{self.recipe.decision.threshold:.4g}"
        return {name: value for name, value in params.items() if value}


def finished(candidates: Iterable[Candidate], study: str | None = None) -> list[Candidate]:
    """Those with scores, best first, in an order that does not depend on timing."""
    scored = (each for each in candidates if not (each.error or each.skipped))
    chosen = (each for each in scored if study in (None, each.study))
    return sorted(chosen, key=lambda each: (-each.f1, each.name))
