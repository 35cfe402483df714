"""Keeps a finished detector in the private cache, so that `train` need not fit it again."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import sklearn

from aggrexp.cache import ByteStore, digest
from aggrexp.models.detector import Detector
from aggrexp.models.recipe import Recipe
from aggrexp.paths import cache_folder, code_digest
from aggrexp.search.workspace import Workspace, fingerprint

_KEY = "finished"


@dataclass(frozen=True, eq=False)
class FinishedDetector:
    """It names its encoders and its spaCy model, and holds no copy of them."""

    detector: Detector
    test_log_odds: np.ndarray

    def keep(self, work: Workspace, recipe: Recipe, encoders: Sequence[str]) -> None:
        """`recipe` and `encoders` are those that `finish` was given."""
        bare = replace(self, detector=replace(self.detector, reader=None))
        _entry(work, recipe, encoders).write({_KEY: pickle.dumps(bare)})

    @classmethod
    def kept(cls, work: Workspace, recipe: Recipe, encoders: Sequence[str]) -> Self | None:
        """None if it was never kept, or was damaged or pruned since."""
        stored = _entry(work, recipe, encoders).read([_KEY])
        if not stored:
            return None
        try:
            bare = pickle.loads(stored[_KEY])
        except Exception:  # After an upgrade of a library, its old pickles can fail in any way.
            return None
        reader = work.reader and replace(work.reader, cache=None)
        return replace(bare, detector=replace(bare.detector, reader=reader))


def _entry(work: Workspace, recipe: Recipe, encoders: Sequence[str]) -> ByteStore:
    # Only the code that wrote a pickle reads it right.
    code = code_digest(), sklearn.__version__
    search = fingerprint(work.corpus, work.data.settings), work.data.split.test.tolist()
    name = digest(*code, *search, recipe.model_dump_json(exclude_defaults=True), *encoders)
    return ByteStore(cache_folder("detectors") / f"{name}.sqlite")
