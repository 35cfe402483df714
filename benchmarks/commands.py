"""Time and memory of every command, cold and warm, through the interfaces that offer it."""

import time
from collections.abc import Iterator, Mapping

import pandas as pd

from benchmarks.common import (
    cold_cache,
    cold_select,
    corpus,
    gigabytes,
    measure,
    path,
    positive,
    python,
    show,
    through,
    timed,
)
from benchmarks.server import served

INTERFACES = ("command", "mlflow run", "Python")
SMALL = 2000
"""A larger corpus is read cold by the command alone, and selected warm by the other two."""
REQUEST = 500
COMMENT = "Shut up, nobody asked you."

Cost = Mapping[str, float]


def main() -> None:
    show([{"command": "--help", "seconds": measure("aggrexp", "--help").seconds}])
    for name in ("sample", "fox", "jigsaw", "davidson"):
        show(costs(name).reset_index())


def costs(name: str) -> pd.DataFrame:
    texts = corpus(name).texts
    print(f"{name}: {len(texts):,} comments", flush=True)
    return pd.DataFrame(dict(_steps(name, texts))).T.rename_axis("step")


def _steps(name: str, texts: list[str]) -> Iterator[tuple[str, Cost]]:
    small = len(texts) < SMALL
    for interface in INTERFACES if small else INTERFACES[:1]:
        cold = through(interface, "featurize", name, cold_cache())
        yield f"featurize, cold, {interface}", cold.cost
    selection = cold_select(name)
    yield "select, cold, command", selection.cost
    print(f"Its winner is {selection.json['best']['name']}: {selection.cost}", flush=True)
    for interface in INTERFACES[1:] if small else ():
        yield f"select, cold, {interface}", through(interface, "select", name, cold_cache()).cost

    warm = {}
    for step in ("featurize", "select", "train"):
        for interface in INTERFACES if small or step != "select" else INTERFACES[1:]:
            warm[step, interface] = through(interface, step, name, selection.env)
            yield f"{step}, warm, {interface}", warm[step, interface].cost

    uri = "models:/{name}/{version}".format(**warm["train", "command"].json["model"])
    for step, line in _with_model(name, uri, selection.json["run_id"]).items():
        yield step, measure(*line, env=selection.env).cost
    yield from _serving(uri, texts[::4])


def _with_model(name: str, uri: str, run: str) -> dict[str, list[str]]:
    file, label, model = str(path(name)), positive(name), f"--model={uri}"
    return {
        "report": ["aggrexp", "report", "--run", run],
        "evaluate, command": ["aggrexp", "evaluate", file, f"--positive={label}", model],
        "evaluate, Python": python(
            f"aggrexp.evaluate({file!r}, positive={label!r}, model={uri!r})"
        ),
        "predict one, command": ["aggrexp", "predict", model, COMMENT],
        "predict one, Python": python(f"aggrexp.load_model({uri!r}).predict([{COMMENT!r}])"),
        "predict --file": ["aggrexp", "predict", model, "--file", file, "--out", "scored.csv"],
    }


def _serving(uri: str, texts: list[str]) -> Iterator[tuple[str, Cost]]:
    started = time.perf_counter()
    with served(uri) as (post, server):
        post(texts[:1]).raise_for_status()
        first = {"seconds": time.perf_counter() - started, "GB": gigabytes(server)}
        seconds = peak = 0.0
        for start in range(0, len(texts), REQUEST):
            took, answer = timed(post, texts[start : start + REQUEST])
            answer.raise_for_status()
            seconds, peak = seconds + took, max(peak, gigabytes(server))
    yield "served, start to first answer", first
    yield "served, a quarter", {"seconds": seconds, "GB": peak}
