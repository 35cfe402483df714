import os
import signal
import threading
import time

import pytest

from aggrexp import chunks
from aggrexp.chunks import map_chunks
from aggrexp.errors import AggrexpError


@pytest.fixture
def with_workers(monkeypatch):
    monkeypatch.setattr(chunks, "CHARACTERS_FOR_WORKERS", 1)
    monkeypatch.setattr("loky.cpu_count", lambda: 2)


def numbered(count, read):
    for number in range(count):
        read.append(number)
        yield number, [str(number)]


def test_a_small_file_stays_in_this_process_and_two_chunks_overlap():
    both = threading.Barrier(2, timeout=30)

    def work(suffix, comments):
        both.wait()
        return comments[0] + suffix

    results = map_chunks(work, "!", numbered(6, []))
    assert [(chunk[0], result) for chunk, result in results] == [(n, f"{n}!") for n in range(6)]


def test_workers_keep_the_order_and_read_only_a_little_ahead(with_workers):
    def work(slow, comments):
        time.sleep(0.2 if comments == slow else 0)
        return int(comments[0]), os.getpid()

    read, processes = [], set()
    for (number, _), (result, process) in map_chunks(work, ["58"], numbered(60, read)):
        assert result == number
        processes.add(process)
        if number == 0:
            read_at_first = len(read)
    assert number == 59 and os.getpid() not in processes
    assert read_at_first <= 2 * chunks._MOST_WORKERS + 1


def test_a_killed_worker_gets_a_way_out_that_scoring_has(with_workers):
    def work(_, comments):
        os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(AggrexpError, match="LOKY_MAX_CPU_COUNT=1"):
        list(map_chunks(work, None, numbered(5, [])))
