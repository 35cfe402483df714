"""What every kind of block can do. The kinds themselves are in `kinds.py`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from numpy import ndarray
from pydantic import BaseModel, ConfigDict

if TYPE_CHECKING:
    from aggrexp.blocks.reader import Reader

Inputs = dict[str, Any]
"""What was read from some comments, by the `source` of the blocks that use it."""
Size = tuple[float, float, float]
"""Columns, distinct features and all features. Feature density is the second by the third."""
KINDS: dict[str, type[Block]] = {}


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)

    def changed(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class Block(Frozen):
    """One way to turn comments into a classifier's columns. Its fields are a stored format.

    Blocks with one `source` share their reading, so the methods that read, and that count what
    reading takes, get all of those as `sharing`.
    """

    kind: str
    name: str = ""
    """The ranking, the preprocessing or the encoder."""
    features: tuple[str, ...] = ()
    lowercase: bool = True
    refined: bool = False
    """Depart from the papers' scaling: logarithms of features, class contrast of terms."""

    start_weight: ClassVar[float] = 1.0
    """Where the search for its weight among joined blocks starts."""
    always_joined: ClassVar[bool] = False
    """Whether it enters the joined finalist without a study or a setting choosing it."""
    needs_joined_solver: ClassVar[bool] = False
    is_screened: ClassVar[bool] = False
    """Whether it costs so much that the finals use it only for the rows that are passed on."""
    in_background: ClassVar[bool] = False
    """Whether it reads outside the interpreter's lock, and so can overlap with the others."""

    @classmethod
    def __pydantic_init_subclass__(cls) -> None:  # type: ignore[override]
        if not cls.model_fields["kind"].is_required():
            KINDS[cls.model_fields["kind"].default] = cls

    @property
    def label(self) -> str:
        return self.name or self.kind

    @property
    def source(self) -> str:
        return self.kind

    @property
    def family(self) -> str:
        """Blocks of one family are left out together, to see what they add."""
        return self.source

    @property
    def weight_name(self) -> str:
        """The parameter that weighs this block where several are joined."""
        return f"weight_{self.kind}"

    @property
    def run_params(self) -> dict[str, str]:
        return {}

    def read(self, sharing: Sequence[Self], comments: list[str], reader: Reader) -> Any:
        raise NotImplementedError

    def raw(self, inputs: Inputs) -> Any:
        """This block's part of what was read. An array of row numbers can index it."""
        return inputs[self.source]

    def fit(self, raw: Any, labels: ndarray) -> Any:
        """Learn from the training rows. The result's `transform(raw)` gives the columns."""
        raise NotImplementedError

    def size(self, raw: Any) -> Size:
        raise NotImplementedError

    def serving_ms(self, sharing: Sequence[Self]) -> float:
        """A fixed estimate per comment. Measured times would make the winner vary between runs."""
        return 0.0

    def requirements(self) -> list[str]:
        """The packages that its reading imports."""
        return []

    def bundle(self, reader: Reader, folder: Path) -> None:
        """Copy the files that its reading needs into a model's folder."""


def by_source(blocks: Iterable[Block]) -> dict[str, list[Block]]:
    sources: dict[str, list[Block]] = {}
    for block in blocks:
        sources.setdefault(block.source, []).append(block)
    return sources
