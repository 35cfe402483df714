"""The finished model: raw comments in, a verdict and a probability out."""

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from aggrexp.batching import batches
from aggrexp.blas import one_blas_thread
from aggrexp.blocks.base import Block, Inputs
from aggrexp.blocks.kinds import EncoderBlock
from aggrexp.blocks.reader import Reader
from aggrexp.blocks.stored import Stored
from aggrexp.corpus.task import DetectionTask
from aggrexp.errors import AggrexpError
from aggrexp.models.member import FittedMember
from aggrexp.models.policy import Policy
from aggrexp.models.recipe import Decision, Recipe
from aggrexp.models.safeguards import Safeguards, Scored, Stages, score_comments
from aggrexp.tables.cells import listed
from aggrexp.text.comments import as_comments, as_read

BATCH_CHARACTERS = 400_000
"""About 2,000 comments: enough to keep every core busy, in a few hundred MB."""
_PART_CHARACTERS = 50_000
"""The screen uses only one core, so one such part is screened while another is examined."""


@dataclass(frozen=True, eq=False)
class OutOfFold(Stored):
    """Each development row as it was scored, safeguards and all, by models that had not seen it."""

    log_odds: np.ndarray
    labels: np.ndarray
    keys: np.ndarray
    units: np.ndarray
    """Equal for rows that are not independent: copies, or those of one group."""
    examined: np.ndarray
    """Whether the screens passed the comment, or a passage of it, on."""


