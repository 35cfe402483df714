"""Time and memory of every command, cold and warm, through the interfaces that offer it."""

import sys
import time
from collections.abc import Iterator, Mapping

import pandas as pd

from benchmarks.common import (
    ROOT,
    Measured,
    cold_cache,
    cold_select,
    corpus,
    gigabytes,
    measure,
    path,
    positive,
    show,
    timed,
)
from benchmarks.server import served

INTERFACES = ("command", "mlflow run", "Python")
SMALL = 1500
"""An interface adds a fixed cost, so larger corpora take each long step through only one."""
REQUEST = 500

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
    yield "featurize, cold, command", _through("command", "featurize", name, cold_cache()).cost
    selection = cold_select(name)
    yield "select, cold, command", selection.cost
    print(f"Its winner is {selection.json['best']['name']}: {selection.cost}", flush=True)

    warm = selection.env
    for step, interface_if_large in (("featurize", "Python"), ("select", "mlflow run")):
        for interface in INTERFACES if len(texts) < SMALL else [interface_if_large]:
            yield f"{step}, warm, {interface}", _through(interface, step, name, warm).cost
    for interface in INTERFACES[1:] if len(texts) < SMALL else ():
        yield f"train, warm, {interface}", _through(interface, "train", name, warm).cost
    trained = _through("command", "train", name, warm)
    yield "train, warm, command", trained.cost

    uri = "models:/{name}/{version}".format(**trained.json["model"])
    model, labels = f"--model={uri}", f"--positive={positive(name)}"
    for step, line in {
        "report": ["report", "--run", selection.json["run_id"]],
        "evaluate, the held-out quarter": ["evaluate", path(name), labels, model],
        "predict, one comment": ["predict", model, "Shut up, nobody asked you."],
        "predict --file": ["predict", model, "--file", path(name), "--out", "scored.csv"],
    }.items():
        yield step, measure("aggrexp", *line, env=warm).cost
    yield from _serving(uri, texts[::4])


def _through(interface: str, step: str, name: str, env: Mapping[str, str]) -> Measured:
    source, label = str(path(name)), positive(name)
    project = "mlflow", "run", ROOT, "--env-manager=local", "-e", step
    call = f"import aggrexp; aggrexp.{step}({source!r}, positive={label or None!r})"
    lines = {
        "command": ["aggrexp", step, source, f"--positive={label}", "--json"],
        "mlflow run": [*project, "-P", f"corpus={source}", "-P", f"positive={label}"],
        "Python": [sys.executable, "-c", call],
    }
    return measure(*lines[interface], env=env)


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
