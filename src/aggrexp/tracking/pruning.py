"""Finds the searches that nothing needs any more, and removes them from the store."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from mlflow.entities import Run, RunInfo, ViewType
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.tracking._tracking_service.utils import _get_store
from mlflow.utils.file_utils import local_file_uri_to_path
from mlflow.utils.uri import is_local_uri

from aggrexp.corpus.load import DATAFRAME
from aggrexp.tracking import sqlite_file
from aggrexp.tracking.candidates import ATTEMPT, can_be_trained
from aggrexp.tracking.client import guarded
from aggrexp.tracking.lookup import SQLITE
from aggrexp.tracking.moving import SOURCE
from aggrexp.tracking.runs import COMMAND, CORPUS_DIGEST, PARENT, corpus_source
from aggrexp.tracking.store import Store, pages
from aggrexp.tracking.views import remove_views


@dataclass
class Search:
    """A `select` with its candidates. Deleting its run in the UI leaves those behind."""

    run_id: str
    parent: Run | None = None
    candidates: list[RunInfo] = field(default_factory=list)

    @property
    def runs(self) -> list[RunInfo]:
        """The parent comes last, so that an interrupted removal leaves a search to find."""
        return [*self.candidates, self.parent.info] if self.parent else self.candidates

    @property
    def last_active(self) -> int:
        """A resumed search began before others that it outlasted."""
        return self.runs[-1].end_time or self.runs[-1].start_time


def old_searches(store: Store, keep: int) -> tuple[list[Search], int]:
    """What may go, and how many more are as old but stay for a registered version."""
    needed = _runs_of_versions(store)
    newer: Counter[str] = Counter()
    old = []
    for search in _all_searches(store):
        parent = search.parent
        if parent is None or parent.info.lifecycle_stage != "active":
            old.append(search)
        elif parent.info.status == "RUNNING":
            continue
        elif newer[_task(parent)] >= keep:
            old.append(search)
        elif parent.info.status == "FINISHED" and can_be_trained(store, parent):
            # An interrupted search is kept, to be resumed, but takes no finished one's place.
            newer[_task(parent)] += 1
    free = [search for search in old if needed.isdisjoint(run.run_id for run in search.runs)]
    return free, len(old) - len(free)


def bytes_of(store: Store, searches: list[Search]) -> list[int]:
    """About what each takes on this disk: its files, and its share of a SQLite store."""
    per_run = 0.0
    if searches and store.uri.startswith(SQLITE):
        per_run = sqlite_file.bytes_per_run(sqlite_file.file_of(store.uri))
    return [round(per_run * len(search.runs)) + _file_bytes(search) for search in searches]


def remove_searches(store: Store, searches: list[Search]) -> None:
    """For good where we reach the database; a server only marks them as deleted."""
    for search in searches:
        # Marked first, so that no `train` meanwhile, or after an interruption, takes half a search.
        if search.parent and search.parent.info.lifecycle_stage == "active":
            store.client.delete_run(search.run_id)
        for run in search.candidates:
            if run.lifecycle_stage == "active" and not store.has_database:
                store.client.delete_run(run.run_id)
        if search.parent:
            remove_views(store, search.parent.info)
        if store.has_database:
            for run in search.runs:
                _purge(store, run)
    if searches and store.uri.startswith(SQLITE):
        guarded(store.uri, lambda: sqlite_file.shrink(sqlite_file.file_of(store.uri)))


def _all_searches(store: Store) -> list[Search]:
    """Newest first. Deleted runs still take room, but on a server they are out of our reach."""
    view = ViewType.ALL if store.has_database else ViewType.ACTIVE_ONLY
    searches: dict[str, Search] = {}
    seen = set()
    for run in store.filtered(f"tags.`{ATTEMPT}` LIKE '%'", view):
        if run.info.run_id in seen:  # Pages shift while another `select` adds runs.
            continue
        seen.add(run.info.run_id)
        is_parent = COMMAND in run.data.tags
        run_id = run.info.run_id if is_parent else run.data.tags[PARENT]
        search = searches.setdefault(run_id, Search(run_id))
        if is_parent:
            search.parent = run
        else:
            search.candidates.append(run.info)
    for search in searches.values():
        search.parent = search.parent or store.live_run(search.run_id)
    return sorted(searches.values(), key=lambda search: search.last_active, reverse=True)


def _runs_of_versions(store: Store) -> set[str]:
    """Of every registered model, as users may register a run themselves."""
    needed = set()
    for version in pages(store.client.search_model_versions):
        needed |= {version.run_id, version.tags.get("select_run"), version.tags.get("chosen_run")}
    return {run_id for run_id in needed if run_id}


def _task(parent: Run) -> str:
    """A corpus and what counts as aggressive in it, in one experiment."""
    if SOURCE not in parent.data.tags:
        return parent.info.run_id  # It was killed before it could say.
    source, flags = corpus_source(parent)
    if source == DATAFRAME:
        source = parent.data.tags[CORPUS_DIGEST]
    return repr((parent.info.experiment_id, source, flags.get("label"), flags.get("positive")))


def _local_folder(run: RunInfo) -> Path | None:
    local = is_local_uri(run.artifact_uri, is_tracking_or_registry_uri=False)
    return Path(local_file_uri_to_path(run.artifact_uri)) if local else None


def _file_bytes(search: Search) -> int:
    folder = _local_folder(search.parent.info) if search.parent else None
    files = folder.rglob("*") if folder else ()
    return sum(file.stat().st_size for file in files if file.is_file())


def _is_another_projects(store: Store, folder: Path) -> bool:
    """A database that was copied without its `mlruns` still points to the original's files."""
    if not store.uri.startswith(SQLITE):
        return False
    ours = sqlite_file.file_of(store.uri)
    mlruns = next((above for above in folder.parents if above.name == "mlruns"), None)
    if mlruns is None:
        return False
    theirs = mlruns.with_name(ours.name)
    return theirs.exists() and not theirs.samefile(ours)


def _purge(store: Store, run: RunInfo) -> None:
    """What `mlflow gc` does to a run. That command would also empty the user's own bin."""
    folder = _local_folder(run)
    is_served = run.artifact_uri.startswith("mlflow-artifacts:")  # Only a server can reach those.
    if not is_served and not (folder and _is_another_projects(store, folder)):
        get_artifact_repository(run.artifact_uri).delete_artifacts()
        if folder and folder.parent.name == run.run_id:
            with suppress(OSError):
                folder.parent.rmdir()
    guarded(store.uri, lambda: _get_store(store.uri)._hard_delete_run(run.run_id))
