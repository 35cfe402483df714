"""Groups texts by their length, which time and memory follow."""

from collections.abc import Iterable, Iterator, Sequence, Sized
from itertools import pairwise
from math import ceil


def batches[Text: Sized](texts: Iterable[Text], characters: int) -> Iterator[list[Text]]:
    """The texts in order. A batch ends with the text that brings it to `characters`, or ids."""
    batch: list[Text] = []
    size = 0
    for text in texts:
        batch.append(text)
        size += len(text) + 1  # so that empty texts fill a batch too
        if size >= characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def even_parts[T](items: Sequence[T], size: int) -> list[Sequence[T]]:
    """The fewest parts of at most `size`, of even lengths. No items give one empty part."""
    n = max(1, ceil(len(items) / size))
    return [items[start:end] for start, end in pairwise(len(items) * i // n for i in range(n + 1))]
