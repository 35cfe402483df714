"""`report`: one selection's page, with its users' text; or selections or candidates compared."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from aggrexp.corpus.corpus import Corpus
from aggrexp.corpus.load import DATAFRAME, read_corpus
from aggrexp.errors import AggrexpError, redacted
from aggrexp.features.table import FEATURE_NAMES
from aggrexp.paths import check_replaceable, replacing
from aggrexp.progress import log
from aggrexp.report import comparison
from aggrexp.report.figures import draw_figures
from aggrexp.report.findings import Findings
from aggrexp.report.page import candidates_page, comparison_page, is_report, report_page
from aggrexp.report.summary import summarize
from aggrexp.report.words import driving_words
from aggrexp.tracking.candidates import find_candidate, latest_selection
from aggrexp.tracking.runs import COMMAND, CORPUS_DIGEST, PARENT, RunLog, corpus_source
from aggrexp.tracking.store import Store


@dataclass(frozen=True)
class Written:
    file: Path
    run_ids: list[str]
    summary: list[str]
    has_text: bool = False
    shared_features: list[str] | None = None


def write_report(runs: Sequence[str], out: Path) -> Written:
    """`runs` are selections or their candidates; without any, the latest selection."""
    if out.suffix.lower() not in (".html", ".htm"):
        raise AggrexpError(f"The report is a web page, so --out must end in .html, unlike {out}.")
    check_replaceable(out, [], is_report)
    store = Store.open(create=False)
    run_ids = list(dict.fromkeys(_selection_of(store, run) for run in runs)) or [_latest(store)]
    selections = [_findings(store, run_id) for run_id in run_ids]
    with replacing(out) as draft:
        if len(selections) > 1:
            if len(set(runs)) > len(selections):
                log.warning("The runs are of several searches, so those searches are compared.")
            draft.write_bytes(comparison_page(selections))
            shared = comparison.shared_features(selections)
            return Written(out.resolve(), run_ids, comparison.summarize(selections), False, shared)
        findings = selections[0]
        if len(runs) > 1:
            rows = _leaderboard_rows(store, findings, runs)
            draft.write_bytes(candidates_page(findings, rows))
            return Written(out.resolve(), run_ids, comparison.summarize_candidates(findings, rows))
        page, has_text = _with_text(store, findings)
        draft.write_bytes(page)
    return Written(out.resolve(), run_ids, summarize(findings), has_text)


def _leaderboard_rows(store: Store, findings: Findings, runs: Sequence[str]) -> pd.DataFrame:
    """The `select` itself stands for its winner, and a candidate that failed is refused."""
    run_ids = [find_candidate(store, run).run.info.run_id for run in runs]
    return findings.leaderboard[findings.leaderboard["run_id"].isin(run_ids)]


def _with_text(store: Store, findings: Findings) -> tuple[bytes, bool]:
    figures = draw_figures(findings)
    try:
        corpus = _corpus_of(store, findings)
    except AggrexpError as error:
        why = f"{error} So the report has no words, and gives the mistakes by row number alone."
        log.warning(why)
        return report_page(findings, figures, why_no_text=why), False
    if corpus.texts is None:
        return report_page(findings, figures, why_no_text="A feature table has no text."), False
    mistakes = [m | {"row": corpus.rows[m["position"]]} for m in findings.mistakes]
    texts = [corpus.texts[mistake["position"]] for mistake in mistakes]
    words, why = None, "This search is from an earlier release. Run `select` again to see them."
    if len(findings.scores):
        words = driving_words(corpus.texts, findings.scores, findings.winner["threshold"])
        why = "No word occurs in enough comments to tell."
    page = report_page(replace(findings, mistakes=mistakes), figures, texts, words, why)
    return page, bool(texts or words)


def _corpus_of(store: Store, findings: Findings) -> Corpus:
    """From where the search found it, or else from where it may have gone."""
    source, flags = corpus_source(store.run(findings.run_id))
    digest, fate = findings.corpus["digest"], "is gone, or can no longer be read as it was"
    places = {source: flags} | dict(map(corpus_source, store.search({CORPUS_DIGEST: digest})))
    if Path(source).is_absolute():
        places.setdefault(str(Path.cwd() / Path(source).name), flags)
    places.pop(DATAFRAME, None)
    for place, its_flags in places.items():
        with suppress(AggrexpError, OSError):
            corpus = read_corpus(place, feature_names=FEATURE_NAMES, **its_flags)
            if corpus.digest == digest:
                return corpus
            if place == source:
                fate = "has changed since that `select`"
    if source == DATAFRAME:
        raise AggrexpError("The corpus was a DataFrame, which cannot be read again.")
    raise AggrexpError(f"{source} {fate}, and the working folder has no copy of it.")


def _latest(store: Store) -> str:
    if found := latest_selection(store):
        return found.info.run_id
    raise AggrexpError(f"No `select` has finished in {redacted(store.uri)}. Run `aggrexp select`.")


def _selection_of(store: Store, run_id: str) -> str:
    run = store.run(run_id)
    if COMMAND not in run.data.tags and PARENT in run.data.tags:
        run = store.run(run.data.tags[PARENT])
    if run.data.tags.get(COMMAND) != "select":
        raise AggrexpError(
            f"The run {run_id} is neither a `select` nor one of its candidates. "
            "Pick one in the MLflow UI, or leave out --run for the latest."
        )
    if run.info.status != "FINISHED":
        raise AggrexpError(
            f"The `select` {run.info.run_id} has not finished ({run.info.status}). "
            "Wait for it, or run it again to resume."
        )
    return run.info.run_id


def _findings(store: Store, run_id: str) -> Findings:
    if not store.client.list_artifacts(run_id):
        place = store.run(run_id).info.artifact_uri
        raise AggrexpError(
            f"The files of the run {run_id} are not in {redacted(place)}. "
            "Put them back there, or run `select` again."
        )
    return Findings.from_files(RunLog(store, run_id).read_file)
