"""The SQLite file of a local store: made in one step, and whole in itself when a command ends."""

import atexit
import sqlite3
import tempfile
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

import mlflow
from mlflow.utils.file_utils import path_to_local_sqlite_uri
from sqlalchemy import make_url

from aggrexp.errors import AggrexpError
from aggrexp.progress import log
from aggrexp.tracking.failures import refused_access
from aggrexp.tracking.moving import follow_move

_BYTES_WHEN_EMPTY = 900_000
_FILLED_WHILE_CREATING = ("alembic_version", "workspaces")
"""Tables that have rows before anything is stored. MLflow's scratch copies end in the same way."""


def file_of(uri: str) -> Path:
    return Path(make_url(uri).database or "").resolve()


def prepare(uri: str, create: bool) -> str:
    """Make the file ready for MLflow, and return its absolute address."""
    file = file_of(uri)
    if create:
        file.parent.mkdir(parents=True, exist_ok=True)
    elif not file.exists():
        raise _absent(file)
    with closing(connect(file)) as database:
        if _is_blank(database):
            if not create:
                raise _absent(file)
            _create_tables(database)
        if create:
            # Halves the cost of logging a run, and lets the UI read meanwhile.
            database.execute("PRAGMA journal_mode = WAL")
            _try_writing(database)
        try:
            follow_move(database, file)
        except sqlite3.OperationalError as error:
            if not refused_access(error):
                raise
            log.warning("%s was moved and is read-only, so it still names its old folder.", file)
    _checkpoint_at_exit(file)
    _, mark, query = uri.partition("?")
    return f"{path_to_local_sqlite_uri(file)}{mark}{query}"


def connect(file: Path, patience_s: float = 60) -> sqlite3.Connection:
    return sqlite3.connect(file, timeout=patience_s)


def bytes_per_run(file: Path) -> float:
    with closing(connect(file)) as database:
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        (size,) = database.execute(query).fetchone()
        (runs,) = database.execute("SELECT count(*) FROM runs").fetchone()
    return max(size - _BYTES_WHEN_EMPTY, 0) / runs


def shrink(file: Path) -> None:
    """Give the room of deleted rows back to the disk."""
    with closing(connect(file)) as database:
        database.execute("VACUUM")
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _absent(file: Path) -> AggrexpError:
    return AggrexpError(
        f"There is no tracking store at {file}. Run `aggrexp train` first, go to the folder "
        "where you ran `select` or `train`, or set MLFLOW_TRACKING_URI. "
        "`predict --model pretrained` needs no store."
    )


def _is_blank(database: sqlite3.Connection) -> bool:
    """Whether the file is new, or was left half made by any program that runs MLflow.

    MLflow's last step in making a store is to add the experiment Default, so a whole one has rows.
    """
    found = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    tables = [name for (name,) in found if not name.endswith(_FILLED_WHILE_CREATING)]
    if tables and not any("experiments" in table for table in tables):
        return False  # another program's database
    return not any(database.execute(f'SELECT 1 FROM "{table}"').fetchone() for table in tables)


def _create_tables(database: sqlite3.Connection) -> None:
    """MLflow takes many steps, so it works on a draft, which is copied in one transaction."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        draft = Path(scratch, "mlflow.db")
        mlflow.MlflowClient(path_to_local_sqlite_uri(draft)).search_experiments()
        with closing(connect(draft)) as whole:
            whole.backup(database)


def _try_writing(database: sqlite3.Connection) -> None:
    """SQLite opens a read-only file without complaint, and fails at the first write."""
    database.execute("UPDATE experiments SET name = name WHERE experiment_id = 0")
    database.rollback()


@cache
def _checkpoint_at_exit(file: Path) -> None:
    """MLflow never closes its connections, so a copy of the file alone would lack the last runs."""

    def checkpoint() -> None:
        if file.exists():
            with suppress(sqlite3.Error), closing(connect(file, patience_s=1)) as database:
                database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    atexit.register(checkpoint)
