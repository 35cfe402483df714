"""Registered versions and their aliases."""

import tempfile
from pathlib import Path

import mlflow.artifacts
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from aggrexp.errors import AggrexpError, redacted
from aggrexp.models.detector import Detector
from aggrexp.paths import cache_folder
from aggrexp.tracking.store import Store, pages

PREFIX, CHAMPION, CHALLENGER = "aggrexp-", "champion", "challenger"


def register(
    store: Store, name: str, model_id: str, run_id: str, card: str, tags: dict[str, str]
) -> int:
    """A new version without an alias. `run_id` is the run that chose it."""
    try:
        store.client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    version = store.client.create_model_version(
        name, f"models:/{model_id}", run_id, tags, description=card[:5000], model_id=model_id
    )
    return int(version.version)


def set_alias(store: Store, name: str, alias: str, version: int) -> None:
    store.client.set_registered_model_alias(name, alias, str(version))


def champions(store: Store) -> list[ModelVersion]:
    """Every champion, the one registered last first."""
    models = pages(store.client.search_registered_models, f"name LIKE '{PREFIX}%'")
    versions = [
        store.client.get_model_version(model.name, model.aliases[CHAMPION])
        for model in models
        if CHAMPION in model.aliases
    ]
    return sorted(versions, key=lambda version: -version.creation_timestamp)


def version_uri(version: ModelVersion) -> str:
    return f"models:/{version.name}/{version.version}"


def latest_champion(store: Store) -> str:
    if found := champions(store):
        return version_uri(found[0])
    raise AggrexpError(
        f"No champion is registered in {redacted(store.uri)}. "
        "Run `aggrexp train`, or name a model with --model."
    )


def fetch_model(store: Store, uri: str) -> Detector:
    """The detector at a `models:/` or other MLflow address."""
    download = tempfile.TemporaryDirectory(dir=cache_folder("downloads"))
    try:
        folder = mlflow.artifacts.download_artifacts(
            uri, dst_path=download.name, tracking_uri=store.uri, registry_uri=store.uri
        )
    except (MlflowException, OSError) as error:
        known = ", ".join(f"models:/{v.name}@{CHAMPION}" for v in champions(store)) or "none"
        raise AggrexpError(
            redacted(f"Cannot load the model {uri} ({error}). The champions are: {known}.")
        ) from error
    return Detector.load(Path(folder), keep=download)
