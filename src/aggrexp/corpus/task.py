"""What a model was asked to detect, and how to tell its corpus again."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from aggrexp.config import Settings
from aggrexp.corpus.corpus import Corpus
from aggrexp.tables.cells import keyword

TARGETS = {"precision", "recall", "max_latency_ms"}
"""The settings under `finals` that a model promises to keep."""


@dataclass(frozen=True)
class DetectionTask:
    """A corpus, its label column and what counts as aggressive. It holds no comment."""

    corpus: str
    label: str
    positive: str
    flags: dict[str, Any] = field(default_factory=dict)
    """Those that the corpus was read with."""
    targets: dict[str, float] = field(default_factory=dict)
    calm: list[str] = field(default_factory=list)
    """The values that were calm in the corpus."""

    @classmethod
    def of(cls, corpus: Corpus, settings: Settings) -> Self:
        targets = settings.finals.model_dump(include=TARGETS, exclude_none=True)
        return cls(
            corpus.name, corpus.label, corpus.positive, corpus.flags, targets, [*corpus.calm]
        )

    def __str__(self) -> str:
        return f"column {self.label!r} of {self.corpus}, where aggressive is {self.positive}"

    def has_label(self, label: str) -> bool:
        """`a+b` is the same label as `B+A`."""
        return label_parts(label) == label_parts(self.label)


def label_parts(label: str) -> set[str]:
    return {keyword(part) for part in label.split("+")}


def holds_most_of(corpus: Corpus, keys: np.ndarray) -> bool:
    """Whether most of these comments are in the corpus, which makes it the same corpus."""
    return bool(np.isin(keys, corpus.keys).mean() > 0.5)


def label_agreement(corpus: Corpus, keys: np.ndarray, aggressive_keys: np.ndarray) -> float:
    """The share of a class that earlier labels and the corpus's have in common, at its least.

    Plain agreement would not do: any two rare labels agree on nearly every row.
    """
    shared = keys[np.isin(keys, corpus.keys)]
    before, now = np.isin(shared, aggressive_keys), np.isin(shared, corpus.keys[corpus.labels])
    classes = (before, ~before, now, ~now)
    return min(float((before == now)[rows].mean()) for rows in classes if rows.any())
