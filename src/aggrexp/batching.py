"""Groups texts by their length, which time and memory follow."""

from collections.abc import Iterable, Iterator, Sized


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
