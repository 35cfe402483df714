"""Registered models, their versions and their aliases."""

import re
import shlex
import tempfile
import time
from typing import Any

from filelock import FileLock
from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException

from aggrexp.cache import digest
from aggrexp.errors import AggrexpError, redacted, unknown_name
from aggrexp.models.detector import Detector
from aggrexp.models.storage import load_copy
from aggrexp.paths import cache_folder
from aggrexp.tracking.lookup import (
    ADDRESS,
    CHALLENGER,
    CHAMPION,
    OURS,
    PREFIX,
    PROMOTED_AT,
    alias_to_show,
    find_locally,
)
from aggrexp.tracking.model_pages import show_as_registered
from aggrexp.tracking.store import Store, pages

_REFUSALS = ("INVALID_PARAMETER_VALUE", "BAD_REQUEST", "PERMISSION_DENIED")
_LONGEST_DESCRIPTION = 5000  # MLflow's limit.


def locked(store: Store) -> FileLock:
    """Held from choosing a model's name to setting its alias. It binds this machine alone."""
    return FileLock(cache_folder("locks") / f"registry-{digest(store.uri)}.lock")


def registered_model(store: Store, name: str) -> RegisteredModel | None:
    try:
        return store.client.get_registered_model(name)
    except MlflowException as error:
        if error.error_code == "RESOURCE_DOES_NOT_EXIST":
            return None
        if error.error_code in _REFUSALS:
            raise _refused(name, error) from error
        raise


def reserve(store: Store, name: str) -> None:
    """Make the model, without versions. Only that shows whether the registry takes its name."""
    if not re.fullmatch(r"\w([\w.+ -]*\w)?", name):
        raise AggrexpError(
            f"{name!r} cannot stand in a model's address. Give --name letters, digits, "
            "dots, hyphens and underscores."
        )
    try:
        store.client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_ALREADY_EXISTS", *_REFUSALS):
            raise
        # Someone may be allowed to add versions, though not models.
        if registered_model(store, name) is None:
            raise _refused(name, error) from error


def _refused(name: str, error: MlflowException) -> AggrexpError:
    return AggrexpError(
        redacted(
            f"The model registry does not take the name {name!r} ({error.message[:300]}). "
            "Give `train` one that it takes with --name; Unity Catalog wants CATALOG.SCHEMA.MODEL."
        )
    )


def register(
    store: Store, name: str, model_id: str, run_id: str, card: str, tags: dict[str, str]
) -> ModelVersion:
    """A new version without an alias. `run_id` is the run that chose it."""
    store.client.set_registered_model_tag(name, OURS, "true")
    source, description = f"models:/{model_id}", card[:_LONGEST_DESCRIPTION]
    store.client.create_model_version(
        name, source, run_id, tags, description=description, model_id=model_id
    )
    # A request whose answer was lost is sent again, and the registry then serves it twice.
    first, *repeats = (version for version in versions(store, name) if version.source == source)
    for repeat in repeats:
        store.client.delete_model_version(name, str(repeat.version))
    show_as_registered(store, first)
    return first


def versions(store: Store, name: str) -> list[ModelVersion]:
    """Oldest first. MLflow's search leaves out their aliases."""
    found = pages(store.client.search_model_versions, f'name = "{name}"')
    return sorted(found, key=lambda version: int(version.version))


def aliases_of(model: RegisteredModel, version: int | str) -> list[str]:
    """With `champion` first."""
    names = (alias for alias, number in model.aliases.items() if int(number) == int(version))
    return sorted(names, key=lambda alias: (alias != CHAMPION, alias))


def champion_of(store: Store, name: str) -> ModelVersion | None:
    model = registered_model(store, name)
    if model is None or CHAMPION not in model.aliases:
        return None
    return store.client.get_model_version(name, model.aliases[CHAMPION])


