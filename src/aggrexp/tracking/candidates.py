"""The child runs of a `select`: one for each candidate, also across interruptions."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from uuid import uuid4

from filelock import FileLock, Timeout
from mlflow.entities import Run
from mlflow.utils.mlflow_tags import MLFLOW_RUN_NOTE

from aggrexp.cache import ByteStore, digest
from aggrexp.config import EnergySettings
from aggrexp.corpus.corpus import Corpus
from aggrexp.errors import AggrexpError, redacted
from aggrexp.models.recipe import Recipe
from aggrexp.paths import cache_folder, code_digest
from aggrexp.progress import log
from aggrexp.search.analysis import energy
from aggrexp.search.candidate import Candidate
from aggrexp.search.glossary import explain_candidate
from aggrexp.tracking.lookup import SQLITE
from aggrexp.tracking.runs import COMMAND, PARENT, RunLog, corpus_facts, parent_run
from aggrexp.tracking.store import Store
from aggrexp.tracking.views import WINNER, view_link
from aggrexp.tracking.whole_runs import write_whole_run

RECIPE, ATTEMPT = "aggrexp.recipe", "aggrexp.attempt"
WINNER_RUN, FINGERPRINT = "aggrexp.winner_run", "aggrexp.fingerprint"


class CandidateLog:
    """The one writer of child runs. It logs only what an interrupted attempt has not."""

    def __init__(self, parent: RunLog, attempt: str, earlier: list[Run], power: EnergySettings):
        self.parent, self._store, self._energy = parent, parent.store, power
        self._tags = {PARENT: parent.run_id, ATTEMPT: attempt}
        self._earlier = [run for run in earlier if RECIPE in run.data.tags]
        self._reusable = {(run.info.run_name, run.data.tags[RECIPE]): run for run in self._earlier}
        self._experiment = self._store.client.get_experiment(self._store.experiment_id)
        self.run_ids: dict[str, str] = {}

    def add(self, result: Candidate) -> None:
        recipe = result.recipe.model_dump_json(exclude_defaults=True)
        status = "FAILED" if result.error else "FINISHED"
        if found := self._reusable.get((result.name, recipe)):
            run = RunLog(self._store, found.info.run_id)
            if found.data.tags[PARENT] != self.parent.run_id:
                run.log(tags=self._tags | self._description(result, run.run_id))
        elif result.study == "subsets" and not result.error and self._store.uri.startswith(SQLITE):
            self._add_whole(result, recipe)
            return
        else:
            tags = self._tags | {RECIPE: recipe}
            created = self._store.client.create_run(
                self._store.experiment_id, None, tags, result.name
            )
            found, run = created, RunLog(self._store, created.info.run_id)
        self.run_ids[result.name] = run.run_id
        if found.info.status == status:
            return
        description = self._description(result, run.run_id)
        if result.error:
            run.log(params=result.params, tags=description | {"error": redacted(result.error)})
        else:
            if "error" in found.data.tags:
                self._store.client.delete_tag(run.run_id, "error")
            # The thousand subsets' trials are in the parent's table alone, as steps are slow.
            trials = [t["score"] for t in result.trials] if result.study != "subsets" else []
            steps = {"trial_score": trials}
            run.log(self._metrics(result), result.params, description, steps)
        self._store.client.set_terminated(run.run_id, status)

    def _add_whole(self, result: Candidate, recipe: str) -> None:
        run_id = uuid4().hex
        tags = self._tags | {RECIPE: recipe} | self._description(result, run_id)
        content = result.name, self._metrics(result), result.params, tags
        write_whole_run(self._store.uri, self._experiment, run_id, *content)
        self.run_ids[result.name] = run_id

    def _metrics(self, result: Candidate) -> dict[str, float]:
        return result.metrics | energy(result.metrics["runtime_s"], self._energy)

    def _description(self, result: Candidate, run_id: str) -> dict[str, str]:
        """As a tag, so that it goes with a request that is made anyway."""
        advice = f"Register it with `aggrexp train --run {run_id}`."
        if result.error:
            advice = "It failed, so it cannot be registered. The tag `error` says why."
        search = self._store.experiment_id, self.parent.run_id
        links = f"Compare {view_link(*search)} or {view_link(*search, result.study)}."
        # MLflow hides all but the first few lines, so the part that can be long comes last.
        return {MLFLOW_RUN_NOTE: f"{links}\n{advice}\n{explain_candidate(result.params)}"}

    def mark_winner(self, winner: Candidate, test: dict[str, float]) -> None:
        """Mark the winner, and remove what a retried request or an earlier attempt left over."""
        metrics = {f"test_{name}": value for name, value in test.items()}
        RunLog(self._store, self.run_ids[winner.name]).log(metrics, tags={WINNER: "true"})
        self.parent.log(metrics, tags={WINNER_RUN: self.run_ids[winner.name]})
        current = set(self.run_ids.values())
        unfinished = self._store.search({PARENT: self.parent.run_id}, "RUNNING")
        killed = self._store.search({PARENT: self.parent.run_id}, "KILLED")
        suspects = {run.info.run_id: run for run in [*self._earlier, *unfinished, *killed]}
        for run_id, run in suspects.items():
            if run_id not in current:
                self._store.client.set_terminated(run_id, "KILLED")
                self._store.client.delete_run(run_id)
            elif WINNER in run.data.tags and run_id != self.run_ids[winner.name]:
                self._store.client.delete_tag(run_id, WINNER)


@contextmanager
def selection_run(
    store: Store, corpus: Corpus, fingerprint: str, power: EnergySettings
) -> Iterator[tuple[CandidateLog, ByteStore | None]]:
    """The log of a `select` and its journal, taken over from any interrupted twin."""
    # A journal holds pickles, which only the code that wrote them can read.
    file = cache_folder("journals") / digest(
        store.uri, store.experiment_id, fingerprint, corpus_facts(corpus), code_digest()
    )
    with ExitStack() as stack:
        journal, attempt, earlier = None, uuid4().hex, []
        # Where the same command is running now, this one goes its own way.
        with suppress(Timeout):
            stack.enter_context(FileLock(file.with_suffix(".lock"), timeout=0))
            journal = ByteStore(file)
            if kept := journal.read([ATTEMPT]):
                attempt = kept[ATTEMPT].decode()
                earlier = list(store.search({ATTEMPT: attempt}))
                log.info("Resuming an interrupted select.")
            journal.write({ATTEMPT: attempt.encode()})
        resume = next((run.info.run_id for run in earlier if COMMAND in run.data.tags), None)
        tags = {ATTEMPT: attempt, FINGERPRINT: fingerprint}
        with parent_run(store, "select", corpus, resume, tags) as parent:
            yield CandidateLog(parent, attempt, earlier, power), journal
        if journal:
            file.unlink(missing_ok=True)


@dataclass(frozen=True)
class StoredCandidate:
    """A candidate as its run recorded it."""

    run: Run
    selection: Run

    @property
    def recipe(self) -> Recipe:
        return Recipe.model_validate_json(self.run.data.tags[RECIPE])


def find_candidate(store: Store, run_id: str) -> StoredCandidate:
    """That child run, or the winner of that `select`."""
    run = store.run(run_id)
    if WINNER_RUN in run.data.tags:
        if winner := store.live_run(run.data.tags[WINNER_RUN]):
            return StoredCandidate(winner, run)
        raise AggrexpError(
            f"The winner of the `select` {run_id} was deleted. Pick another of its candidates in "
            "the MLflow UI, or run `select` again."
        )
    if RECIPE not in run.data.tags:
        raise AggrexpError(
            f"The run {run_id} is neither a candidate nor a finished `select`. "
            "Pick one of the child runs of a `select` in the MLflow UI."
        )
    if run.info.status != "FINISHED":
        cause = run.data.tags.get("error", run.info.status)
        raise AggrexpError(
            f"The candidate {run.info.run_name} has no result ({cause}). Pick another."
        )
    if selection := store.live_run(run.data.tags[PARENT]):
        return StoredCandidate(run, selection)
    raise AggrexpError(
        f"The `select` of the candidate {run.info.run_name} was deleted, and its settings with it. "
        f"Restore the run {run.data.tags[PARENT]} in the MLflow UI, or run `select` again."
    )


def can_be_trained(store: Store, selection: Run) -> bool:
    """Whether a finished `select` still has its winner and its settings."""
    files = [file.path for file in store.client.list_artifacts(selection.info.run_id)]
    return "settings.yaml" in files and bool(store.live_run(selection.data.tags[WINNER_RUN]))


def selections(store: Store, tags: dict[str, str] | None = None) -> Iterator[Run]:
    """The finished runs of `select`, newest first."""
    return store.search({COMMAND: "select"} | (tags or {}), "FINISHED")


def latest_selection(store: Store, tags: dict[str, str] | None = None) -> Run | None:
    return next(selections(store, tags), None)
