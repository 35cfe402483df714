"""Opens the tracking store, and refuses one that could not take the results."""

import logging
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

import mlflow
import requests
from filelock import FileLock
from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from aggrexp.errors import AggrexpError, redacted
from aggrexp.paths import cache_folder
from aggrexp.tracking.client import steady_client

EXPERIMENT = "aggrexp"
_SQLITE = "sqlite:///"


@dataclass
class Store:
    uri: str
    client: mlflow.MlflowClient
    opened_run: Run | None
    """The run that `mlflow run` opened for this command."""

    @classmethod
    def open(cls, create: bool = True) -> Self:
        """The store in `MLFLOW_TRACKING_URI`, or `mlflow.db` in the working folder."""
        logging.getLogger("mlflow").setLevel(logging.WARNING)
        uri = mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else f"{_SQLITE}mlflow.db"
        try:
            if uri.startswith(("http://", "https://")):
                _knock(uri)
            # Two commands must not both create the tables of a new store.
            with FileLock(cache_folder("locks") / "store.lock"):
                if uri.startswith(_SQLITE):
                    uri = _prepare_sqlite(uri, create)
                client = steady_client(uri)
                client.search_registered_models(max_results=1)
            run_id = os.environ.pop("MLFLOW_RUN_ID", None) if create else None
            return cls(uri, client, client.get_run(run_id) if run_id else None)
        except AggrexpError:
            raise
        except Exception as error:  # from MLflow, SQLAlchemy, a driver or the network
            cause = " ".join(str(error).split())[:300]
            raise AggrexpError(
                redacted(
                    f"The tracking store {uri} is down, or has no model registry ({cause}). Start "
                    "it on a database, mend MLFLOW_TRACKING_URI, or unset that to use ./mlflow.db."
                )
            ) from None

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    @cached_property
    def experiment_id(self) -> str:
        if self.opened_run:
            return self.opened_run.info.experiment_id
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or EXPERIMENT
        if not self.client.get_experiment_by_name(name):
            try:
                return self.client.create_experiment(name)
            except MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":
                    raise
        experiment = self.client.get_experiment_by_name(name)
        assert experiment
        if experiment.lifecycle_stage != "active":
            raise AggrexpError(
                f"The experiment {name!r} was deleted. Restore it (mlflow experiments restore -x "
                f"{experiment.experiment_id}), or name another in MLFLOW_EXPERIMENT_NAME."
            )
        return experiment.experiment_id

    def run(self, run_id: str) -> Run:
        try:
            return self.client.get_run(run_id)
        except MlflowException as error:
            raise AggrexpError(
                f"There is no run {run_id!r} in {redacted(self.uri)}. Copy its whole Run ID from "
                "the MLflow UI, and check the working folder or MLFLOW_TRACKING_URI."
            ) from error

    def search(self, tags: dict[str, str], status: str | None = None) -> Iterator[Run]:
        """The runs of any experiment that have these tags, newest first."""
        experiments = [found.experiment_id for found in pages(self.client.search_experiments)]
        terms = [f"tags.`{name}` = '{value}'" for name, value in tags.items()]
        terms += [f"attributes.status = '{status}'"] if status else []
        return pages(self.client.search_runs, experiments, " and ".join(terms))


def pages(search: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
    """Every result of one of MLflow's paged searches."""
    page = search(*arguments)
    yield from page
    while page.token:
        page = search(*arguments, page_token=page.token)
        yield from page


def _knock(uri: str) -> None:
    """MLflow itself would retry a dead server for minutes. Any answer will do."""
    try:
        requests.get(f"{uri.rstrip('/')}/health", timeout=10)
    except requests.exceptions.SSLError:
        return  # MLflow has its own settings for certificates.


def _prepare_sqlite(uri: str, create: bool) -> str:
    name, mark, query = uri.removeprefix(_SQLITE).partition("?")
    file = Path(unquote(name)).resolve()
    if not file.exists() and not create:
        raise AggrexpError(
            f"There is no tracking store at {file}. Run `aggrexp train` first, go to the folder "
            "where you ran `select` or `train`, or set MLFLOW_TRACKING_URI."
        )
    if create and file.parent.is_dir():
        with closing(sqlite3.connect(file, timeout=60)) as database:
            # Halves the cost of logging a run, and lets the UI read meanwhile.
            database.execute("PRAGMA journal_mode = WAL")
    return f"{_SQLITE}{file.as_posix()}{mark}{query}"
