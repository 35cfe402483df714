"""`select`: run the studies, pick a winner by cross-validation, and score it once held out."""

import time
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from aggrexp.config import Settings
from aggrexp.corpus.columns import Flag
from aggrexp.corpus.corpus import Corpus
from aggrexp.corpus.load import Sheets, given_flags, source_or_sheet
from aggrexp.corpus.split import make_split
from aggrexp.errors import AggrexpError
from aggrexp.models.detector import Detector
from aggrexp.models.speed import batch_ms
from aggrexp.progress import log
from aggrexp.report.findings import collect_findings
from aggrexp.report.publish import publish
from aggrexp.search.candidate import Candidate, finished
from aggrexp.search.choice import choose_winner, serving_cost, shortfall
from aggrexp.search.finished import FinishedDetector
from aggrexp.search.finishing import finish, held_out_log_odds
from aggrexp.search.learning import learning_curve
from aggrexp.search.metrics import held_out_metrics
from aggrexp.search.studies import Studies
from aggrexp.search.workspace import Workspace, fingerprint, open_workspace
from aggrexp.steps.load import (
    Config,
    LabelFlag,
    Overrides,
    Source,
    checked_settings,
    checks_of_each,
    load_corpora,
)
from aggrexp.tracking.candidates import selection_run
from aggrexp.tracking.runs import corpus_facts
from aggrexp.tracking.searches import search_tags
from aggrexp.tracking.store import Store
from aggrexp.tracking.views import comparison_link
from aggrexp.workers import Workers, start_workers

_COST_ESTIMATES_ERR_BY = 3
"""A finalist is worth timing unless its estimated cost is this many times too high."""


@dataclass(frozen=True)
class Selection:
    run_id: str
    runs: int
    runtime_s: float
    corpus: dict[str, Any]
    split: dict[str, Any]
    best: dict[str, Any]
    test: dict[str, float]
    summary: list[str]
    link: str
    leaderboard: pd.DataFrame = field(repr=False)
    classifiers: pd.DataFrame = field(repr=False)
    """For each classifier of the preprocessing study, how F1 goes with density."""


@dataclass(frozen=True)
class Tasks[Outcome]:
    """What a command returns for `--label a,b`."""

    tasks: list[Outcome]


def select(
    corpus: Source | None = None,
    *,
    labels: Sheets = None,
    text: Flag = None,
    label: Flag = None,
    positive: LabelFlag = None,
    ignore: LabelFlag = None,
    group: Flag = None,
    encoding: str | None = None,
    config: Config = None,
    overrides: Overrides = None,
) -> Selection | Tasks[Selection]:
    """Search for the best detector, and log every candidate as a run.

    Args:
        corpus, labels, text, label, positive, ignore, group, encoding: As for `load_corpus`;
            `label="a,b"` gives a search for each.
        config: A preset such as `"quick"`, or a YAML file of settings.
        overrides: Single settings by their dotted names, like `--set`.

    Returns:
        The fields of `select --json`, and the `leaderboard`. With several labels, `.tasks` has
        one result for each.

    Example:
        >>> small = {"studies": [], "finals.fusion": False, "jobs": 1}
        >>> selection = aggrexp.select("comments.csv", overrides=small)
        >>> selection.split["test"], selection.test["roc_auc"] > 0.5
        (50, True)
    """
    settings = checked_settings(config, overrides)
    flags = given_flags(
        labels=labels,
        text=text,
        label=label,
        positive=positive,
        ignore=ignore,
        group=group,
        encoding=encoding,
    )
    corpora = load_corpora(source_or_sheet(corpus, flags), flags)
    tasks = [(each, settings) for each in corpora]
    checks_of_each(tasks)  # A bad file is refused before the search.
    if together := labels_flag(corpora):
        refuse_unsplittable(tasks)
    with start_workers(settings.jobs, settings.scheduler) as workers:
        workers.warm_up(Studies.__module__)
        store = without_opened_run(Store.open()) if together else Store.open()
        results = [run_selection(store, each, settings, workers, together) for each in corpora]
    return one_or_tasks(results)


def labels_flag(corpora: list[Corpus]) -> str | None:
    """The `--label a,b` that gives these corpora, if they are several."""
    return ",".join(corpus.label for corpus in corpora) if len(corpora) > 1 else None


def one_or_tasks[Outcome](results: list[Outcome]) -> Outcome | Tasks[Outcome]:
    return results[0] if len(results) == 1 else Tasks(results)


