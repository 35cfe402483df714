"""Which task a registered version has, and whether a corpus is that task."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Literal, Self
from weakref import WeakKeyDictionary

import numpy as np
from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from aggrexp.corpus.corpus import Corpus
from aggrexp.corpus.load import DATAFRAME
from aggrexp.corpus.task import TARGETS, DetectionTask, holds_most_of, label_agreement, label_parts
from aggrexp.errors import AggrexpError
from aggrexp.models.detector import Detector
from aggrexp.models.policy import Policy
from aggrexp.search.metrics import Metrics, roc_auc
from aggrexp.tables.cells import keyword
from aggrexp.tracking import registry
from aggrexp.tracking.runs import CORPUS_DIGEST, RunLog, corpus_source
from aggrexp.tracking.searches import name_same_positive
from aggrexp.tracking.store import Store

Relation = Literal["same task", "another label", "other labels", "another corpus"]

_TASK, _POLICY = "aggrexp.task", "aggrexp.policy"
_SCORES = ("f1", "precision", "recall", "roc_auc")
_RESPELT = 0.98
"""Labels that agree this well under another name or spelling are the same labels."""
_FITS_ITS_TRAINING = 0.65
"""A model ranks its own training rows with a higher ROC AUC than this; other labels give 0.5."""
_ROWS_TO_SCORE = 500
_LABEL_NOTE = re.compile(
    r"(?:Labels are in column|Column) (?P<column>'.*?'|\".*?\")"
    r"(?:: aggressive is (?P<positive>.*); calm is| holds shares of votes)"
)
_FETCHED: WeakKeyDictionary[object, dict[str, Detector]] = WeakKeyDictionary()
"""Each command has its own client, and downloads a version once however often it asks."""


def version_tags(
    task: DetectionTask, test: Metrics, policy: Policy | None = None
) -> dict[str, str]:
    """What a version says of itself, as its runs may be deleted."""
    scores = {f"test_{name}": f"{test[name]:.4f}" for name in _SCORES}
    return {_TASK: json.dumps(asdict(task), default=str)} | scores | policy_tags(policy)


def policy_tags(policy: Policy | None) -> dict[str, str]:
    return {_POLICY: policy.model_dump_json()} if policy else {}


@dataclass
class Registered:
    """A registered version, with what it was trained to do."""

    store: Store
    version: ModelVersion

    @classmethod
    def holder_of(cls, store: Store, name: str) -> Self | None:
        """The version whose task is the model's: the champion, or else the latest."""
        if registry.registered_model(store, name) is None:
            return None
        if champion := registry.champion_of(store, name):
            return cls(store, champion)
        versions = registry.versions(store, name)
        return cls(store, versions[-1]) if versions else None

    @property
    def detector(self) -> Detector:
        fetched = _FETCHED.setdefault(self.store.client, {})
        uri = registry.version_uri(self.version)
        if uri not in fetched:
            fetched[uri] = registry.fetch_model(self.store, uri)
        return fetched[uri]

    @cached_property
    def train_run(self) -> Run | None:
        run_id = self.version.tags.get("train_run")
        return self.store.live_run(run_id) if run_id else None

    @property
    def source(self) -> str | None:
        """Where its corpus was."""
        return corpus_source(self.train_run)[0] if self.train_run else None

    @cached_property
    def task(self) -> DetectionTask | None:
        """None for a version that has neither a record of it nor its runs."""
        if _TASK in self.version.tags:
            return DetectionTask(**json.loads(self.version.tags[_TASK]))
        return self._task_of_runs(self.train_run) if self.train_run else None

    @property
    def policy(self) -> Policy | None:
        record = self.version.tags.get(_POLICY)
        return Policy.model_validate_json(record) if record else None

    def facts(self) -> dict[str, Any]:
        """Its number, date and held-out scores. The earliest versions have most in their run."""
        logged = self.version.tags | (self.train_run.data.metrics if self.train_run else {})
        found = {name: logged.get(f"test_{name}") for name in _SCORES}
        registered = datetime.fromtimestamp(self.version.creation_timestamp // 1000, UTC)
        return {
            "version": int(self.version.version),
            "registered": registered.isoformat(),
            "test": {name: float(score) for name, score in found.items() if score is not None},
            "policy": self.policy and self.policy.model_dump(),
        }

    def relation_to(self, corpus: Corpus) -> Relation:
        # Two labels of one file may have been given to different rows.
        if self.source == corpus.source and self._is_beside_our_label(corpus):
            return "another label"
        # With no champion to protect, a file may be mended throughout, as after a leak.
        if registry.CHAMPION not in self.version.aliases and self._is_recorded_task(corpus):
            return "same task"
        try:
            if not holds_most_of(corpus, self._corpus_keys):
                return "another corpus"
            if self._is_beside_our_label(corpus):
                return "another label"
            if self._has_our_labels(corpus):
                return "same task"
        except AggrexpError, ImportError:
            # Without a model that runs here, there is only the record to go by.
            if self._is_recorded_task(corpus):
                return "same task"
            if self.source != corpus.source:
                return "another corpus"
        return "other labels" if self._has_label(corpus) else "another label"

    @property
    def _corpus_keys(self) -> np.ndarray:
        """The training comments that came from its corpus, which picked ones did not."""
        rows = self.detector.out_of_fold
        return np.unique(rows.keys) if rows else self.detector.trained_on

    def _is_recorded_task(self, corpus: Corpus) -> bool:
        same_file = self.source == corpus.source and corpus.source != DATAFRAME
        return same_file and self._has_label(corpus) and self._has_positive(corpus)

    def _has_label(self, corpus: Corpus) -> bool:
        return self.task is None or not self.task.label or self.task.has_label(corpus.label)

    def _is_beside_our_label(self, corpus: Corpus) -> bool:
        """Our column is still there, so the corpus's label is not ours under a new name."""
        if self.task is None or self._has_label(corpus):
            return False
        return label_parts(self.task.label) <= set(map(keyword, corpus.table.columns))

    def _has_positive(self, corpus: Corpus) -> bool:
        if self.task is None or name_same_positive(self.task.flags, corpus.flags):
            return True
        if _TASK in self.version.tags:
            return self.task.positive == corpus.positive
        # Without --positive a column had two sides, and the labels show which was taken.
        return None in (self.task.flags.get("positive"), corpus.flags.get("positive"))

    def _has_our_labels(self, corpus: Corpus) -> bool:
        as_declared = self._has_label(corpus) and self._has_positive(corpus)
        if rows := self.detector.out_of_fold:
            agreement = label_agreement(corpus, self._corpus_keys, rows.keys[rows.labels])
            return agreement > 0.5 if as_declared else agreement >= _RESPELT
        if self.train_run and self.train_run.data.tags[CORPUS_DIGEST] == corpus.digest:
            return True
        return as_declared and self._ranks_its_training_rows(corpus)

    def _ranks_its_training_rows(self, corpus: Corpus) -> bool:
        """For a model that did not keep its training labels, its scores stand in for them."""
        seen = np.isin(corpus.keys, self.detector.trained_on)
        sides = [np.flatnonzero(seen & (corpus.labels == side)) for side in (True, False)]
        if not all(map(len, sides)):
            return False
        rows = np.concatenate([side[:_ROWS_TO_SCORE] for side in sides])
        scores = self.detector.log_odds(corpus.at(rows))
        return roc_auc(corpus.labels[rows], scores) > _FITS_ITS_TRAINING

    def _task_of_runs(self, train: Run) -> DetectionTask:
        """The earliest versions have no record. Their runs have the flags, notes and settings."""
        flags, params = corpus_source(train)[1], train.data.params
        label, positive = str(flags.get("label", "")), str(flags.get("positive", "not recorded"))
        if note := next(filter(None, map(_LABEL_NOTE.match, self._notes())), None):
            label = ast.literal_eval(note["column"])
            positive = (note["positive"] or "0.5 or more").replace("'", "")
        stored = {name: params.get(f"settings.finals.{name}", "None") for name in TARGETS}
        targets = {name: float(value) for name, value in stored.items() if value != "None"}
        return DetectionTask(params["corpus.name"], label, positive, flags, targets)

    def _notes(self) -> list[str]:
        with suppress(AggrexpError, MlflowException, OSError):
            findings = RunLog(self.store, self.version.tags["select_run"]).read_file(
                "findings.json"
            )
            return json.loads(findings)["corpus"]["notes"]
        return []
