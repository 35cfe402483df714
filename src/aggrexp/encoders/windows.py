"""Windows, through which a network of bounded input reads all of a long comment."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from aggrexp.batching import even_parts


class WindowCutter:
    """Cuts comments as the built encoder in `folder` reads them."""

    def __init__(self, folder: Path) -> None:
        self._window = json.loads((folder / "encoder.json").read_bytes())["window"]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # A typed "[SEP]" is text like any other.
        self._start, self._end = self._tokenizer.encode("").ids

    def cut(self, comment: str) -> list[list[int]]:
        ids = self._tokenizer.encode(comment, add_special_tokens=False).ids
        return [[self._start, *part, self._end] for part in even_parts(ids, self._window - 2)]


def packed(sequences: Sequence[Sequence[int]]) -> dict[str, np.ndarray]:
    """A graph's inputs for these sequences of ids, laid end to end."""
    return {
        "ids": np.array([[token for sequence in sequences for token in sequence]], np.int64),
        "places": np.array([[at for each in sequences for at in range(len(each))]], np.int64),
        "lengths": np.array(list(map(len, sequences)), np.int64),
    }


def equal_length_batches(lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    """Positions, in batches of about `tokens` that need no padding."""
    by_length: dict[int, list[int]] = {}
    for position, length in enumerate(lengths):
        by_length.setdefault(length, []).append(position)
    for length, positions in by_length.items():
        step = max(1, tokens // max(1, length))
        yield from (positions[at : at + step] for at in range(0, len(positions), step))
