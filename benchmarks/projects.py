"""A corpus in a folder of its own, with this version of aggrexp or with the released one."""

import contextlib
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.common import ROOT, Measured, cold_cache, measure, path, positive, python

NOW, RELEASED = "now", "cae5ca6"
INTERFACES = ("command", "mlflow run", "Python")
OVERRIDES: dict[str, Any] = {}
"""Settings for every search. Without any, the benchmarks time the defaults."""


@cache
def source_of(version: str) -> Path:
    """This checkout, or a commit of its history in the working folder."""
    if version == NOW:
        return ROOT
    folder = Path(tempfile.mkdtemp(dir=Path.cwd()))
    archive = subprocess.run(["git", "archive", version], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder


@dataclass
class Project:
    version: str
    corpus: str
    folder: Path
    environment: dict[str, str]

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        with patch.dict(os.environ, self.environment), contextlib.chdir(self.folder):
            yield

    def run(self, *line: object) -> Measured:
        with self.entered():
            return measure(*line)

    def step(self, step: str, interface: str = "command") -> Measured:
        """`featurize`, `select` or `train` on the corpus."""
        file, label = str(path(self.corpus)), positive(self.corpus)
        settings = [
            f"{key}={json.dumps(value).replace(' ', '')}" for key, value in OVERRIDES.items()
        ]
        if interface == "command":
            flags = [f"--set={setting}" for setting in settings]
            return self.run("aggrexp", step, file, f"--positive={label}", *flags, "--json")
        if interface == "Python":
            arguments = f"{file!r}, positive={label or None!r}, overrides={OVERRIDES!r}"
            return self.run(*python(f"aggrexp.{step}({arguments})"))
        start = "mlflow", "run", source_of(self.version), "--env-manager=local", "-e", step
        parameters = f"-Pcorpus={file}", f"-Ppositive={label}", f"-Pset={' '.join(settings)}"
        return self.run(*start, *parameters)

    @cached_property
    def selection(self) -> Measured:
        """Its first `select`, from a cache that holds only the downloads."""
        return self.step("select")

    @cached_property
    def training(self) -> Measured:
        """Its first `train`, straight after that `select`."""
        assert self.selection
        return self.step("train")

    @property
    def model(self) -> str:
        return "models:/{name}/{version}".format(**self.training.json["model"])


def new_project(version: str, corpus: str) -> Project:
    folder = Path(tempfile.mkdtemp(dir=Path.cwd()))
    environment = cold_cache() | {
        "PYTHONPATH": str(source_of(version) / "src"),
        "MLFLOW_TRACKING_URI": f"sqlite:///{folder}/mlflow.db",
    }
    return Project(version, corpus, folder, environment)


project = cache(new_project)
"""The same project each time, so that all benchmarks share its search and its model."""
