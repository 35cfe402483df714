"""`train`: fit a candidate on the development rows, register it, and see if it is the champion."""

import time
from dataclasses import dataclass, replace
from typing import Any

from scipy.special import expit

from aggrexp.blocks.kinds import EncoderBlock
from aggrexp.checks.built_in import check_behaviour
from aggrexp.checks.own import check_own
from aggrexp.config import FinalSettings
from aggrexp.corpus.columns import Flag
from aggrexp.corpus.corpus import Corpus
from aggrexp.corpus.load import Sheets, given_flags
from aggrexp.corpus.task import DetectionTask
from aggrexp.encoders.fetching import fetch_encoder
from aggrexp.errors import AggrexpError
from aggrexp.models.classifiers import CLASSIFIERS, check_classifiers
from aggrexp.models.detector import Detector
from aggrexp.models.policy import precision_holds_for
from aggrexp.progress import log
from aggrexp.report.card import model_card
from aggrexp.report.policy import with_policy_section
from aggrexp.search.choice import shortfall
from aggrexp.search.finished import FinishedDetector
from aggrexp.search.finishing import finish, held_out_log_odds
from aggrexp.search.metrics import confusion, held_out_metrics, rates
from aggrexp.search.pretrained import available_encoders
from aggrexp.search.workspace import Workspace, open_workspace
from aggrexp.steps.load import (
    Config,
    LabelFlag,
    Overrides,
    Source,
    check_settings,
    checked_settings,
    checks_of_each,
    log_notes,
    read_checked,
)
from aggrexp.steps.select import (
    Tasks,
    labels_flag,
    one_or_tasks,
    refuse_unsplittable,
    run_selection,
    without_opened_run,
)
from aggrexp.tracking import registry
from aggrexp.tracking.candidates import StoredCandidate, find_candidate
from aggrexp.tracking.contest import Contest
from aggrexp.tracking.model_pages import train_description
from aggrexp.tracking.naming import Claim, claim_names
from aggrexp.tracking.packaging import log_model
from aggrexp.tracking.plans import Plan, Request
from aggrexp.tracking.policies import with_policy_of
from aggrexp.tracking.promotion import settle_alias
from aggrexp.tracking.recall import latest_winner
from aggrexp.tracking.runs import corpus_facts, parent_run
from aggrexp.tracking.searches import LABEL
from aggrexp.tracking.store import Store
from aggrexp.tracking.tasks import version_tags
from aggrexp.workers import Workers, start_workers


@dataclass(frozen=True)
class Trained:
    run_id: str
    runtime_s: float
    corpus: dict[str, Any]
    best: dict[str, Any]
    test: dict[str, float]
    model: dict[str, Any]
    promotion: str
    """Why the version has its alias."""
    checks: dict[str, Any]
    """The behaviour checks: `built_in`, and `own` if there is a checks file."""
    reads_text: bool
    """False for a model of a feature table."""


def train(
    corpus: Source | None = None,
    *,
    run: str | None = None,
    name: str | None = None,
    promote: bool = False,
    labels: Sheets = None,
    text: Flag = None,
    label: Flag = None,
    positive: LabelFlag = None,
    ignore: LabelFlag = None,
    group: Flag = None,
    encoding: str | None = None,
    config: Config = None,
    overrides: Overrides = None,
) -> Trained | Tasks[Trained]:
    """Register the winner of the corpus's latest `select`, running one where none matches.

    Flags and settings that are left out are those of that `select`.

    Args:
        corpus: As for `load_corpus`. By default that of `run`, or else that of the latest
            `select`, or else the sample.
        run: The id of a candidate's run, or of a `select`, to take in place of the latest winner.
            If the corpus has since grown or been corrected, it is refitted with no new search.
        name: The registered model's name, in place of `aggrexp-<corpus>`. A later `train` of the
            same task goes on with that model.
        promote: Make the version champion even if it fails the conditions.
        labels, text, label, positive, ignore, group, encoding: As for `load_corpus`;
            `label="a,b"` gives a model for each.
        config, overrides: As for `select`.

    Returns:
        The fields of `train --json`. With several labels, `.tasks` has one result for each.

    Example:
        >>> small = {"studies": [], "finals.fusion": False, "jobs": 1}
        >>> aggrexp.train("comments.csv", overrides=small).model
        {'name': 'aggrexp-comments', 'version': 1, 'alias': 'champion'}
    """
    started, given = time.time(), checked_settings(config, overrides)
    flags = given_flags(
        labels=labels,
        text=text,
        label=label,
        positive=positive,
        ignore=ignore,
        group=group,
        encoding=encoding,
    )
    store, request = Store.open(), Request(corpus, flags, config, overrides, read_checked)
    plans = [request.plan_for_run(store, run)] if run else request.plans(store)
    corpora = [plan.corpus for plan in plans]
    log_notes(corpora)
    if not run:
        for plan in plans:
            check_settings(plan.settings)
    tasks = [(plan.corpus, plan.settings) for plan in plans]
    if len(plans) > 1:
        refuse_unsplittable(tasks)
    own_checks = checks_of_each(tasks)
    claims = claim_names(store, corpora, name)

    # The run that `mlflow run` opened is one train's, so all others get their own beside it.
    beside, results = without_opened_run(store), []
    own = store if len(plans) == 1 else beside
    with start_workers(given.jobs, given.scheduler) as workers:
        for plan, claim, checks in zip(plans, claims, own_checks, strict=True):
            candidate = plan.candidate or latest_winner(store, plan.corpus, plan.settings)
            if candidate is None:
                together = labels_flag(corpora)
                search = run_selection(beside, plan.corpus, plan.settings, workers, together)
                candidate = find_candidate(store, search.run_id)
            results.append(
                _register(own, plan, candidate, workers, claim, checks, promote, started)
            )
            started = time.time()
    return one_or_tasks(results)


