"""Writes a finished run to a local store in one transaction.

MLflow's client takes three calls and eight transactions for a run, which is longer than a subset
takes to fit. The rows here are the ones that it would write, as a test checks.
"""

import math
import time
from collections.abc import Mapping
from functools import cache

from mlflow.entities import Experiment
from mlflow.utils.mlflow_tags import MLFLOW_RUN_NAME
from mlflow.utils.uri import append_to_uri_path
from sqlalchemy import Engine, create_engine

_PATIENCE_S = 60  # for another command's write to end
_RUN = """
    INSERT INTO runs (
        run_uuid, name, experiment_id, artifact_uri, start_time, end_time, status, lifecycle_stage,
        user_id, source_type, source_name, entry_point_name, source_version
    ) VALUES (?, ?, ?, ?, ?, ?, 'FINISHED', 'active', 'unknown', 'UNKNOWN', '', '', '')
"""
_TEXT = "INSERT INTO {table} (run_uuid, key, value) VALUES (?, ?, ?)"
_METRIC = """
    INSERT INTO {table} (run_uuid, key, value, is_nan, timestamp, step) VALUES (?, ?, ?, ?, ?, 0)
"""


def write_whole_run(
    uri: str,
    experiment: Experiment,
    run_id: str,
    name: str,
    metrics: Mapping[str, float],
    params: Mapping[str, str],
    tags: Mapping[str, str],
) -> None:
    now = int(time.time() * 1000)
    artifacts = append_to_uri_path(experiment.artifact_location, run_id, "artifacts")
    # SQL has no NaN, so MLflow stores a 0 and a mark.
    numbers = [
        (run_id, key, 0.0 if math.isnan(value) else float(value), math.isnan(value), now)
        for key, value in metrics.items()
    ]
    run = run_id, name, experiment.experiment_id, artifacts, now, now
    with _engine(uri).begin() as database:
        database.exec_driver_sql(_RUN, run)
        for table, texts in (("params", params), ("tags", {**tags, MLFLOW_RUN_NAME: name})):
            rows = [(run_id, key, value) for key, value in texts.items()]
            database.exec_driver_sql(_TEXT.format(table=table), rows)
        for table in ("metrics", "latest_metrics"):
            database.exec_driver_sql(_METRIC.format(table=table), numbers)


@cache
def _engine(uri: str) -> Engine:
    return create_engine(uri, connect_args={"timeout": _PATIENCE_S})
