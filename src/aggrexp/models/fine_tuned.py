"""An encoder fine-tuned on the user's labels: its fits in the cache, and its scorer.

Only a fit that is not in the cache needs PyTorch. Scores come from onnxruntime.
"""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from filelock import FileLock

from aggrexp.cache import ByteStore, digest
from aggrexp.encoders.catalogue import short_name
from aggrexp.encoders.fetching import GRAPH_FILE, encoder_version
from aggrexp.encoders.loading import open_encoder
from aggrexp.paths import cache_folder
from aggrexp.progress import log

FIT_VERSION = 1
"""Raise it with any change that moves a fit, so that the cached ones are not used."""


@dataclass(frozen=True, eq=False)
class FineTuning:
    """All that one fit depends on."""

    encoder: str
    comments: Sequence[str] = field(repr=False)
    labels: np.ndarray
    row_weights: np.ndarray
    layers: int
    epochs: int
    seed: int

    @cached_property
    def key(self) -> str:
        rows = map(digest, self.comments, self.labels, self.row_weights, strict=True)
        settings = encoder_version(self.encoder), self.layers, self.epochs, self.seed
        return digest(FIT_VERSION, *settings, *rows)

    def fitted(self) -> Path:
        """The folder of the built network. Of all who ask for it, only the first fits it."""
        entry = cache_folder("fine-tuned") / self.key
        entry.mkdir(exist_ok=True)
        entry.touch()  # Its time of change is how `prune` knows its last use.
        folder = entry / "network"
        with FileLock(entry / "lock"):
            if not (folder / GRAPH_FILE).is_file():
                self._fit(folder)
        return folder

    def _fit(self, folder: Path) -> None:
        from aggrexp.models.neural.encoder_fit import fit_encoder

        log.info("Fine-tuning %s on %d comments.", short_name(self.encoder), len(self.labels))
        draft = folder.with_name("draft")
        for remains in (draft, folder):  # of a fit that was interrupted
            shutil.rmtree(remains, ignore_errors=True)
        draft.mkdir()
        fit_encoder(self, draft)
        draft.rename(folder)


@dataclass(frozen=True, eq=False)
class FineTunedScorer:
    source: FineTuning | Path
    """A stored model's folder, or the fit: a cluster's workers may have a cache of their own."""
    keeps_scores: bool = False
    """For a fold's fit, which scores the same rows in the finals, for the winner and in `train`."""
    requirements: ClassVar[tuple[str, ...]] = ("onnxruntime", "tokenizers", "cachetools", "pyarrow")

    @property
    def folder(self) -> Path:
        return self.source if isinstance(self.source, Path) else self.source.fitted()

    def score(self, X: Sequence[str]) -> np.ndarray:
        """The log-odds of each comment's most aggressive window."""
        if not self.keeps_scores:
            return self._logits(X)
        store, keys = ByteStore(self.folder.with_name("scores.sqlite")), list(map(digest, X))
        kept = store.read(keys)
        missing = {key: comment for key, comment in zip(keys, X, strict=True) if key not in kept}
        logits = self._logits(list(missing.values()))
        fresh = {key: logit.tobytes() for key, logit in zip(missing, logits, strict=True)}
        store.write(fresh)
        kept |= fresh
        return np.frombuffer(bytearray().join(kept[key] for key in keys), float)

    def save(self, folder: Path) -> None:
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(folder)

    def _logits(self, comments: Sequence[str]) -> np.ndarray:
        if not len(comments):
            return np.empty(0)
        rows = open_encoder(self.folder).encode(comments, os.process_cpu_count() or 1)
        return rows[:, 0].astype(float)
