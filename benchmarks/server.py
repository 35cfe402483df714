"""A model behind `aggrexp serve` or `mlflow models serve`, on loopback."""

import contextlib
import socket
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import psutil
import requests

Post = Callable[[list[str]], requests.Response]


@dataclass(frozen=True)
class Server:
    command: str
    health: str
    path: str
    field: str
    """Where a request holds its comments."""


OURS = Server("aggrexp serve --model {}", "/health", "/v1/score", "comments")
MLFLOWS = Server("mlflow models serve --env-manager local -m {}", "/ping", "/invocations", "inputs")


@contextlib.contextmanager
def running(server: Server, model: object) -> Iterator[tuple[int, psutil.Process]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    line = [*(word.format(model) for word in server.command.split()), f"--port={port}"]
    with tempfile.TemporaryFile("a+") as log:
        process = psutil.Popen(line, stdout=log, stderr=log)
        try:
            while not _answers(f"http://127.0.0.1:{port}{server.health}"):
                if process.poll() is not None:
                    log.seek(0)
                    raise RuntimeError(log.read())
                time.sleep(0.1)
            yield port, process
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                for member in [*process.children(recursive=True), process]:
                    member.kill()


@contextlib.contextmanager
def served(uri: str) -> Iterator[tuple[Post, psutil.Process]]:
    with running(MLFLOWS, uri) as (port, process):
        url = f"http://127.0.0.1:{port}{MLFLOWS.path}"
        yield lambda texts: requests.post(url, json={MLFLOWS.field: texts}, timeout=300), process


def _answers(url: str) -> bool:
    try:
        return requests.get(url, timeout=300).ok
    except requests.ConnectionError:
        return False
