"""MLflow's client, proof against a call that is cut off half-way."""

import signal
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import mlflow
import requests
from mlflow.exceptions import MlflowException

_CUT_OFF = ("Connection broken", "Connection aborted")
_PAUSES_S = (0.5, 1, 2, 4, 8)
"""A server that is going down may accept, and cut off, the next request too."""


def steady_client(uri: str) -> mlflow.MlflowClient:
    guard = _uninterrupted if uri.startswith("sqlite") else _insistent
    return cast(mlflow.MlflowClient, _Guarded(mlflow.MlflowClient(uri), guard))


class _Guarded:
    def __init__(self, client: mlflow.MlflowClient, guard: Callable[..., Any]) -> None:
        self._client, self._guard = client, guard

    def __getattr__(self, name: str) -> Callable[..., Any]:
        method = getattr(self._client, name)
        return lambda *arguments, **options: self._guard(partial(method, *arguments, **options))


def _insistent(call: Callable[[], Any]) -> Any:
    """MLflow retries a request while its server restarts, but not one whose answer was cut off."""
    for pause in _PAUSES_S:
        try:
            return call()
        except (MlflowException, requests.RequestException) as error:
            if not any(sign in str(error) for sign in _CUT_OFF):
                raise
        time.sleep(pause)
    return call()


def _uninterrupted(call: Callable[[], Any]) -> Any:
    """Ctrl-C waits for the call. Inside one it can leave SQLite locked, and the runs open."""
    if threading.current_thread() is not threading.main_thread():
        return call()
    caught: list[int] = []
    stops = (signal.SIGINT, signal.SIGTERM)
    held = [stop for stop in stops if signal.getsignal(stop) is signal.default_int_handler]
    try:
        for stop in held:
            signal.signal(stop, lambda number, _: caught.append(number))
        return call()
    finally:
        for stop in held:
            signal.signal(stop, signal.default_int_handler)
        if caught:
            raise KeyboardInterrupt
