"""Works through a long file's chunks on every core, in order and in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from itertools import chain
from typing import Any

from aggrexp.errors import AggrexpError

Chunk = tuple[Any, Any]
"""Some rows as they were read, and a list of their comments or a table of their features."""
Work = Callable[[Any, Any], Any]

CHARACTERS_FOR_WORKERS = 3_000_000
"""About ten seconds of Python's work. Less would not repay each worker's loading of the model."""
_CHARACTERS_PER_ROW = 50
"""What a row costs in time and memory even if its comment is empty."""
_MOST_WORKERS = 8
"""Each holds the model, in up to 1 GB. Their encoders' threads use any further cores."""
_THREADS = 2
"""While one chunk is in the encoders, which use every core, Python reads the next."""


def map_chunks(work: Work, context: Any, chunks: Iterable[Chunk]) -> Iterator[tuple[Chunk, Any]]:
    """Each chunk with the result of `work(context, its comments)`."""
    chunks, first, characters = iter(chunks), [], 0
    for chunk in chunks:
        first.append(chunk)
        if not isinstance(chunk[1], list):  # Features are scored as fast as they are read.
            break
        if characters >= CHARACTERS_FOR_WORKERS:
            return _on_workers(work, context, chain(first, chunks))
        characters += sum(len(comment) + _CHARACTERS_PER_ROW for comment in chunk[1])
    return _on_threads(work, context, chain(first, chunks))


def _on_threads(work: Work, context: Any, chunks: Iterable[Chunk]) -> Iterator[tuple[Chunk, Any]]:
    started: deque[tuple[Chunk, Future[Any]]] = deque()
    threads = ThreadPoolExecutor(_THREADS)
    try:
        for chunk in chunks:
            started.append((chunk, threads.submit(work, context, chunk[1])))
            if len(started) > _THREADS:
                oldest, future = started.popleft()
                yield oldest, future.result()
        for chunk, future in started:
            yield chunk, future.result()
    finally:
        threads.shutdown(cancel_futures=True)


def _on_workers(work: Work, context: Any, chunks: Iterable[Chunk]) -> Iterator[tuple[Chunk, Any]]:
    from loky import cpu_count  # These two would slow the start for a small file.

    from aggrexp.workers import start_workers

    started: deque[Chunk] = deque()

    def calls(shared: Any) -> Iterator[tuple[Work, Any, Any]]:
        for chunk in chunks:
            started.append(chunk)
            yield work, shared, chunk[1]

    try:
        with start_workers(min(cpu_count(), _MOST_WORKERS), scheduler=None) as workers:
            for result in _in_order(workers.run(calls(workers.share(context)))):
                yield started.popleft(), result
    except AggrexpError as error:
        if not isinstance(error.__cause__, BrokenExecutor):
            raise
        # The workers' own message names a setting, and the commands that score take none.
        raise AggrexpError(
            "A worker process was killed, most likely for lack of memory. To score in one "
            "process, set the environment variable LOKY_MAX_CPU_COUNT=1."
        ) from error


def _in_order(numbered: Iterable[tuple[int, Any]]) -> Iterator[Any]:
    early, due = {}, 0
    for position, result in numbered:
        early[position] = result
        while due in early:
            yield early.pop(due)
            due += 1
