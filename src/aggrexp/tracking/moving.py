"""MLflow stores absolute paths. When a project's folder is moved or copied, they follow it."""

import json
import sqlite3
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

import yaml

from aggrexp.paths import replacing
from aggrexp.progress import log

SOURCE = "aggrexp.source"
"""The run tag that holds the corpus's path and flags."""
CHECKS = "settings.checks"
"""The parameter that holds the path of the checks file."""

_ARTIFACTS = "mlruns"
_PLACES_OF_FILES = (
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
    ("model_versions", "source"),
)
_PLACES_OF_EXPERIMENTS = ("experiments", "artifact_location")


@dataclass(frozen=True)
class _Move:
    old: Path
    new: Path

    def target(self, place: str) -> Path | None:
        """Where this path or `file:` address is now, if it lay in the old folder."""
        path = as_path(place)
        return self.new / path.relative_to(self.old) if path.is_relative_to(self.old) else None

    def followed(self, value: Any) -> Any:
        """These settings or flags, with the new path of each file that came along."""
        if isinstance(value, dict):
            return {name: self.followed(inner) for name, inner in value.items()}
        if isinstance(value, list):
            return [self.followed(inner) for inner in value]
        target = self.target(value) if isinstance(value, str) else None
        return str(target) if target and target.exists() else value


def follow_move(database: sqlite3.Connection, file: Path) -> None:
    """Point the store in `file` at the `mlruns` beside it, if that is where its files have gone."""
    folders = [as_path(place).parent for place in _places(database, *_PLACES_OF_EXPERIMENTS)]
    projects = {f.parent for f in folders if f.name == _ARTIFACTS and f.is_absolute()}
    for old in sorted(projects):
        if old.exists() and old.samefile(file.parent):
            continue
        # MLFLOW_TRACKING_URI may keep the database apart; `mlruns` is then in the working folder.
        homes = [file.parent] if old.exists() else [file.parent, Path.cwd()]
        moves = (_Move(old, home) for home in homes)
        with database:
            if move := next((move for move in moves if _files_came(database, move)), None):
                _rewrite(database, move)
                log.info("The store was in %s; its paths now point to %s.", old, move.new)
            elif not old.exists() or (old / file.name).exists():
                # The database came alone. New runs must not write to where it was.
                _repoint(database, _Move(old, file.parent), *_PLACES_OF_EXPERIMENTS)


def as_path(place: str) -> Path:
    return Path(url2pathname(urlparse(place).path) if place.startswith("file:") else place)


def _places(database: sqlite3.Connection, table: str, column: str) -> list[str]:
    query = "SELECT 1 FROM pragma_table_info(?) WHERE name = ?"
    if not database.execute(query, (table, column)).fetchone():
        return []  # An older MLflow made this store, and MLflow is about to upgrade it.
    rows = database.execute(f"SELECT DISTINCT {column} FROM {table}")
    return [place for (place,) in rows if place]


def _files_came(database: sqlite3.Connection, move: _Move) -> bool:
    """A run's folder is named by its random id, so finding one in the new place is proof."""
    if not (move.new / _ARTIFACTS).is_dir():
        return False
    places = (place for where in _PLACES_OF_FILES for place in _places(database, *where))
    return any(target.is_dir() for target in map(move.target, places) if target)


def _rewrite(database: sqlite3.Connection, move: _Move) -> None:
    for where in (_PLACES_OF_EXPERIMENTS, *_PLACES_OF_FILES):
        _repoint(database, move, *where)
    sources = database.execute("SELECT run_uuid, value FROM tags WHERE key = ?", (SOURCE,))
    for run_id, source in sources.fetchall():
        followed = json.dumps(move.followed(json.loads(source)))
        query = "UPDATE tags SET value = ? WHERE key = ? AND run_uuid = ?"
        database.execute(query, (followed, SOURCE, run_id))
        for file in (move.new / _ARTIFACTS).glob(f"*/{run_id}/artifacts/settings.yaml"):
            _rewrite_settings(file, move)
    checks = database.execute("SELECT DISTINCT value FROM params WHERE key = ?", (CHECKS,))
    for (file,) in checks.fetchall():
        query = "UPDATE params SET value = ? WHERE key = ? AND value = ?"
        database.execute(query, (move.followed(file), CHECKS, file))


def _repoint(database: sqlite3.Connection, move: _Move, table: str, column: str) -> None:
    changes = {}
    for place in _places(database, table, column):
        if target := move.target(place):
            left_behind = table != "experiments" and as_path(place).exists()
            if target.exists() or not left_behind:
                changes[place] = target.as_uri() if place.startswith("file:") else str(target)
    if changes:
        database.create_function("moved", 1, lambda place: changes.get(place, place))
        database.execute(f"UPDATE {table} SET {column} = moved({column})")


def _rewrite_settings(file: Path, move: _Move) -> None:
    """Settings name the user's own word lists, which `train` reads again."""
    settings = yaml.safe_load(file.read_bytes())
    if (followed := move.followed(settings)) != settings:
        with replacing(file) as draft:
            draft.write_text(yaml.safe_dump(followed, sort_keys=False), encoding="utf-8")
