"""The settings that `train` takes over from earlier runs of a task."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from aggrexp.config import Settings, load_settings
from aggrexp.corpus.corpus import Corpus
from aggrexp.corpus.task import TARGETS
from aggrexp.errors import AggrexpError
from aggrexp.progress import log
from aggrexp.tracking.candidates import StoredCandidate
from aggrexp.tracking.moving import CHECKS
from aggrexp.tracking.runs import COMMAND, CORPUS_DIGEST, RunLog
from aggrexp.tracking.searches import (
    LABEL,
    EarlierSearch,
    earlier_searches,
    ended_at,
    finished_trains,
)
from aggrexp.tracking.store import Store

_TARGET_SETTINGS = tuple(f"finals.{target}" for target in TARGETS)
_SETTINGS_OF_A_TASK = ("seed", "language", "checks", "text.", *_TARGET_SETTINGS)
"""These stay when a preset or a file describes another search."""
_ENCODERS_OF_FIRST_PRESETS = (["minilm"], ["minilm", "toxic-bert"])
"""Those of `default` and of `best` in the first release, whose runs have no `language`."""


def carried_settings(
    store: Store,
    searches: list[EarlierSearch],
    corpus: Corpus,
    config: str | Path | None,
    overrides: Mapping[str, Any] | None,
) -> dict[str, Any]:
    """The settings that this task last had, by dotted name, for what is given to be laid over."""
    ours = [search for search in searches if search.had_label_of(corpus)]
    stored = _last_settings(store, ours[0]) if ours else {}
    chosen = _without_former_defaults(stored) | {"checks": _last_checks(store, ours)}
    defaults = _dotted(load_settings().recorded())
    carried = {name: value for name, value in chosen.items() if value != defaults.get(name, value)}
    alone = load_settings(config, overrides)
    carried, given = _without_rival_target(carried, alone), _dotted(alone.decisive())

    asked = {name: value for name, value in given.items() if value != defaults[name]}
    if config and not asked.items() <= stored.items():
        carried = {n: value for n, value in carried.items() if n.startswith(_SETTINGS_OF_A_TASK)}
    _say_kept(load_settings(config, overrides, start=carried), alone)
    return carried


def _say_kept(settings: Settings, alone: Settings) -> None:
    result, given = _dotted(settings.recorded()), _dotted(alone.recorded())
    if kept := [
        f"{name}={json.dumps(result[name])}" for name in result if result[name] != given[name]
    ]:
        log.info(
            "Keeping this corpus's last settings: %s. To drop them, add --config default.",
            " ".join(kept),
        )


def _without_former_defaults(stored: dict[str, Any]) -> dict[str, Any]:
    """A run stores every setting, also those that nobody chose."""
    if "language" in stored or stored.get("finals.encoders") not in _ENCODERS_OF_FIRST_PRESETS:
        return stored
    return {name: value for name, value in stored.items() if name != "finals.encoders"}


def _last_checks(store: Store, searches: list[EarlierSearch]) -> str | None:
    """The checks file of these searches' task. Only a `train` can drop it.

    A `select` takes nothing over, so its lack of the setting is no wish to go without.
    """

    def checks_of(run: Run) -> str | None:
        file = run.data.params.get(CHECKS, "None")
        return None if file == "None" else file

    run_ids = {search.run.info.run_id for search in searches}
    trains = finished_trains(store)
    runs = [run for run in trains if run.data.tags.get("select_run") in run_ids]
    runs += [search.run for search in searches if checks_of(search.run)]
    return checks_of(max(runs, key=ended_at)) if runs else None


def _searches_like(store: Store, selection: Run) -> list[EarlierSearch]:
    """Those with its rows and labels, or with its file and its label column."""
    ours, place = selection.data.tags, EarlierSearch(selection).source

    def is_alike(search: EarlierSearch) -> bool:
        tags = search.run.data.tags
        same_label = tags.get(LABEL) == ours.get(LABEL)
        return tags[CORPUS_DIGEST] == ours[CORPUS_DIGEST] or (search.was_at(place) and same_label)

    return list(filter(is_alike, earlier_searches(store)))


def _last_settings(store: Store, search: EarlierSearch) -> dict[str, Any]:
    """A `train --run` may have given the search's candidate another target since."""
    run_id = search.run.info.run_id
    trains = store.search({COMMAND: "train", "select_run": run_id}, "FINISHED")
    for run in [*trains, search.run]:
        with suppress(AggrexpError, MlflowException, OSError):  # Its files are gone.
            return _dotted(_stored_settings(store, run.info.run_id))
    return {}


def _dotted(settings: dict[str, Any]) -> dict[str, Any]:
    return pd.json_normalize(settings).to_dict("records")[0]


def _stored_settings(store: Store, run_id: str) -> dict[str, Any]:
    return yaml.safe_load(RunLog(store, run_id).read_file("settings.yaml"))


def settings_of(
    store: Store,
    candidate: StoredCandidate,
    config: str | Path | None,
    overrides: Mapping[str, Any] | None,
) -> Settings:
    """The selection's settings and the targets that it last had, under what was asked."""
    stored = _stored_settings(store, candidate.selection.info.run_id)
    checks = _last_checks(store, _searches_like(store, candidate.selection))
    chosen = _without_former_defaults(_dotted(stored)) | {"checks": checks}
    last = _last_settings(store, EarlierSearch(candidate.selection))
    targets = {name: value for name, value in last.items() if name in _TARGET_SETTINGS}
    alone = load_settings(config, overrides)
    settings, as_searched = (
        load_settings(config, overrides, start=_without_rival_target(start, alone))
        for start in (chosen | targets, chosen)
    )
    _say_kept(settings, as_searched)
    if (settings.seed, settings.folds) != (stored["seed"], stored["folds"]):
        raise AggrexpError(
            "Another seed or number of folds would change the rows that this run was chosen on. "
            "Leave them out, or run `select` with them."
        )
    return settings


def _without_rival_target(earlier: dict[str, Any], given: Settings) -> dict[str, Any]:
    """A threshold keeps one promise, so a new precision or recall takes the place of either."""
    if not (given.finals.precision or given.finals.recall):
        return earlier
    rivals = ("finals.precision", "finals.recall")
    return {name: value for name, value in earlier.items() if name not in rivals}
