"""Policies in the registry: a version that adds one, and a retrained version that keeps it."""

import shlex
import tempfile
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from mlflow.entities.model_registry import ModelVersion

from aggrexp import __version__
from aggrexp.models.detector import Detector
from aggrexp.models.policy import Policy
from aggrexp.models.storage import save_policy
from aggrexp.progress import log
from aggrexp.search.thresholds import find_policy
from aggrexp.tracking import registry
from aggrexp.tracking.model_pages import train_description
from aggrexp.tracking.packaging import CARD, log_saved_model
from aggrexp.tracking.runs import COMMAND, RunLog
from aggrexp.tracking.store import Store
from aggrexp.tracking.tasks import Registered, policy_tags


def with_policy_of(store: Store, name: str, detector: Detector) -> Detector:
    """A new detector with the targets and base rate of the model's policy, if it has one."""
    holder = Registered.holder_of(store, name)
    if holder is None or (kept := holder.policy) is None:
        return detector
    found = find_policy(detector, kept.hide_precision, kept.review_recall, kept.base_rate)
    log.info("Keeping the policy of version %s. %s", holder.version.version, found.policy)
    for shortfall in found.shortfalls:
        log.warning("%s", shortfall)
    return replace(detector, policy=found.policy)


def warn_of_changed_policy(before: Registered, now: Registered) -> None:
    """A policy belongs to its version, so it does not follow the alias to another."""
    lost, policy = before.policy, now.policy
    if lost is None or (policy and _flags_for(policy) == _flags_for(lost)):
        return
    without = "has none, so the service hides nothing and `predict` returns no `action`"
    change = "has another" if policy else without
    log.warning(
        "Version %s had a policy, and version %s %s. To set it again: aggrexp policy %s "
        "--model %s --register",
        before.version.version,
        now.version.version,
        change,
        _flags_for(lost),
        shlex.quote(registry.version_uri(now.version)),
    )


def _flags_for(policy: Policy) -> str:
    return (
        f"--hide-precision {policy.hide_precision:g} --review-recall {policy.review_recall:g} "
        f"--base-rate {policy.base_rate:g}"
    )


def register_policy(
    name: str, number: int, detector: Detector, amend_card: Callable[[str], str], plot: bytes
) -> dict[str, Any]:
    """Register that version's files again, with this detector's policy.

    The new version scores exactly as the old one, so there is nothing to judge. It takes over
    the old one's place as champion or challenger, and no other.
    """
    store = Store.open(create=False)
    source = registry.find_version(store, name, str(number))
    assert source.run_id
    tags = {COMMAND: "policy", "aggrexp.version": __version__}
    created = store.client.create_run(store.experiment_id, None, tags, f"policy {name}")
    run, status = RunLog(store, created.info.run_id), "FAILED"
    try:
        model_id, card = _log_copy(run, source, detector, amend_card)
        run.log_files({CARD: card, "policy.png": plot})
        selection = store.live_run(source.tags["select_run"])
        run.describe(train_description(card, selection.info) if selection else card)
        tags = source.tags | policy_tags(detector.policy) | {"policy_run": run.run_id}
        with registry.locked(store):
            version = registry.register(store, name, model_id, source.run_id, card, tags)
            run.log(tags={"model": f"{name}/{version.version}"})
            alias = _take_over(store, source, version)
        status = "FINISHED"
    finally:
        store.client.set_terminated(run.run_id, status)
    return registry.version_facts(version, alias)


def _log_copy(
    run: RunLog, source: ModelVersion, detector: Detector, amend_card: Callable[[str], str]
) -> tuple[str, str]:
    assert detector.policy and source.run_id
    run.log(params=detector.policy.model_dump(exclude={"shares"}))
    with tempfile.TemporaryDirectory() as scratch:
        folder = run.store.download(registry.version_uri(source), scratch)
        card = amend_card((folder / CARD).read_text(encoding="utf-8"))
        state = folder / "artifacts" / "detector"
        save_policy(detector.policy, state)
        return log_saved_model(run, detector, state, card, source.run_id), card


def _take_over(store: Store, source: ModelVersion, version: ModelVersion) -> str | None:
    aliases = registry.aliases_of(store.client.get_registered_model(source.name), source.version)
    if registry.CHAMPION in aliases:
        # This is no promotion, so the default model stays the one that it was.
        store.client.set_registered_model_alias(
            source.name, registry.CHAMPION, str(version.version)
        )
        return registry.CHAMPION
    if registry.CHALLENGER in aliases:
        registry.make_challenger(store, version)
        return registry.CHALLENGER
    return None
