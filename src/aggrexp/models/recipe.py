"""What a candidate is, in plain values: enough to fit it again from its run."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

Params = dict[str, int | float]
Balance = Literal["smote", "weights", "none"]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class Block(Frozen):
    """One way to turn comments into a classifier's columns."""

    kind: Literal["features", "preprocessing", "sequence", "words", "characters", "encoder", "text"]
    name: str = ""
    """The ranking, the preprocessing or the encoder."""
    features: tuple[str, ...] = ()
    lowercase: bool = True
    refined: bool = False
    """Depart from the papers' scaling: logarithms of features, class contrast of terms."""

    @property
    def label(self) -> str:
        if self.kind == "features":
            return f"{self.name or 'all'}-{len(self.features)}"
        return self.name or self.kind

    @property
    def weight_name(self) -> str:
        """The parameter that weighs this block where several are joined."""
        return f"weight_{self.name if self.kind == 'encoder' else self.kind}"


class Member(Frozen):
    """A classifier on one or more joined blocks."""

    blocks: tuple[Block, ...]
    classifier: str
    params: Params = {}
    balance: Balance = "weights"

    def with_params(self, params: Params) -> Self:
        return self.but(params=self.params | params)


class Decision(Frozen):
    """Turns the members' scores into log-odds, and a probability into a verdict."""

    weights: tuple[float, ...]
    bias: float
    threshold: float


class Recipe(Frozen):
    """Several members make a stack. Only the finals and `train` set the decision."""

    members: tuple[Member, ...]
    decision: Decision | None = None

    @property
    def blocks(self) -> tuple[Block, ...]:
        return tuple(dict.fromkeys(block for member in self.members for block in member.blocks))

    @property
    def classifier(self) -> str:
        return self.members[0].classifier if len(self.members) == 1 else "stack"

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for block in self.blocks for name in block.features))
