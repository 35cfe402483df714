"""Opens the tracking store, and refuses one that could not take the results."""

import logging
import os
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import mlflow
import mlflow.artifacts
import requests
from filelock import FileLock
from mlflow.entities import Experiment, Run, ViewType
from mlflow.exceptions import MlflowException
from mlflow.store.db.db_types import DATABASE_ENGINES
from mlflow.utils.uri import get_uri_scheme
from sqlalchemy.exc import SQLAlchemyError

from aggrexp.errors import AggrexpError, redacted
from aggrexp.paths import cache_folder
from aggrexp.tracking import sqlite_file
from aggrexp.tracking.client import guarded, steady_client
from aggrexp.tracking.failures import brief, disk_is_full, no_access, refused_access
from aggrexp.tracking.lookup import DEFAULT_URI, SQLITE

EXPERIMENT = "aggrexp"
_UNKNOWN_ID = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")
_CANNOT_CONNECT = (MlflowException, SQLAlchemyError, sqlite3.Error, OSError, ImportError)
"""The last is for a database whose driver is not installed."""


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
        # It prints the traceback of each database error, and then raises that error anyway.
        logging.getLogger("mlflow.store.db.utils").addFilter(_has_no_traceback)
        uri = mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else DEFAULT_URI
        # Two commands must not both create the tables of a new store.
        with FileLock(cache_folder("locks") / "store.lock"):
            try:
                if uri.startswith(("http://", "https://")):
                    _check_server_answers(uri)
                elif uri.startswith(SQLITE):
                    uri = sqlite_file.prepare(uri, create)
                client = steady_client(uri)
                client.search_registered_models(max_results=1)
            except _CANNOT_CONNECT as error:
                if disk_is_full(error):
                    raise
                raise _cannot_open(uri, error) from None
        store = cls(uri, client, None)
        if create and (run_id := os.environ.pop("MLFLOW_RUN_ID", None)):
            store.opened_run = store.run(run_id)
        return store

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    @property
    def has_database(self) -> bool:
        """Whether we speak to the database ourselves, with no server in between."""
        return get_uri_scheme(self.uri) in DATABASE_ENGINES

    @cached_property
    def experiment_id(self) -> str:
        if self.opened_run:
            return self.opened_run.info.experiment_id
        name, chosen_id = map(os.environ.get, ("MLFLOW_EXPERIMENT_NAME", "MLFLOW_EXPERIMENT_ID"))
        if chosen_id:
            experiment = self._experiment_with_id(chosen_id)
        else:
            experiment = self._experiment_named(name or EXPERIMENT)
        if name and name != experiment.name and chosen_id:
            raise AggrexpError(
                f"MLFLOW_EXPERIMENT_ID names the experiment {experiment.name!r}, but "
                f"MLFLOW_EXPERIMENT_NAME is {name!r}. Unset one of them."
            )
        if experiment.lifecycle_stage != "active":
            variable = "MLFLOW_EXPERIMENT_ID" if chosen_id else "MLFLOW_EXPERIMENT_NAME"
            raise AggrexpError(
                f"The experiment {experiment.name!r} was deleted. Restore it ({shell_prefix()}"
                f"mlflow experiments restore -x {experiment.experiment_id}), or name another in "
                f"{variable}."
            )
        return experiment.experiment_id

    def _experiment_with_id(self, experiment_id: str) -> Experiment:
        if experiment := _unless_unknown(self.client.get_experiment, experiment_id):
            return experiment
        raise AggrexpError(
            f"MLFLOW_EXPERIMENT_ID is {experiment_id!r}, but {redacted(self.uri)} has no such "
            "experiment. Mend it, or unset it."
        )

    def _experiment_named(self, name: str) -> Experiment:
        if not self.client.get_experiment_by_name(name):
            try:
                self.client.create_experiment(name)
            except MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":
                    raise
        experiment = self.client.get_experiment_by_name(name)
        assert experiment
        return experiment

    def run(self, run_id: str) -> Run:
        """That run, which must exist and not be deleted."""
        run = _unless_unknown(self.client.get_run, run_id)
        if run is None:
            raise AggrexpError(
                f"There is no run {run_id!r} in {redacted(self.uri)}. Copy its whole Run ID from "
                "the MLflow UI, and check the working folder or MLFLOW_TRACKING_URI."
            )
        if run.info.lifecycle_stage != "active":
            raise AggrexpError(
                f"The run {run_id} ({run.info.run_name}) was deleted. Pick another, or restore "
                f"it: {shell_prefix()}mlflow runs restore --run-id {run_id}"
            )
        return run

    def live_run(self, run_id: str) -> Run | None:
        """That run, unless it was deleted or is gone."""
        run = _unless_unknown(self.client.get_run, run_id)
        return run if run and run.info.lifecycle_stage == "active" else None

    def search(self, tags: dict[str, str], status: str | None = None) -> Iterator[Run]:
        """The live runs of any experiment that have these tags, newest first."""
        terms = [f"tags.`{name}` = '{value}'" for name, value in tags.items()]
        terms += [f"attributes.status = '{status}'"] if status else []
        return self.filtered(" and ".join(terms))

    def filtered(self, condition: str, view: int = ViewType.ACTIVE_ONLY) -> Iterator[Run]:
        """The runs of any experiment that meet one of MLflow's filters, newest first."""
        experiments = [found.experiment_id for found in pages(self.client.search_experiments)]
        return pages(self.client.search_runs, experiments, condition, view)

    def download(self, uri: str, folder: str | Path) -> Path:
        """Copy the files at a `models:/` or other MLflow address into the folder."""
        options = {"dst_path": str(folder), "tracking_uri": self.uri, "registry_uri": self.uri}
        return Path(guarded(self.uri, partial(mlflow.artifacts.download_artifacts, uri, **options)))


def pages(search: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
    """Every result of one of MLflow's paged searches."""
    page = search(*arguments)
    yield from page
    while page.token:
        page = search(*arguments, page_token=page.token)
        yield from page


def shell_prefix() -> str:
    """What must stand before an `mlflow` command where that would take ./mlruns for the store."""
    if mlflow.is_tracking_uri_set() or mlflow.get_tracking_uri().startswith(SQLITE):
        return ""
    return f"MLFLOW_TRACKING_URI={DEFAULT_URI} "


def _unless_unknown(get: Callable[[str], Any], identifier: str) -> Any:
    try:
        return get(identifier)
    except MlflowException as error:
        if error.error_code not in _UNKNOWN_ID:
            raise
        return None


def _has_no_traceback(record: logging.LogRecord) -> bool:
    return not record.exc_info


def _check_server_answers(uri: str) -> None:
    """MLflow itself would retry a dead server for minutes. Any answer will do."""
    try:
        requests.get(f"{uri.rstrip('/')}/health", timeout=10)
    except requests.exceptions.SSLError:
        return  # MLflow has its own settings for certificates.


def _cannot_open(uri: str, error: Exception) -> AggrexpError:
    if refused_access(error):
        return no_access(uri, error)
    if uri.startswith(SQLITE):
        return AggrexpError(
            f"Cannot open the tracking store {sqlite_file.file_of(uri)} ({brief(error)}). Check "
            "that it is MLflow's database, and that its folder is not read-only or full; or name "
            "another in MLFLOW_TRACKING_URI."
        )
    return AggrexpError(
        redacted(
            f"The tracking store {uri} is down, or has no model registry ({brief(error)}). Start "
            "it on a database, mend MLFLOW_TRACKING_URI, or unset that to use ./mlflow.db."
        )
    )
