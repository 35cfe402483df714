"""A registered model behind `mlflow models serve`, on loopback."""

import contextlib
import socket
import subprocess
import time
from collections.abc import Callable, Iterator

import psutil
import requests

Post = Callable[[list[str]], requests.Response]


@contextlib.contextmanager
def served(uri: str) -> Iterator[tuple[Post, psutil.Process]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, line = f"http://127.0.0.1:{port}", f"mlflow models serve -m {uri} --env-manager local"
    server = psutil.Popen(
        [*line.split(), f"--port={port}"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )

    def post(texts: list[str]) -> requests.Response:
        return requests.post(f"{url}/invocations", json={"inputs": texts}, timeout=300)

    try:
        for _ in range(1200):
            time.sleep(0.1)
            with contextlib.suppress(requests.ConnectionError):
                requests.get(f"{url}/ping", timeout=60)
                break
        yield post, server
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()
