"""Runs calls in this process, on local cores or on a Dask cluster, with the same results.

joblib's `Parallel` (1.6) would save about 30 lines, but its Dask backend hangs when the scheduler
gives up on a task that kills its worker, where this reports the loss at once. Its copy of loky also
restarts a worker that has grown by 300 MB, and has no setting to raise that limit.
"""

import gc
import os
import pickle
import signal
import tempfile
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any, Self, cast

import joblib
import loky
from threadpoolctl import threadpool_limits

from aggrexp.errors import AggrexpError, require_extra
from aggrexp.paths import cache_folder, code_digest

Call = tuple[Any, ...]
"""A function followed by its arguments."""

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "RAYON")}


class Workers:
    """Runs each call here, one after another."""

    size = 1

    def share[T](self, value: T) -> T:
        """Send a large value to each worker once. Pass the result to calls in its place."""
        return value

    def warm_up(self, module: str) -> None:
        """Have any new processes import this module, while the caller does other work."""

    def run(self, calls: Iterable[Call]) -> Iterator[tuple[int, Any]]:
        """Yield (position, result) as calls finish. `calls` is read only as workers come free."""
        for position, call in enumerate(calls):
            yield position, _single_threaded(*call)

    def close(self) -> None:
        """Stop whatever still runs."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class _Pool(Workers):
    """Runs `size` calls at a time. A subclass says how to submit one, and how to wait."""

    def _submit(self, call: Call) -> Any:
        raise NotImplementedError

    def _wait(self, running: list[Any]) -> Iterable[Any]:
        """Block until one of these futures is done, and return those that are."""
        raise NotImplementedError

    def run(self, calls: Iterable[Call]) -> Iterator[tuple[int, Any]]:
        waiting = enumerate(calls)
        running: dict[Any, int] = {}
        while True:
            # A queued call per worker keeps them busy while the caller handles a result.
            for position, call in islice(waiting, 2 * self.size - len(running)):
                running[self._submit(call)] = position
            if not running:
                return
            future = next(iter(self._wait(list(running))))
            yield running.pop(future), future.result()


class _LocalPool(_Pool):
    def __init__(self, size: int) -> None:
        self.size = size
        self._folder = tempfile.TemporaryDirectory(dir=cache_folder("shared"))
        self._executor = loky.ProcessPoolExecutor(
            size,
            initializer=_follow_parent,
            initargs=(os.getpid(), self._folder.name),
            # By default loky takes the import of spaCy for a leak, and restarts the worker.
            env=_ONE_THREAD | {"LOKY_MAX_MEMORY_LEAK_SIZE": "3e9"},
        )

    def share[T](self, value: T) -> T:
        file = Path(self._folder.name) / uuid.uuid4().hex
        joblib.dump(value, file, protocol=pickle.HIGHEST_PROTOCOL)
        return cast(T, _OnDisk(file))

    def warm_up(self, module: str) -> None:
        for _ in range(self.size):
            self._executor.submit(_import, module)

    def _submit(self, call: Call) -> Any:
        return self._executor.submit(_single_threaded, *call)

    def run(self, calls: Iterable[Call]) -> Iterator[tuple[int, Any]]:
        try:
            yield from super().run(calls)
        except loky.process_executor.TerminatedWorkerError as error:
            raise AggrexpError(
                "A worker process was killed, most likely for lack of memory. "
                "Run the same command with fewer workers (--set jobs=1) to resume."
            ) from error

    def _wait(self, running: list[Any]) -> Iterable[Any]:
        return futures.wait(running, return_when=futures.FIRST_COMPLETED).done

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)
        self._folder.cleanup()


class _Cluster(_Pool):
    def __init__(self, address: str) -> None:
        require_extra("dask", "The setting `scheduler`")
        import distributed

        try:
            self._client = distributed.Client(address, timeout=10, set_as_default=False)
            self._client.wait_for_workers(1, timeout=60)
        except (OSError, ValueError) as error:
            raise AggrexpError(
                f"No Dask scheduler with a worker answers at the `scheduler` address ({error}). "
                "Start `dask scheduler` and `dask worker`, or unset `scheduler`."
            ) from error
        self.size = sum(self._client.nthreads().values())
        if set(self._client.run(code_digest, on_error="return").values()) != {code_digest()}:
            self.close()
            raise AggrexpError("Install this same version of aggrexp on every Dask worker.")

    def share[T](self, value: T) -> T:
        # As a task's result, unlike scattered data, it is restored when its holder dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return cast(T, self._client.submit(pickle.loads, pickle.dumps(value), pure=False))

    def _submit(self, call: Call) -> Any:
        return self._client.submit(_single_threaded, *call, pure=False)

    def run(self, calls: Iterable[Call]) -> Iterator[tuple[int, Any]]:
        from distributed import CancelledError, KilledWorker

        try:
            yield from super().run(calls)
        except (CancelledError, KilledWorker) as error:
            raise AggrexpError(
                f"The Dask cluster lost a task ({type(error).__name__}). Check its scheduler and "
                "its workers' memory, then run the same command to resume."
            ) from error

    def _wait(self, running: list[Any]) -> Iterable[Any]:
        import distributed

        with self._client.as_current():
            return distributed.wait(running, return_when="FIRST_COMPLETED").done

    def close(self) -> None:
        self._client.close()


def start_workers(jobs: int, scheduler: str | None) -> Workers:
    """The cluster at `scheduler`, or else `jobs` local workers: one a core if it is 0 or -1."""
    if scheduler:
        return _Cluster(scheduler)
    size = jobs if jobs > 0 else loky.cpu_count()
    return _LocalPool(size) if size > 1 else Workers()


@dataclass(frozen=True)
class _OnDisk:
    """Arrives in a worker as the value in the file, whose arrays all workers map."""

    file: Path

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_shared, (self.file,)


# A worker keeps only the last few values, so that those of finished studies are freed.
@lru_cache(maxsize=4)
def _load_shared(file: Path) -> Any:
    return joblib.load(file, mmap_mode="c")  # copy on write: no worker changes the others' data


def _import(module: str) -> None:
    import_module(module)  # A module cannot be sent back as a result.


def _single_threaded[T](function: Callable[..., T], *arguments: Any) -> T:
    # One BLAS thread keeps sums in one order, and so results the same, whatever `jobs` is.
    with threadpool_limits(1):
        return function(*arguments)


def _follow_parent(parent: int, shared_folder: str) -> None:
    """Leave Ctrl-C to the parent, and clean up and stop when it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        for file in Path(shared_folder).glob("*"):
            file.unlink(missing_ok=True)
        os._exit(1)

    # Imports and parses make many lasting objects, which frequent collections would only rescan.
    gc.set_threshold(100_000)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