def make_champion(store: Store, version: ModelVersion) -> None:
    """Its model also becomes the default one."""
    name, number = version.name, str(version.version)
    store.client.set_registered_model_alias(name, CHAMPION, number)
    store.client.set_registered_model_tag(name, PROMOTED_AT, str(time.time_ns() // 1_000_000))
    if CHALLENGER in aliases_of(store.client.get_registered_model(name), number):
        store.client.delete_registered_model_alias(name, CHALLENGER)


def make_challenger(store: Store, version: ModelVersion) -> None:
    store.client.set_registered_model_alias(version.name, CHALLENGER, str(version.version))


def is_ours(model: RegisteredModel) -> bool:
    """The earliest models have only their name to show it."""
    return OURS in model.tags or model.name.startswith(PREFIX)


def our_models(store: Store) -> list[RegisteredModel]:
    # Some registries take no filter here.
    models = filter(is_ours, pages(store.client.search_registered_models))
    return sorted(models, key=lambda model: model.name)


def champions(store: Store) -> list[ModelVersion]:
    """Every champion, the one promoted last first."""
    dated = []
    for model in our_models(store):
        if CHAMPION in model.aliases:
            version = store.client.get_model_version(model.name, model.aliases[CHAMPION])
            dated.append((int(model.tags.get(PROMOTED_AT, version.creation_timestamp)), version))
    return [version for _, version in sorted(dated, key=lambda pair: pair[0], reverse=True)]


def latest_champion(store: Store) -> str:
    if found := champions(store):
        return version_uri(found[0])
    way = "Run `aggrexp train`"
    for model in our_models(store):
        if CHALLENGER in model.aliases:
            command = promote_command(model.name, model.aliases[CHALLENGER])
            way = f"`aggrexp train` has left only a challenger. Promote it with `{command}`"
    raise AggrexpError(
        f"No champion is registered in {redacted(store.uri)}. {way}, or name a model with --model. "
        "To score with no labels of your own, give --model pretrained."
    )


def promote_command(name: str, version: int | str) -> str:
    return f"aggrexp promote {shlex.quote(name)} {version}"


def version_uri(version: ModelVersion) -> str:
    return f"models:/{version.name}/{version.version}"


def find_version(store: Store, name: str, wanted: str) -> ModelVersion:
    """By its number, an alias or `latest`."""
    model = registered_model(store, name)
    if model is None:
        raise unknown_name("model", name, [known.name for known in our_models(store)] or ["none"])
    known = {str(version.version): version for version in versions(store, name)}
    if known:
        known |= {"latest": [*known.values()][-1]}
    known |= {alias: known[str(number)] for alias, number in model.aliases.items()}
    if wanted not in known:
        raise unknown_name(f"version of {name}:", wanted, known or ["none"])
    return known[wanted]


def pinned(store: Store, uri: str) -> tuple[str, dict[str, Any] | None]:
    """An address whose model cannot change, and its name, version and alias where it has them."""
    if found := version_at(store, uri):
        version, facts = found
        return version_uri(version), facts
    return uri, None


def version_at(store: Store, uri: str) -> tuple[ModelVersion, dict[str, Any]] | None:
    """The version that an address names now, with its name, number and alias."""
    address = ADDRESS.fullmatch(uri)
    if address is None:
        return None
    try:
        version = find_version(store, address["name"], address["version"])
    except AggrexpError:
        return None  # It may name a stage. If not, loading it will say what there is.
    aliases = aliases_of(store.client.get_registered_model(version.name), version.version)
    return version, version_facts(version, alias_to_show(aliases, address["version"]))


def version_facts(version: ModelVersion, alias: str | None) -> dict[str, Any]:
    return {"name": version.name, "version": int(version.version), "alias": alias}


def fetch_model(store: Store, uri: str) -> Detector:
    """The detector at a `models:/` or other MLflow address."""
    if found := find_locally(uri, store.uri):  # MLflow copies a few hundred small files slowly.
        return load_copy(found[0])
    download = tempfile.TemporaryDirectory(dir=cache_folder("downloads"))
    try:
        folder = store.download(uri, download.name)
    except (MlflowException, OSError) as error:
        known = ", ".join(f"models:/{v.name}@{CHAMPION}" for v in champions(store)) or "none"
        raise AggrexpError(
            redacted(f"Cannot load the model {uri} ({error}). The champions are: {known}.")
        ) from error
    return Detector.load(folder, keep=download)