def _register(
    store: Store,
    plan: Plan,
    candidate: StoredCandidate,
    workers: Workers,
    claim: Claim,
    checks: Corpus | None,
    promote: bool,
    started: float,
) -> Trained:
    corpus, settings = plan.corpus, plan.settings
    check_classifiers((m.classifier for m in candidate.recipe.members), tuple(CLASSIFIERS))
    _check_encoders_of(candidate)
    chosen = candidate.run.info
    log.info("Training %s, from the run %s.", chosen.run_name, chosen.run_id)

    with (
        open_workspace(corpus, settings, workers) as work,
        parent_run(store, "train", corpus) as parent,
    ):
        parent.log_settings(settings)
        finished = _finished(work, candidate)
        _warn_of_limits(finished.detector, candidate, settings.finals)
        task, split = DetectionTask.of(corpus, settings), work.data.split
        detector = with_policy_of(store, claim.name, replace(finished.detector, task=task))
        log_odds, rows = finished.test_log_odds, split.test
        threshold = detector.decision.threshold
        test = held_out_metrics(corpus.labels[rows], log_odds, threshold, split.units[rows])

        own = check_own(detector, checks)
        card = model_card(detector, corpus, chosen.run_name, test, work.some_rows(), own)
        card = with_policy_section(card, detector)
        links = {"chosen_run": chosen.run_id, "select_run": candidate.selection.info.run_id}
        parent.log({f"test_{rate}": value for rate, value in test.items()}, tags=links)
        parent.log_files({"model_card.md": card})
        parent.describe(train_description(card, candidate.selection.info))
        model_id = log_model(parent, detector, card, chosen.run_id)
        tags = links | {"train_run": parent.run_id} | version_tags(task, test, detector.policy)
        with registry.locked(store):
            name = claim.confirmed(store)
            version = registry.register(store, name, model_id, chosen.run_id, card, tags)
            parent.log(
                {"runtime_s": time.time() - started}, tags={"model": f"{name}/{version.version}"}
            )
            # Last of all, so that no failure leaves the alias moved.
            contest = Contest(
                corpus, split, detector, log_odds, test, own_checks=own, reader=work.reader
            )
            alias, why = settle_alias(store, version, contest, promote)

    facts = candidate.run.data
    return Trained(
        run_id=parent.run_id,
        runtime_s=time.time() - started,
        corpus=corpus_facts(corpus) | {"label": corpus.label},
        best={"run_id": chosen.run_id, "name": chosen.run_name, "f1": facts.metrics["f1"]}
        | {param: facts.params[param] for param in ("study", "classifier")},
        test=test,
        model=registry.version_facts(version, alias),
        promotion=why,
        checks={"built_in": check_behaviour(detector), "own": own},
        reads_text=detector.reader is not None,
    )


def _check_encoders_of(candidate: StoredCandidate) -> None:
    for block in candidate.recipe.blocks:
        if isinstance(block, EncoderBlock):
            try:
                fetch_encoder(block.name)
            except AggrexpError as error:
                raise AggrexpError(
                    f"{candidate.run.info.run_name} cannot be fitted without {block.name}. {error} "
                    "To go without it, run `select` again, and `train` then takes that winner."
                ) from error


def _finished(work: Workspace, candidate: StoredCandidate) -> FinishedDetector:
    """As its `select` left it, or else fitted now."""
    recipe, encoders = candidate.recipe, available_encoders(work)
    finished = FinishedDetector.kept(work, recipe, encoders)
    if finished is None:
        detector = finish(work, recipe, encoders)
        finished = FinishedDetector(detector, held_out_log_odds(work, detector))
        finished.keep(work, recipe, encoders)
    return finished


def _warn_of_limits(detector: Detector, candidate: StoredCandidate, finals: FinalSettings) -> None:
    if LABEL not in candidate.selection.data.tags:
        log.warning(
            "This run was chosen on an earlier release's split, so its held-out score may be a "
            "little high. For one that is not, run `select` again."
        )
    assert detector.out_of_fold
    flagged = expit(detector.out_of_fold.log_odds) >= detector.decision.threshold
    reached = rates(confusion(detector.out_of_fold.labels, flagged))
    if missed := shortfall(reached, finals):
        log.warning("This candidate reaches only %s.", missed)
    if precision := finals.precision:
        log.info("%s", precision_holds_for(precision, detector.out_of_fold.labels.mean()))
