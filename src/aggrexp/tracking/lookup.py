"""Finds a registered model's folder in a local SQLite store, without MLflow.

Importing MLflow takes two seconds, which is most of `predict` on a few comments. This reads the
usual case straight from its tables. Every other case, and every fault, is left to `registry.py`.
"""

import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from aggrexp.tracking.moving import as_path, follow_move

SQLITE = "sqlite:///"
DEFAULT_URI = f"{SQLITE}mlflow.db"
PREFIX, CHAMPION, CHALLENGER = "aggrexp-", "champion", "challenger"
OURS, PROMOTED_AT = "aggrexp.model", "aggrexp.promoted_at"
ADDRESS = re.compile(r"models:/(?P<name>[^/@]+)[/@](?P<version>[^/@]+)/?")

_OTHER_REGISTRIES = ("MLFLOW_REGISTRY_URI", "MLFLOW_ENABLE_WORKSPACES", "MLFLOW_WORKSPACE")
_PLAIN_SQLITE = re.compile(rf"{SQLITE}(?P<file>[^?%]+)")
_LATEST_CHAMPION = """
    SELECT name FROM registered_model_aliases AS aliases
    JOIN model_versions USING (workspace, name, version)
    WHERE workspace = 'default' AND alias = :champion AND (
        name GLOB :prefix || '*'
        OR name IN (SELECT name FROM registered_model_tags WHERE key = :ours)
    )
    ORDER BY coalesce(
        (SELECT CAST(value AS INTEGER) FROM registered_model_tags AS tags
         WHERE key = :promoted_at AND tags.name = aliases.name),
        creation_time
    ) DESC, name
"""
_ALIASES = """
    SELECT alias, version FROM registered_model_aliases WHERE workspace = 'default' AND name = ?
"""
_LOCATIONS = """
    SELECT version, storage_location FROM model_versions
    WHERE workspace = 'default' AND name = ? AND current_stage != 'Deleted_Internal'
"""

Found = tuple[Path, dict[str, Any]]
"""The folder of a version's detector, and its name, number and alias."""


def find_locally(uri: str | None, store_uri: str | None = None) -> Found | None:
    """The version at a `models:/` address, or without one the champion that was promoted last."""
    file = _store_file(store_uri or os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_URI)
    if file is None:
        return None
    try:
        with closing(sqlite3.connect(file)) as database:
            follow_move(database, file)
            if uri is None:
                return _latest_champion(database)
            address = ADDRESS.fullmatch(uri)
            return _version(database, address["name"], address["version"]) if address else None
    except sqlite3.Error:
        return None


def alias_to_show(aliases: list[str], asked_for: str) -> str | None:
    """Of a version's aliases, the one in its address, or else `champion`, or else any."""
    if asked_for in aliases:
        return asked_for
    return CHAMPION if CHAMPION in aliases else min(aliases, default=None)


def _store_file(store_uri: str) -> Path | None:
    address = _PLAIN_SQLITE.fullmatch(store_uri)
    if address is None or any(map(os.environ.get, _OTHER_REGISTRIES)):
        return None
    file = Path(address["file"]).resolve()
    return file if file.is_file() else None


def _latest_champion(database: sqlite3.Connection) -> Found | None:
    names = {"champion": CHAMPION, "prefix": PREFIX, "ours": OURS, "promoted_at": PROMOTED_AT}
    latest = database.execute(_LATEST_CHAMPION, names).fetchone()
    return _version(database, latest[0], CHAMPION) if latest else None


def _version(database: sqlite3.Connection, name: str, wanted: str) -> Found | None:
    """`wanted` is a number or an alias."""
    numbers = dict(database.execute(_ALIASES, (name,)))
    number = int(wanted) if wanted.isdecimal() else numbers.get(wanted)
    location = dict(database.execute(_LOCATIONS, (name,))).get(number)
    folder = as_path(location) / "artifacts" / "detector" if location else None
    if folder is None or not (folder / "detector.json").is_file():
        return None
    aliases = [alias for alias in numbers if numbers[alias] == number]
    facts = {"name": name, "version": number, "alias": alias_to_show(aliases, wanted)}
    return folder, facts
