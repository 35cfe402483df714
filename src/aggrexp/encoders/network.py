"""Runs a built encoder on onnxruntime."""

import json
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
import pyarrow
from cachetools import LRUCache
from scipy.special import expit

from aggrexp.batching import batches
from aggrexp.cache import digest
from aggrexp.encoders.fetching import GRAPH_FILE
from aggrexp.encoders.windows import WindowCutter, packed

_TOKENS_A_PASS = 384
"""Enough to use each weight well, and few enough to stay in the processor's cache."""
_CALM_WINDOW_WEIGHT = 0.05
_REMEMBERED_ROWS = 4096
"""A batch with its passages, so that several models that score it share this work."""


class OnnxEncoder:
    """A comment's row holds the classifier's logits, if there is one, and then its vector."""

    def __init__(self, folder: Path) -> None:
        manifest = json.loads((folder / "encoder.json").read_bytes())
        self.labels: list[str] = manifest["labels"]
        self._cutter = WindowCutter(folder)
        self._session = open_session(folder / GRAPH_FILE)
        self._recent: LRUCache[str, np.ndarray] = LRUCache(_REMEMBERED_ROWS)
        self._lock = threading.Lock()

    def encode(self, comments: Sequence[str], threads: int) -> np.ndarray:
        keys = {comment: digest(comment) for comment in comments}
        with self._lock:
            rows = {key: self._recent[key] for key in keys.values() if key in self._recent}
        if missing := [comment for comment, key in keys.items() if key not in rows]:
            read = zip(missing, self._read(missing, threads), strict=True)
            rows |= {keys[comment]: row.copy() for comment, row in read}
            with self._lock:
                self._recent.update(rows)
        return np.array([rows[keys[comment]] for comment in comments])

    def _read(self, comments: Sequence[str], threads: int) -> np.ndarray:
        cut = [self._cutter.cut(comment) for comment in comments]
        sequences = [window for of_comment in cut for window in of_comment]
        passes = list(batches(sequences, _TOKENS_A_PASS))
        if len(passes) == 1 or threads == 1:
            rows = np.vstack(list(map(self._run, passes)))
        else:
            with ThreadPoolExecutor(threads) as pool:
                rows = np.vstack(list(pool.map(self._run, passes)))
        firsts = np.cumsum([0, *map(len, cut[:-1])])
        return self._pooled(rows, firsts)

    def _run(self, sequences: list[list[int]]) -> np.ndarray:
        outputs = ["logits", "vector"] if self.labels else ["vector"]
        return np.hstack(self._session.run(outputs, packed(sequences)))

    def _pooled(self, rows: np.ndarray, firsts: np.ndarray) -> np.ndarray:
        """The highest logits of a comment's windows, and the mean of their vectors.

        A window counts by how aggressive it is, so that calm ones do not drown a rude one.
        """
        logits, vectors = np.hsplit(rows, [len(self.labels)])
        weights = np.ones((len(rows), 1), np.float32)
        if self.labels:
            weights = _CALM_WINDOW_WEIGHT + expit(logits.max(axis=1, keepdims=True))
        means = np.add.reduceat(vectors * weights, firsts) / np.add.reduceat(weights, firsts)
        return np.hstack([np.maximum.reduceat(logits, firsts), means])


def open_session(file: Path) -> onnxruntime.InferenceSession:
    with pyarrow.input_stream(file) as graph:
        return start_session(graph.read())


def start_session(graph: bytes, threads: int = 1) -> onnxruntime.InferenceSession:
    """One thread is usual: several comments at once share the cores better than one does."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.enable_mem_pattern = False  # It would keep a plan for each number of tokens.
    # A fallback would print to standard output, and load again on the same provider.
    session = onnxruntime.InferenceSession(
        graph, options, ["CPUExecutionProvider"], enable_fallback=0
    )
    session._model_bytes = None  # onnxruntime keeps these 100 MB only for that fallback.
    return session
