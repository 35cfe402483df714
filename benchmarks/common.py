"""The corpora, scratch folders, and commands run under a clock."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

import aggrexp
from aggrexp.corpus.corpus import Corpus
from aggrexp.corpus.load import SAMPLE
from aggrexp.paths import cache_folder

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"
FILES = {
    "jigsaw": "jigsaw/balanced.csv",
    "natural": "jigsaw/natural.csv",
    "formspring": "formspring/formspring_data.csv",
    "fox": "fox_news/fox-news-comments.json",
    "impermium": "impermium/train.csv",
    "davidson": "davidson/labeled_data.csv",
    "hatecheck": "hatecheck/test_suite_cases.csv",
    "wiki": "thesis/wiki_features.csv",
}
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def path(name: str) -> Path:
    """A real corpus, the sample, or one that a benchmark has written to the working folder."""
    if name in FILES:
        return DATA / FILES[name]
    return SAMPLE if name == "sample" else Path(f"{name}.csv").resolve()


def positive(name: str) -> str:
    return "0,1" if name == "davidson" else ""


def corpus(name: str) -> Corpus:
    return aggrexp.load_corpus(path(name), positive=positive(name) or None)


@contextlib.contextmanager
def scratch() -> Iterator[None]:
    """An empty working folder, and so an empty tracking store."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{folder}/mlflow.db"
        yield


def cold_cache() -> dict[str, str]:
    """The environment for a cache that holds the downloaded models and nothing else."""
    folder = Path(tempfile.mkdtemp(dir=Path.cwd()))
    for name in ("spacy", "encoders"):
        (folder / name).symlink_to(cache_folder(name))
    return {"AGGREXP_CACHE": str(folder)}


@dataclass
class Measured:
    seconds: float
    gigabytes: float
    out: str

    @property
    def json(self) -> Any:
        return json.loads(self.out)

    @property
    def cost(self) -> dict[str, float]:
        return {"seconds": self.seconds, "GB": self.gigabytes}


def measure(*line: object, env: Mapping[str, str] | None = None) -> Measured:
    """Wall time, and the peak memory of the command and its workers together."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started, peak = time.perf_counter(), 0.0
        process = psutil.Popen(
            list(map(str, line)), stdout=out, stderr=err, env=os.environ | dict(env or {})
        )
        while True:
            try:
                code = process.wait(0.25)
                break
            except psutil.TimeoutExpired, subprocess.TimeoutExpired:
                peak = max(peak, gigabytes(process))
        seconds = time.perf_counter() - started
        out.seek(0), err.seek(0)
        if code:
            raise RuntimeError(err.read())
        return Measured(seconds, peak, out.read())


def python(call: str) -> list[str]:
    return [sys.executable, "-c", f"import aggrexp; {call}"]


@cache
def cold_select(name: str, jobs: int = 2) -> Measured:
    """The default `select` from a cold cache, which several benchmarks need."""
    flags = f"--positive={positive(name)}", f"--set=jobs={jobs}", "--json"
    return measure("aggrexp", "select", path(name), *flags, env=cold_cache())


def gigabytes(process: psutil.Process) -> float:
    """Pages that processes share are counted once (PSS), where the system can tell."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)]:
            memory = member.memory_full_info()
            total += getattr(memory, "pss", memory.rss)
    return total / 1e9


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - started, result


def f1_at_best_threshold(
    labels: np.ndarray, scores: np.ndarray, tuning: np.ndarray, test: np.ndarray
) -> float:
    """A peer's held-out F1, at the threshold that is best on the `tuning` rows."""
    from sklearn.metrics import f1_score, precision_recall_curve

    precision, recall, cuts = precision_recall_curve(labels[tuning], scores[tuning])
    cut = cuts[np.argmax((precision * recall / (precision + recall + 1e-12))[:-1])]
    return f1_score(labels[test], scores[test] >= cut)


def show(rows: Sequence[Mapping[str, Any]] | pd.DataFrame) -> None:
    table = pd.DataFrame(rows).to_string(index=False, float_format="{:.4g}".format)
    print(table, end="\n\n", flush=True)
