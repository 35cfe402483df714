"""Runs MLflow's UI on loopback for as long as it is wanted."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, NoReturn

import requests

from aggrexp.errors import AggrexpError, redacted
from aggrexp.paths import PACKAGE
from aggrexp.tracking.store import Store
from aggrexp.tracking.views import HOST, PORT

_START_SECONDS, _STOP_SECONDS = 120, 3


def choose_port(asked: int | None) -> int:
    """The port that was asked for, or else MLflow's usual one, or else any free one."""
    if asked is None:
        with suppress(OSError):
            return _free(PORT)
    try:
        return _free(asked or 0)
    except (OSError, OverflowError) as error:
        raise AggrexpError(
            f"Cannot listen on port {asked} ({getattr(error, 'strerror', None) or error}). "
            "Name another, or leave out --port to get a free one."
        ) from error


@contextmanager
def running_server(store: Store, port: int) -> Iterator[Callable[[], NoReturn]]:
    """A server that answers. What this yields blocks until the server fails."""
    command = [
        *(sys.executable, "-m", "uvicorn", "--factory", "aggrexp.tracking.ui_app:create_app"),
        *("--app-dir", str(PACKAGE.parent), "--host", HOST, "--port", str(port), "--workers", "1"),
        *("--no-access-log", "--timeout-graceful-shutdown", str(_STOP_SECONDS)),
    ]
    environment = os.environ | {
        # The address may hold a password, and anyone can read a command line.
        "MLFLOW_BACKEND_STORE_URI": store.uri,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    with tempfile.TemporaryFile("a+", errors="replace") as output:
        server = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )

        def wait() -> NoReturn:
            server.wait()
            raise _failure("stopped", output)

        try:
            if not _answers(server, port):
                raise _failure("did not start", output)
            yield wait
        finally:
            _stop(server)


def _free(port: int) -> int:
    with socket.create_server((HOST, port)) as probe:
        return probe.getsockname()[1]


def _answers(server: subprocess.Popen[bytes], port: int) -> bool:
    deadline = time.monotonic() + _START_SECONDS
    with requests.Session() as session:
        session.trust_env = False  # A proxy cannot reach our loopback.
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(requests.RequestException):
                if session.get(f"http://{HOST}:{port}/health", timeout=5).ok:
                    return True
            time.sleep(0.2)
    return False


def _stop(server: subprocess.Popen[bytes]) -> None:
    server.terminate()
    try:
        server.wait(10 * _STOP_SECONDS)
    except subprocess.TimeoutExpired:
        server.kill()


def _failure(what: str, output: IO[str]) -> AggrexpError:
    output.seek(0)
    last_lines = "\n".join(redacted(output.read()).strip().splitlines()[-5:])
    return AggrexpError(
        f"The MLflow server {what}. Run `aggrexp ui` again. It last said:\n{last_lines}"
    )
