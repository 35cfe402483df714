"""`aggrexp serve` under load, beside `mlflow models serve`, and through a promotion.

`python -m benchmarks.service --help` lists the sizes that can be set.
"""

import argparse
import itertools
import json
import random
import re
import selectors
import socket
import subprocess
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import aggrexp
from aggrexp.tracking.store import Store
from benchmarks import common
from benchmarks.server import MLFLOWS, OURS, Server, running

CLIENTS = 16
WARM_UP = 100
COMPARED = 300
"""So many of the scores are compared with `predict`'s."""
NAME = "aggrexp-under-load"
CONTENT_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


@dataclass
class Answer:
    """While requests are timed it is only received, as the clients share the server's cores."""

    text: str
    request: bytes
    started: float = 0.0
    seconds: float = 0.0
    received: bytes = b""

    @property
    def is_whole(self) -> bool:
        head, end_of_head, content = self.received.partition(b"\r\n\r\n")
        return bool(end_of_head) and len(content) >= int(CONTENT_LENGTH.search(head)[1])

    @cached_property
    def body(self) -> dict[str, Any] | None:
        """None for any status but 200."""
        head, _, content = self.received.partition(b"\r\n\r\n")
        return json.loads(content) if head.split()[1] == b"200" else None


def send(server: Server, port: int, texts: Iterable[str]) -> tuple[list[Answer], float]:
    """Each client sends one comment at a time, over a bare socket that stays open."""
    answers = [Answer(text, _request(server, port, text)) for text in texts]
    unsent, clients = iter(answers), selectors.DefaultSelector()

    def send_next(client: socket.socket) -> None:
        if answer := next(unsent, None):
            clients.register(client, selectors.EVENT_READ, answer)
            answer.started = time.perf_counter()
            client.sendall(answer.request)
        else:
            client.close()

    started = time.perf_counter()
    for _ in range(CLIENTS):
        send_next(socket.create_connection(("127.0.0.1", port)))
    while clients.get_map():
        for ready, _ in clients.select():
            client, answer = ready.fileobj, ready.data
            if not (piece := client.recv(65536)):
                raise ConnectionError("The server closed a connection.")
            answer.received += piece
            if answer.is_whole:
                answer.seconds = time.perf_counter() - answer.started
                clients.unregister(client)
                send_next(client)
    return answers, time.perf_counter() - started


def _request(server: Server, port: int, text: str) -> bytes:
    body = json.dumps({server.field: [text]})
    return (
        f"POST {server.path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    ).encode()


def summary(answers: list[Answer], seconds: float) -> dict[str, Any]:
    median, p99, worst = np.percentile([1000 * each.seconds for each in answers], [50, 99, 100])
    return {
        "requests": len(answers),
        "errors": sum(each.body is None for each in answers),
        "a second": len(answers) / seconds,
        "median ms": median,
        "p99 ms": p99,
        "worst ms": worst,
    }


def processor_seconds(process: psutil.Process) -> float:
    return sum(sum(member.cpu_times()[:2]) for member in [process, *process.children(True)])


def under_load(server: Server, model: Path, texts: list[str]) -> dict[str, Any]:
    with running(server, model) as (port, process):
        send(server, port, texts[:WARM_UP])
        before = processor_seconds(process)
        answers, seconds = send(server, port, texts[WARM_UP:])
        spent = processor_seconds(process) - before
    compared = [each for each in answers if each.body][:COMPARED]
    expected = aggrexp.load_model(model).predict([each.text for each in compared])["probability"]
    found = [each.body["predictions"][0]["probability"] for each in compared]
    return {
        "server": server.command.partition(" -")[0],
        **summary(answers, seconds),
        "processor ms each": 1000 * spent / len(answers),
        "from predict": np.abs(expected - found).max(),
    }


def through_a_promotion(model: Path, texts: list[str], count: int) -> None:
    """A row for each tenth. `aggrexp promote` starts with the sixth, while requests go on."""
    registry = Store.open().client
    registry.create_registered_model(NAME)
    for _ in range(2):
        registry.create_model_version(NAME, model.as_uri())
    aggrexp.promote(NAME, 1)
    distinct = (f"{text} {number}" for number, text in enumerate(itertools.cycle(texts)))
    rows = []
    with running(OURS, f"models:/{NAME}@champion") as (port, process):
        for tenth in range(10):
            if tenth == 5:
                promotion = subprocess.Popen(
                    ["aggrexp", "promote", NAME, "2"], stdout=subprocess.DEVNULL
                )
            answers, seconds = send(OURS, port, itertools.islice(distinct, count // 10))
            versions = Counter(each.body["model"]["version"] for each in answers if each.body)
            served = {"version 1": versions[1], "version 2": versions[2]}
            rows.append(summary(answers, seconds) | served | {"GB": common.gigabytes(process)})
    common.show(rows)
    if promotion.wait() or not rows[-1]["version 2"]:
        raise RuntimeError("The promotion had not taken effect by the last request.")


def trained() -> Path:
    common.measure("aggrexp", "train", common.path("formspring"), "--name", "aggrexp-served")
    return Store.open().download("models:/aggrexp-served/1", Path.cwd() / "served")


def main(
    model: Path | None = None, ours: int = 6000, mlflows: int = 1000, soak: int = 200_000
) -> None:
    model = model or trained()
    texts = list(dict.fromkeys(common.corpus("formspring").texts))
    random.Random(0).shuffle(texts)
    sizes = [(server, count) for server, count in ((OURS, ours), (MLFLOWS, mlflows)) if count]
    if sizes:
        common.show(
            [under_load(server, model, texts[: WARM_UP + count]) for server, count in sizes]
        )
    if soak:
        through_a_promotion(model, texts, soak)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.service",
        epilog="A count of 0 leaves its part out.",
        argument_default=argparse.SUPPRESS,
    )
    parser.add_argument(
        "--model",
        type=lambda folder: Path(folder).resolve(),
        help="the folder of an MLflow model (default: train one on Formspring)",
    )
    parser.add_argument("--ours", type=int, help="requests to aggrexp serve (default: 6000)")
    parser.add_argument("--mlflows", type=int, help="to mlflow models serve (default: 1000)")
    parser.add_argument("--soak", type=int, help="around the promotion (default: 200000)")
    parser.add_argument("--data", type=Path, default=common.DATA, help="the research corpora")
    options = vars(parser.parse_args())
    common.DATA = options.pop("data").resolve()
    with common.scratch():
        main(**options)