@dataclass(frozen=True, eq=False)
class Detector:
    recipe: Recipe
    members: Sequence[FittedMember] = field(repr=False)
    reader: Reader | None = field(repr=False)
    """None for a model of a feature table, which takes columns."""
    typical: dict[str, float] = field(repr=False)
    """Each feature's median in training, against which it is explained."""
    trained_on: np.ndarray = field(repr=False)
    """The keys of the training comments."""
    keep: object = field(default=None, repr=False)
    """A temporary folder that must last as long as the detector, which loads parts lazily."""

    # Models of format 1 lack all that follows.
    task: DetectionTask | None = None
    out_of_fold: OutOfFold | None = field(default=None, repr=False)
    safeguards: Safeguards | None = field(default=None, repr=False)
    screen: FittedMember | None = field(default=None, repr=False)
    """None where the members are cheap enough to do the screening themselves."""
    second_screen: FittedMember | None = field(default=None, repr=False)
    """A small encoder, which spares the general detector some of what the screen passes on."""
    languages: tuple[str, ...] = ()
    """Those that it was trained on."""
    policy: Policy | None = None

    @classmethod
    def load(cls, folder: Path, keep: object = None) -> Detector:
        """Every registered model's own loading code calls this, so it keeps its name and place."""
        from aggrexp.models.storage import load_detector

        return load_detector(folder, keep)

    @property
    def decision(self) -> Decision:
        assert self.recipe.decision
        return self.recipe.decision

    @property
    def general(self) -> list[Block]:
        """The general detector's block, if the model has one."""
        name = self.safeguards and self.safeguards.general
        return [EncoderBlock(name=name, refined=True)] if name else []

    @property
    def screen_blocks(self) -> Sequence[Block]:
        return self.screen.member.blocks if self.screen else self.recipe.blocks

    @property
    def blocks(self) -> list[Block]:
        """All that it reads."""
        screens = filter(None, [self.screen, self.second_screen])
        screened = [block for screen in screens for block in screen.member.blocks]
        return [*self.recipe.blocks, *screened, *self.general]

    def predict(self, comments: Any) -> pd.DataFrame:
        """For each comment, in order: `aggressive`, `probability`, and a policy's `action`."""
        probability = expit(self.log_odds(comments))
        columns = {"aggressive": probability >= self.decision.threshold, "probability": probability}
        if self.policy:
            columns["action"] = self.policy.actions(probability)
        index = comments.index if isinstance(comments, pd.Series | pd.DataFrame) else None
        return pd.DataFrame(columns, index=index)

    def explain(self, comments: Any) -> list[dict[str, Any]]:
        """For each comment, the passage, the words and the features that decided its score."""
        from aggrexp.models.explain import explain

        rows = self.checked(comments)
        return [explain(self, rows[row : row + 1]) for row in range(len(rows))]

    def log_odds(self, comments: Any) -> np.ndarray:
        return self.log_odds_of_checked(self.checked(comments))

    def log_odds_of_checked(self, rows: Any) -> np.ndarray:
        if self.reader is None:
            return self.score({"features": rows}) if len(rows) else np.empty(0)
        parts = list(batches(rows, _PART_CHARACTERS))
        # A search's reader, which has a cache, keeps its workers busy as it is.
        if len(parts) > 1 and self.safeguards and not self.reader.cache:
            with one_blas_thread(), ThreadPoolExecutor(2) as pool:
                return np.concatenate(list(pool.map(self._of_batch, parts)))
        return np.concatenate([[], *map(self._of_batch, batches(rows, BATCH_CHARACTERS))])

    def checked(self, comments: Any) -> Any:
        """The input as the model reads it."""
        if self.reader is None:
            return _as_table(comments, self.recipe.features)
        return as_read(comments) if self.safeguards else as_comments(comments)

    def read(self, batch: Any, blocks: Collection[Block] | None = None) -> Inputs:
        if self.reader is None:
            return {"features": batch}
        return self.reader.read(batch, self.recipe.blocks if blocks is None else blocks)

    def score(self, inputs: Inputs) -> np.ndarray:
        """The recipe's own log-odds, without the safeguards, of inputs that are already read."""
        return self.score_raw(lambda block: block.raw(inputs))

    def score_raw(self, raw: Callable[[Block], Any]) -> np.ndarray:
        raw = cache(raw)
        weighted = zip(self.members, self.decision.weights, strict=True)
        parts = [weight * member.score(raw) for member, weight in weighted]
        return np.sum(parts, axis=0) + self.decision.bias

    def screen_raw(self, raw: Callable[[Block], Any]) -> np.ndarray:
        if self.screen is None or self.safeguards is None:
            return self.score_raw(raw)
        return self.safeguards.screen_slope * self.screen.score(raw) + self.safeguards.screen_bias

    def second_screen_raw(self, raw: Callable[[Block], Any]) -> np.ndarray:
        assert self.second_screen
        return self.second_screen.score(raw)

    def scored(self, comments: Sequence[str], by: Chooser | None = None) -> Scored:
        """Checked comments and their passages, through the cascade."""
        assert self.reader and self.safeguards
        return score_comments(comments, self.safeguards, self.reader.normalized, self.stages(by))

    def stages(self, by: Chooser | None = None) -> Stages:
        """Cross-validation passes `by`, to have each comment scored by its own fold's detector."""
        assert self.reader and self.safeguards
        safeguards, normalized = self.safeguards, self.reader.normalized

        def each(inputs: Inputs, owners: np.ndarray, method: Callable) -> np.ndarray:
            if by is None:
                return method(self, lambda block: block.raw(inputs))
            scores, raw = np.empty(len(owners)), cache(lambda block: block.raw(inputs))
            for detector, rows in by(owners):
                scores[rows] = method(detector, lambda block, rows=rows: raw(block)[rows])
            return scores

        def screen(texts: list[str], owners: np.ndarray) -> np.ndarray:
            return each(self.read(texts, self.screen_blocks), owners, Detector.screen_raw)

        def second_screen(texts: list[str], owners: np.ndarray) -> np.ndarray:
            assert self.second_screen
            inputs = self.read(texts, self.second_screen.member.blocks)
            return each(inputs, owners, Detector.second_screen_raw)

        def examine(texts: list[str], owners: np.ndarray) -> np.ndarray:
            inputs = self.read(texts, [*self.recipe.blocks, *self.general])
            encoded = (block.raw(inputs) for block in self.general)
            logits = [safeguards.head_logits(rows, map(normalized, texts)) for rows in encoded]
            return np.column_stack([each(inputs, owners, Detector.score_raw), *logits])

        return Stages(screen, examine, second_screen if self.second_screen else None)

    def _of_batch(self, comments: list[str]) -> np.ndarray:
        if self.safeguards is None:
            return self.score(self.read(comments))
        with one_blas_thread():
            scored = self.scored(comments)
        return scored.worst(scored.floored(self.safeguards))


Chooser = Callable[[np.ndarray], list[tuple[Detector, np.ndarray]]]
"""Given the comment that each text comes from: some detectors, each with its texts' positions."""


def _as_table(table: Any, features: Sequence[str]) -> pd.DataFrame:
    present = getattr(table, "columns", ())
    if missing := [name for name in features if name not in present]:
        raise AggrexpError(
            "This model was trained on a feature table, so it scores columns, not text. "
            f"Give it a table with: {listed(missing)}."
        )
    numbers = table[list(features)].apply(pd.to_numeric, errors="coerce").astype(float)
    if faulty := [name for name in features if not np.isfinite(numbers[name]).all()]:
        raise AggrexpError(f"Every feature must be a finite number; mend {', '.join(faulty)}.")
    return numbers
