"""What a candidate is, in plain values: enough to fit it again from its run."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field

from aggrexp.blocks.base import Block, Frozen
from aggrexp.blocks.kinds import block_from, feature_names

Params = dict[str, int | float]
Balance = Literal["smote", "weights", "none"]


class Member(Frozen):
    """A classifier on one or more joined blocks."""

    blocks: tuple[Annotated[Block, BeforeValidator(block_from)], ...]
    classifier: str
    params: Params = Field(default_factory=dict)
    balance: Balance = "weights"

    @property
    def holds(self) -> str:
        """Its blocks by name, such as `n-grams + minilm`."""
        labels = [block.label for block in self.blocks]
        if {"words", "characters"} <= set(labels):
            labels = ["n-grams" if label in ("words", "characters") else label for label in labels]
        return " + ".join(dict.fromkeys(labels))

    @property
    def is_screened(self) -> bool:
        return any(block.is_screened for block in self.blocks)

    @property
    def name(self) -> str:
        return f"{self.holds} · {self.classifier}"

    def with_params(self, params: Params) -> Self:
        return self.changed(params=self.params | params)


class Decision(Frozen):
    """Turns the members' scores into log-odds, and a probability into a verdict."""

    weights: tuple[float, ...]
    bias: float
    threshold: float

    def log_odds(self, scores: np.ndarray, screened: np.ndarray | float = np.nan) -> np.ndarray:
        """From a column for each member. A row that lacks a score keeps its `screened` one."""
        log_odds = scores @ self.weights + self.bias
        return np.where(np.isnan(log_odds), screened, log_odds)


class Recipe(Frozen):
    """Several members make a stack. Only the finals and `train` set the decision."""

    members: tuple[Member, ...]
    decision: Decision | None = None

    @classmethod
    def decided(cls, members: Sequence[Member], decision: Decision) -> Self:
        """Without the members that have no weight."""
        weighted = [pair for pair in zip(members, decision.weights, strict=True) if pair[1]]
        used, weights = zip(*weighted, strict=True)
        return cls(members=used, decision=decision.changed(weights=weights))

    @property
    def blocks(self) -> tuple[Block, ...]:
        return tuple(dict.fromkeys(block for member in self.members for block in member.blocks))

    @property
    def classifier(self) -> str:
        return self.members[0].classifier if len(self.members) == 1 else "stack"

    @property
    def features(self) -> tuple[str, ...]:
        return feature_names(self.blocks)
