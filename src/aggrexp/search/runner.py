"""Hands a study's tasks to the workers, within the time budget, and keeps a journal of results."""

import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from aggrexp.cache import Shelf, digest
from aggrexp.progress import progress_bar
from aggrexp.search.data import Data
from aggrexp.search.results import OUT_OF_TIME, Event, Skipped
from aggrexp.workers import Workers


@dataclass(frozen=True)
class Task:
    """`function(data, *arguments)`. Its result depends on nothing else, so it can be kept."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    names: Sequence[str]
    """The candidates that it scores."""
    essential: bool = False
    """Run it even when the time is up."""

    @property
    def key(self) -> str:
        return digest(self.function.__name__, self.arguments)


@dataclass
class Runner:
    workers: Workers
    journal: Shelf | None = None
    deadline: float | None = None
    """On `time.time`'s clock, which the workers share."""

    def __post_init__(self) -> None:
        self._last: tuple[Data, Data] | None = None

    def run(
        self, label: str, data: Data, tasks: Sequence[Task], keep: bool = True
    ) -> Iterator[tuple[Task, Any]]:
        """Each task with its result as it finishes; None where the time ran out first."""
        kept = self.journal.read([task.key for task in tasks]) if self.journal else {}
        missing = [task for task in tasks if task.key not in kept]
        yield from ((task, pickle.loads(kept[task.key])) for task in tasks if task.key in kept)
        calls = ((_in_time, task, self._shared(data), self.deadline) for task in missing)
        with progress_bar(label, sum(len(task.names) for task in missing)) as bar:
            for position, result in self.workers.run(calls):
                task = missing[position]
                if self.journal and keep and _worth_keeping(result):
                    self.journal.write({task.key: pickle.dumps(result)})
                yield task, result
                bar.update(len(task.names))

    def events(self, study: str, data: Data, tasks: Sequence[Task], label: str) -> Iterator[Event]:
        """The same for tasks that return a list of results."""
        for task, results in self.run(label, data, tasks):
            yield from results or (Skipped(study, name, OUT_OF_TIME) for name in task.names)

    def _shared(self, data: Data) -> Data:
        if self._last is None or self._last[0] is not data:
            self._last = data, self.workers.share(data)
        return self._last[1]


def _in_time(task: Task, data: Data, deadline: float | None) -> Any:
    if task.essential or deadline is None or time.time() < deadline:
        return task.function(data, *task.arguments)
    return None


def _worth_keeping(result: Any) -> bool:
    """A failure may have been the machine's, such as a full disk, so it is tried again."""
    return result is not None and not any(getattr(part, "error", None) for part in result)
