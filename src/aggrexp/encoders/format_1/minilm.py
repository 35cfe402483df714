"""MiniLM's sentence vectors, through onnxruntime."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from aggrexp.batching import even_parts
from aggrexp.encoders.network import open_session

WINDOW = 62


class PublishedMiniLM:
    def __init__(self, folder: Path) -> None:
        self.labels: list[str] = []
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.start, self.end = self.tokenizer.encode("").ids
        self.session = open_session(folder / "model_quantized.onnx")

    def encode(self, comments: Sequence[str], threads: int) -> np.ndarray:
        if threads == 1 or len(comments) == 1:
            return np.array([self._comment(comment) for comment in comments])
        with ThreadPoolExecutor(threads) as pool:
            return np.array(list(pool.map(self._comment, comments)))

    def _comment(self, comment: str) -> np.ndarray:
        ids = self.tokenizer.encode(comment, add_special_tokens=False).ids
        vectors = np.array([self._window(window) for window in even_parts(ids, WINDOW)])
        # Each dimension keeps its most extreme value. A mean would drown one rude window.
        vector = np.take_along_axis(vectors, np.abs(vectors).argmax(0, keepdims=True), 0)[0]
        return vector / np.linalg.norm(vector)

    def _window(self, ids: Sequence[int]) -> np.ndarray:
        # Quantisation takes its scale from the whole input, so windows cannot share a batch.
        row = np.array([[self.start, *ids, self.end]], np.int64)
        inputs = {
            "input_ids": row,
            "attention_mask": np.ones_like(row),
            "token_type_ids": np.zeros_like(row),
        }
        return self.session.run(None, inputs)[0][0].mean(0)
