"""Saves fitted parts as plain arrays, which any later version can read and which run no code."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

STORED_TYPES: dict[str, type[Stored]] = {}


@dataclass(frozen=True, eq=False)
class Stored:
    """The names of a subclass and of its fields are part of the model format."""

    requirements: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        STORED_TYPES[cls.__name__] = cls

    def save(self, folder: Path) -> None:
        np.savez(folder / "arrays.npz", **{f.name: getattr(self, f.name) for f in fields(self)})

    @classmethod
    def load(cls, folder: Path) -> Self:
        with np.load(folder / "arrays.npz", allow_pickle=False) as arrays:
            return cls(**{name: arrays[name][()] for name in arrays.files})