def refuse_unsplittable(searches: list[tuple[Corpus, Settings]]) -> None:
    """A label that is too rare must not come to light only after the others' searches."""
    for corpus, settings in searches:
        try:
            make_split(corpus, settings.folds, settings.seed)
        except AggrexpError as error:
            raise AggrexpError(f"For the label {corpus.label!r}: {error}") from error


def without_opened_run(store: Store) -> Store:
    """For further runs beside the one that `mlflow run` opened, in the same experiment."""
    beside = replace(store, opened_run=None)
    beside.experiment_id = store.experiment_id
    return beside


def run_selection(
    store: Store, corpus: Corpus, settings: Settings, workers: Workers, together: str | None
) -> Selection:
    started = time.time()
    if together:
        log.info("Searching for the label %r.", corpus.label)
    with open_workspace(corpus, settings, workers) as work:
        studies = Studies(work, started)
        identity = fingerprint(corpus, settings)
        with selection_run(store, corpus, identity, settings.energy) as (runs, journal):
            runs.parent.log_settings(settings)
            runs.parent.log(tags=studies.tags | search_tags(corpus, together))
            for candidate in studies.run(journal):
                if not candidate.skipped:
                    runs.add(candidate)

            winner, detector = _fit_winner(work, studies)
            rows = work.data.split.test
            log_odds = held_out_log_odds(work, detector)
            FinishedDetector(detector, log_odds).keep(work, winner.recipe, studies.encoders)
            threshold = detector.decision.threshold
            test = held_out_metrics(
                corpus.labels[rows], log_odds, threshold, work.data.split.units[rows]
            )
            runs.mark_winner(winner, test)
            deadline = settings.time_budget_s and started + settings.time_budget_s
            runner, finalists = work.until(deadline).runner, finished(studies.candidates, "finals")
            learning = learning_curve(runner, studies.data, winner.recipe, finalists)

            findings = collect_findings(
                run_id=runs.parent.run_id,
                run_ids=runs.run_ids,
                corpus=corpus,
                data=studies.data,
                candidates=studies.candidates,
                densities=studies.densities,
                features=studies.features,
                winner=winner,
                detector=replace(detector, reader=work.reader),  # The workers read its checks.
                test=test,
                test_log_odds=log_odds,
                warnings=studies.warnings,
                leak=studies.leak,
                learning=learning,
            )
            summary = publish(runs.parent, findings, settings.report, studies.leak)
            runs.parent.log(findings.totals | {"runtime_s": time.time() - started})
    return Selection(
        run_id=runs.parent.run_id,
        runs=len(runs.run_ids),
        runtime_s=time.time() - started,
        corpus=corpus_facts(corpus) | {"label": corpus.label},
        split=work.data.split.sizes,
        best=findings.winner,
        test=test,
        summary=summary,
        link=comparison_link(store, runs.parent.run_id),
        leaderboard=findings.leaderboard,
        classifiers=findings.classifiers,
    )


def _fit_winner(work: Workspace, studies: Studies) -> tuple[Candidate, Detector]:
    """The best finalist that is fast enough."""
    finalists, settings = _on_target(work, studies), work.data.settings.finals
    cap = settings.max_latency_ms
    while True:
        winner = choose_winner(finalists, settings.cascade_loss)
        detector = finish(work, winner.recipe, studies.encoders, studies.data)
        if cap is None or (took := batch_ms(detector.predict, work.some_rows())) <= cap:
            return winner, detector
        # This one's time shows which estimated cost would just meet the cap on this machine.
        affordable = serving_cost(winner.recipe) * cap / took
        limit = min(_COST_ESTIMATES_ERR_BY * affordable, serving_cost(winner.recipe))
        finalists = [finalist for finalist in finalists if finalist is not winner]
        if not finalists:
            raise AggrexpError(
                f"No finalist scores a comment in {cap:g} ms here; the last tried, {winner.name}, "
                f"takes {took:.2g} ms. Raise finals.max_latency_ms."
            )
        limit = max(limit, min(serving_cost(finalist.recipe) for finalist in finalists))
        finalists = [finalist for finalist in finalists if serving_cost(finalist.recipe) <= limit]


def _on_target(work: Workspace, studies: Studies) -> list[Candidate]:
    """The finalists that keep a promised precision or recall, or else the closest one."""
    finalists, settings = finished(studies.candidates, "finals"), work.data.settings.finals
    if kept := [finalist for finalist in finalists if not shortfall(finalist.metrics, settings)]:
        return kept
    closest = max(finalists, key=lambda f: f.metrics["recall" if settings.recall else "precision"])
    studies.warn(f"The closest finalist to the target has {shortfall(closest.metrics, settings)}.")
    return [closest]
