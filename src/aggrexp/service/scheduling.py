"""Sends each comment down the lane that suits its cost, so that dear ones hold up no cheap one.

Most comments are settled by the screen in a fraction of a millisecond, while the encoders take a
hundred times as long over the rest. So the screen has a lane of its own, short comments that go on
have a second, and long ones, large requests and explanations share a third.
"""

import asyncio
import os
from collections.abc import Coroutine, Sequence
from typing import Any

from fastapi import Request
from starlette.exceptions import HTTPException

from aggrexp.service.lanes import Lane
from aggrexp.service.served import Scores, ServedModel, Unsettled
from aggrexp.service.spans import Explanation

# A cost is a number of characters to read.
_COST_OF_A_COMMENT = 20
"""Beside that of its characters."""
_MOST_TO_SCREEN = 5000
"""About 20 ms of work. A larger request is screened in the heavy lane."""
_MOST_TO_BE_LIGHT = 1000
"""Also a batch's cost there: about eight usual comments, which share its fixed cost well."""
_MOST_LIGHT_THREADS = 4
"""A quarter or more of a batch's time is spent in Python, which runs one thread at a time."""
_EXPLAINED_CHARACTERS, _TRIES_TO_EXPLAIN = 500, 30
"""An explanation scores one passage again and again, each time without one of its words."""
_GATHER_SECONDS = 0.025
"""While the encoders are busy, the screen waits this long between batches. Each has a fixed cost
of about five comments, and that time is better left to the encoders."""


class Scheduler:
    def __init__(self) -> None:
        threads = min(os.process_cpu_count() or 1, _MOST_LIGHT_THREADS)
        # Each lane has room for what it can work off: in seconds, or in minutes if it is heavy.
        self._screen = Lane(1, batch_cost=_MOST_TO_SCREEN, room=500_000, pause=self._pause)
        self._light = Lane(threads, batch_cost=_MOST_TO_BE_LIGHT, room=30_000)
        # One thread is enough, as the encoders spread a batch of this size over the cores.
        self._heavy = Lane(1, batch_cost=10_000, room=4_000_000)

    async def scores(self, model: ServedModel, texts: Sequence[str]) -> list[Scores]:
        costs = [_COST_OF_A_COMMENT + len(text) for text in texts]
        if not model.has_screen or sum(costs) > _MOST_TO_SCREEN:
            return await self._lane_for(costs).run(model.score, texts, costs)
        screened = await self._screen.run(model.screen, texts, costs)
        unsettled = [each for each in screened if isinstance(each, Unsettled)]
        costs = [_COST_OF_A_COMMENT + each.characters_to_examine for each in unsettled]
        examined = iter(await self._lane_for(costs).run(model.examine, unsettled, costs))
        return [next(examined) if isinstance(each, Unsettled) else each for each in screened]

    async def explanations(self, model: ServedModel, texts: Sequence[str]) -> list[Explanation]:
        costs = [
            _COST_OF_A_COMMENT
            + len(text)
            + _TRIES_TO_EXPLAIN * min(len(text), _EXPLAINED_CHARACTERS)
            for text in texts
        ]
        return await self._heavy.run(model.explain, texts, costs)

    def _lane_for(self, costs: Sequence[int]) -> Lane:
        return self._light if sum(costs) <= _MOST_TO_BE_LIGHT else self._heavy

    def _pause(self) -> float:
        return _GATHER_SECONDS if self._light.is_busy else 0.0


async def while_connected[T](request: Request, work: Coroutine[Any, Any, T]) -> T:
    """The work's result. If the caller gives up, what is left of it is dropped from the queues."""
    # The body has been read, so the next message is that of the connection's end.
    working, leaving = asyncio.create_task(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise HTTPException(499, "The caller closed the connection.")
        return working.result()
    finally:
        working.cancel()
        leaving.cancel()
