"""Keeps a model in step with its alias. MLflow is imported only for a registered model."""

import os
import time
from typing import TYPE_CHECKING, Any, NamedTuple

from aggrexp.errors import AggrexpError
from aggrexp.models.pretrained import PRETRAINED
from aggrexp.progress import log
from aggrexp.service.served import ServedModel
from aggrexp.steps.predict import model_title
from aggrexp.tracking.lookup import ADDRESS, CHAMPION, DEFAULT_URI, SQLITE

if TYPE_CHECKING:
    from aggrexp.tracking.store import Store

_RETRY_SECONDS = 60
"""For a version that did not load. Each try downloads it."""


class _Version(NamedTuple):
    uri: str
    created_at: int
    """A model that is deleted and registered again numbers its versions from 1 again."""


class ModelSource:
    """An attribute's model. A request reads `model` once, so a change never splits an answer."""

    def __init__(self, attribute: str, uri: str | None) -> None:
        """Without `uri` it takes the latest champion, and is pretrained until there is one."""
        self._attribute = attribute
        self._store: Store | None = None
        self._failed: _Version | None = None
        self._failed_at = 0.0
        self.trouble: str | None = None
        """Why the model in service may not be the one that the alias names."""
        self._uri = uri or self._latest_champion()
        # Before loading, so that the first refresh notices a change in between.
        found = self._look_up()
        self._version = found[0] if found else None
        self._put_in_service(ServedModel.load(self._uri or PRETRAINED))
        self._can_change = uri is None or self.model.facts["version"] is not None

    def refresh(self) -> None:
        if not self._can_change:
            return
        try:
            self._follow()
        except Exception as error:  # Whatever is wrong with a store or a version, serving goes on.
            if str(error) != self.trouble:
                title = model_title(self.model.facts)
                log.warning("%s stays with %s. The cause: %s", self._attribute, title, error)
            self.trouble = str(error)

    def _follow(self) -> None:
        self._uri = self._uri or self._latest_champion()
        if self._uri is None:
            self.trouble = None
            return
        found = self._look_up()
        if found is None:
            raise AggrexpError(f"The registry no longer has {self._uri}.")
        version, facts = found
        if version != self._version or facts["version"] != self.model.facts["version"]:
            if version == self._failed and time.monotonic() < self._failed_at + _RETRY_SECONDS:
                return
            self._put_in_service(ServedModel(self._tried(version).detector, facts))
            self._version = version
        elif facts != self.model.facts:
            self._put_in_service(ServedModel(self.model.detector, facts))
        self.trouble = None

    def _look_up(self) -> tuple[_Version, dict[str, Any]] | None:
        if self._uri is None or not ADDRESS.fullmatch(self._uri):
            return None
        from aggrexp.tracking.registry import version_at, version_uri

        found = version_at(self._opened_store(), self._uri)
        if found is None:
            return None
        version, facts = found
        return _Version(version_uri(version), version.creation_timestamp), facts

    def _tried(self, version: _Version) -> ServedModel:
        try:
            return ServedModel.load(version.uri)
        except Exception as error:
            self._failed, self._failed_at = version, time.monotonic()
            raise AggrexpError(f"{version.uri} does not load ({error}).") from error

    def _put_in_service(self, model: ServedModel) -> None:
        self.model = model
        log.info("%s is scored by %s.", self._attribute, model_title(model.facts))

    def _latest_champion(self) -> str | None:
        from aggrexp.tracking import sqlite_file
        from aggrexp.tracking.registry import champions

        store_uri = os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_URI
        if store_uri.startswith(SQLITE) and not sqlite_file.file_of(store_uri).exists():
            return None
        found = champions(self._opened_store())
        return f"models:/{found[0].name}@{CHAMPION}" if found else None

    def _opened_store(self) -> Store:
        from aggrexp.tracking.store import Store

        self._store = self._store or Store.open(create=False)
        return self._store
