"""How long a detector takes on this machine."""

import time
from collections.abc import Callable
from statistics import median
from typing import Any

_WARM_UP = 20
_SINGLES = 20
_FIRST_BATCH = 25
_ENOUGH_SECONDS = 1.0


def batch_ms(score: Callable[[Any], object], comments: Any) -> float:
    """Milliseconds per comment in a batch, after a warm-up that loads whatever is needed."""
    score(comments[:_WARM_UP])
    first = done = min(_WARM_UP, len(comments) // 2)
    size, seconds = _FIRST_BATCH, 0.0
    while done < len(comments) and seconds < _ENOUGH_SECONDS:
        batch = comments[done : done + size]
        seconds += _seconds(score, batch)
        done += len(batch)
        # The next batch is to fill the time that is left, at the pace so far.
        size = max(_FIRST_BATCH, round((done - first) * (_ENOUGH_SECONDS / seconds - 1)))
    return 1000 * seconds / (done - first)


def single_ms(score: Callable[[Any], object], comments: Any) -> float:
    """The median milliseconds for one comment alone."""
    rows = range(len(comments))[-_SINGLES:]
    return 1000 * median(_seconds(score, comments[row : row + 1]) for row in rows)


def _seconds(score: Callable[[Any], object], comments: Any) -> float:
    started = time.perf_counter()
    score(comments)
    return time.perf_counter() - started
