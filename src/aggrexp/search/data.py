"""All that a worker needs to score candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
import pandas as pd

from aggrexp.blocks.base import Block, Inputs
from aggrexp.config import Settings
from aggrexp.corpus.split import Split
from aggrexp.models.recipe import Member
from aggrexp.search.metrics import rarer_class_size

Ranking = tuple[str, ...]
WHOLE = -1
"""In place of a fold's number: the whole development set."""
_ROWS_PER_REPEAT, _MOST_REPEATS = 1500, 3


@dataclass(frozen=True, eq=False)
class Data:
    inputs: Inputs
    labels: np.ndarray
    split: Split
    settings: Settings
    rankings: Mapping[str, Sequence[Ranking]] = field(default_factory=dict)
    """Each ranking as found in each fold's training rows, and last in the development set."""
    teaching: int = 0
    """How many rows come last: sentences that train a model, and never score one."""
    picked: int = 0
    """How many rows follow the corpus's: comments picked for labelling, which also only train."""
    passed_on: np.ndarray | None = None
    """In the finals, whether each row goes on to the encoders."""
    screened: np.ndarray | None = None
    """Where some do not, the log-odds that the screen gave each development row, out of fold."""

    @property
    def corpus_size(self) -> int:
        return len(self.labels) - self.picked - self.teaching

    @property
    def features(self) -> pd.DataFrame:
        return self.inputs["features"]

    def rows(self, fold: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows to fit and the rows to score."""
        return (self.split.dev, self.split.test) if fold == WHOLE else self.split.folds[fold]

    def training_rows(self, fold: int) -> np.ndarray:
        return self.with_teaching(self.labelled_rows(fold))

    def labelled_rows(self, fold: int) -> np.ndarray:
        """The corpus's rows to fit, and the picked comments that give away none of its others."""
        rows = self.rows(fold)[0]
        return np.r_[rows, self.corpus_size + self.split.picked[fold]] if self.picked else rows

    def with_teaching(self, rows: np.ndarray) -> np.ndarray:
        """These rows and the teaching sentences; several times over in a large corpus."""
        repeats = np.clip(round(len(self.split.dev) / _ROWS_PER_REPEAT), 1, _MOST_REPEATS)
        sentences = np.arange(len(self.labels) - self.teaching, len(self.labels))
        return np.r_[rows, np.tile(sentences, repeats)]

    def read_by(self, member: Member, rows: np.ndarray) -> np.ndarray:
        """Those of these rows that the member can be fitted on, or can score."""
        if self.passed_on is None or not member.is_screened:
            return rows
        return rows[self.passed_on[rows]]

    def screened_at(self, rows: np.ndarray) -> np.ndarray:
        return np.full(len(rows), np.nan) if self.screened is None else self.screened[rows]

    def half_rows(self, fold: int) -> np.ndarray | None:
        """The training rows that all even folds share, or all odd ones: one fit serves them all."""
        if fold == WHOLE:
            return None
        alike = map(self.training_rows, range(fold % 2, len(self.split.folds), 2))
        return reduce(lambda rows, others: rows[np.isin(rows, others)], alike)

    def first_folds(self, rare_rows: int) -> range:
        """As few as score this many rows of the rarer class, which sets a score's noise; or all."""
        sizes = [rarer_class_size(self.labels[valid]) for _, valid in self.split.folds]
        return range(len(sizes))[: np.searchsorted(np.cumsum(sizes), rare_rows) + 1]

    def thinned(self, rows: np.ndarray) -> np.ndarray:
        """At most `max_rows` of the rows, with the classes in the same proportion."""
        share = self.settings.max_rows / len(rows)
        if share >= 1:
            return rows
        shuffled = np.random.default_rng(self.settings.seed).permutation(rows)
        classes = shuffled[self.labels[shuffled]], shuffled[~self.labels[shuffled]]
        return np.sort(np.concatenate([of[: max(int(share * len(of)), 10)] for of in classes]))

    def in_fold(self, member: Member, fold: int) -> Member:
        """The member with each subset as that fold's own ranking gives it."""

        def ranked(block: Block) -> Block:
            if not (block.features and block.name):
                return block
            return block.changed(features=self.rankings[block.name][fold][: len(block.features)])

        return member.changed(blocks=tuple(map(ranked, member.blocks)))
