"""A queue of work in front of a few threads, which take it in batches."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from aggrexp.service.refusals import overloaded

Work = Callable[[list[Any]], Sequence[Any]]
"""Gives a result for each comment. Those of different requests may be given to it together."""


@dataclass(frozen=True)
class _Job:
    work: Work
    comment: Any
    cost: int
    result: asyncio.Future[Any]


class Lane:
    """Requests take turns in the order of their arrival, a comment at a time.

    So none is overtaken, and one of a thousand comments does not keep the next waiting for all.
    Only the event loop touches its state, so it needs no lock.
    """

    def __init__(
        self, threads: int, batch_cost: int, room: int, pause: Callable[[], float] = lambda: 0.0
    ) -> None:
        """It refuses work while `room` is waiting. A thread rests for `pause()` after a batch."""
        self._threads, self._batch_cost, self._room, self._pause = threads, batch_cost, room, pause
        self._pool = ThreadPoolExecutor(threads)
        self._requests: deque[deque[_Job]] = deque()
        self._waiting_cost = 0
        self._workers: set[asyncio.Task[None]] = set()

    @property
    def is_busy(self) -> bool:
        """Whether further work would have to wait."""
        return sum(not worker.done() for worker in self._workers) == self._threads

    async def run(self, work: Work, comments: Sequence[Any], costs: Sequence[int]) -> list[Any]:
        if not comments:
            return []
        if self._waiting_cost >= self._room:
            raise overloaded()
        loop = asyncio.get_running_loop()
        jobs = [
            _Job(work, comment, cost, loop.create_future())
            for comment, cost in zip(comments, costs, strict=True)
        ]
        self._requests.append(deque(jobs))
        self._waiting_cost += sum(costs)
        self._workers = {worker for worker in self._workers if not worker.done()}
        if len(self._workers) < self._threads:
            self._workers.add(asyncio.create_task(self._work_off()))
        return await asyncio.gather(*(job.result for job in jobs))

    async def _work_off(self) -> None:
        while batch := self._next_batch():
            await self._complete(batch)
            await asyncio.sleep(self._pause())

    def _next_batch(self) -> list[_Job]:
        batch: list[_Job] = []
        cost = 0
        while self._requests:
            job = self._requests[0][0]
            if batch and (job.work != batch[0].work or cost + job.cost > self._batch_cost):
                break
            request = self._requests.popleft()
            request.popleft()
            if request:
                self._requests.append(request)
            self._waiting_cost -= job.cost
            if not job.result.cancelled():
                batch.append(job)
                cost += job.cost
        return batch

    async def _complete(self, batch: list[_Job]) -> None:
        loop, comments = asyncio.get_running_loop(), [job.comment for job in batch]
        try:
            results = await loop.run_in_executor(self._pool, batch[0].work, comments)
        except Exception as error:
            if len(batch) > 1:
                # One caller's comment must not fail the requests that shared its batch.
                for job in batch:
                    await self._complete([job])
            elif not batch[0].result.cancelled():
                batch[0].result.set_exception(error)
            return
        for job, result in zip(batch, results, strict=True):
            if not job.result.cancelled():
                job.result.set_result(result)
