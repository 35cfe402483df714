"""What the studies yield: plain values that know nothing of MLflow."""

from dataclasses import dataclass, field

import numpy as np

from aggrexp.models.recipe import Member, Recipe
from aggrexp.search.metrics import Metrics

Trial = dict[str, float]
"""Tuned parameters, and the `score` that they reached."""


@dataclass(frozen=True, eq=False)
class Result:
    study: str
    name: str
    recipe: Recipe
    metrics: Metrics = field(default_factory=dict)
    trials: tuple[Trial, ...] = ()
    error: str | None = None
    scores: np.ndarray | None = None
    """A finalist's out-of-fold scores by corpus row."""
    log_odds: np.ndarray | None = None
    """The same, calibrated."""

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
        ranked = [block.name for block in blocks if block.features and block.name]
        params = {
            "study": self.study,
            "classifier": self.recipe.classifier,
            "blocks": "+".join(dict.fromkeys(block.label for block in blocks)),
            "ranking": ranked[0] if ranked else "all" if self.recipe.features else "",
            "features": ",".join(self.recipe.features),
            "preprocessing": next(
                (b.name for b in blocks if b.kind in ("preprocessing", "sequence")), ""
            ),
        }
        if len(self.recipe.members) == 1:
            params |= {name: f"{value:.4g}" for name, value in self.member.params.items()}
        if self.recipe.decision:
            params["threshold"] = f"{self.recipe.decision.threshold:.4g}"
        return {name: value for name, value in params.items() if value}


@dataclass(frozen=True)
class Skipped:
    study: str
    name: str
    reason: str


OUT_OF_TIME = "the time budget ran out"
Event = Result | Skipped


def run_name(member: Member) -> str:
    return f"{'+'.join(block.label for block in member.blocks)} · {member.classifier}"


def cause(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"[:1000]


def finished(events: list[Event], study: str | None = None) -> list[Result]:
    """The results with scores, best first, in an order that does not depend on timing."""
    results = (e for e in events if isinstance(e, Result) and not e.error)
    chosen = (result for result in results if study in (None, result.study))
    return sorted(chosen, key=lambda result: (-result.f1, result.name))
