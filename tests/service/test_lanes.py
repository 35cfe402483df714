import asyncio
import threading
from types import SimpleNamespace

import pytest
from starlette.exceptions import HTTPException

from aggrexp.service.lanes import Lane
from aggrexp.service.scheduling import Scheduler
from aggrexp.service.served import Unsettled


class HeldWork:
    """It records its batches, and none ends until it is released."""

    def __init__(self):
        self.batches, self.released = [], threading.Event()

    def __call__(self, texts):
        self.batches.append(texts)
        assert self.released.wait(20)
        return [1 / len(text) for text in texts]


async def queued(work, lane, texts):
    """A request for each text. The first is in hand, and the others wait."""
    requests = []
    for text in texts:
        requests.append(asyncio.create_task(lane.run(work, [text], [len(text)])))
        await asyncio.sleep(0.01)
    return requests


def test_waiting_texts_go_in_batches_in_their_order_and_abandoned_ones_never():
    async def scenario():
        work, long = HeldWork(), "x" * 5000
        requests = await queued(work, Lane(1, 10, 10_000), ["first", long, "a", "gone", "b"])
        requests.pop(3).cancel()
        await asyncio.sleep(0.01)
        work.released.set()
        assert await asyncio.gather(*requests) == [[0.2], [0.0002], [1], [1]]
        assert work.batches == [["first"], [long], ["a", "b"]]

    asyncio.run(scenario())


def test_a_large_request_takes_turns_with_a_later_one():
    async def scenario():
        work, lane = HeldWork(), Lane(1, 2, 100)
        large = asyncio.create_task(lane.run(work, list("abcdef"), [1] * 6))
        await asyncio.sleep(0.01)
        (small,) = await queued(work, lane, ["z"])
        work.released.set()
        await asyncio.gather(large, small)
        assert work.batches == [["a", "b"], ["c", "z"], ["d", "e"], ["f"]]

    asyncio.run(scenario())


def test_a_text_that_fails_leaves_the_rest_of_its_batch_alone():
    async def scenario():
        work = HeldWork()
        requests = await queued(work, Lane(1, 10, 100), ["first", "", "b"])
        work.released.set()
        _, failed, spared = await asyncio.gather(*requests, return_exceptions=True)
        assert ["", "b"] in work.batches
        assert isinstance(failed, ZeroDivisionError) and spared == [1]

    asyncio.run(scenario())


def test_a_full_lane_refuses_with_429_and_recovers():
    async def scenario():
        work, lane = HeldWork(), Lane(1, 10, room=5)
        requests = await queued(work, lane, ["first", "second"])
        with pytest.raises(HTTPException, match="429"):
            await lane.run(work, ["a"], [1])
        work.released.set()
        await asyncio.gather(*requests)
        assert await lane.run(work, ["a"], [1]) == [1]

    asyncio.run(scenario())


def test_dear_work_holds_up_nothing_that_is_cheaper():
    def screen(texts):
        return ["settled" if text == "plain" else Unsettled(text, {}, len(text)) for text in texts]

    def comments_of(unsettled):
        return [each.comment for each in unsettled]

    async def scenario():
        work, scheduler = HeldWork(), Scheduler()
        free = SimpleNamespace(has_screen=True, screen=screen, examine=comments_of)
        held = SimpleNamespace(
            has_screen=True, screen=screen, score=work, examine=lambda some: work(comments_of(some))
        )
        lengths = [50_000, 2000] * 4
        dear = [asyncio.create_task(scheduler.scores(held, ["x" * each])) for each in lengths]
        await asyncio.sleep(0.05)
        async with asyncio.timeout(10):
            assert await scheduler.scores(free, ["doubtful"]) == ["doubtful"]
            dear += [asyncio.create_task(scheduler.scores(held, ["x" * 150])) for _ in range(150)]
            await asyncio.sleep(0.05)
            assert await scheduler.scores(held, ["plain"]) == ["settled"]
        assert not any(request.done() for request in dear)
        work.released.set()
        await asyncio.gather(*dear)

    asyncio.run(scenario())
