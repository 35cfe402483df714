"""`review`: a sheet of the labels most likely wrong, and of the comments that would teach most."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from aggrexp.blocks.reader import Reader
from aggrexp.cache import CommentCache
from aggrexp.config import Settings
from aggrexp.corpus.columns import Flag
from aggrexp.corpus.corpus import Corpus
from aggrexp.corpus.load import Sheets, given_flags, source_or_sheet
from aggrexp.corpus.pool import Pool, open_pool
from aggrexp.corpus.sheets.layout import AT_RANDOM, SUSPECT, UNLABELLED
from aggrexp.corpus.sheets.writing import check_sheet_writable, write_sheet
from aggrexp.corpus.split import Split, make_split
from aggrexp.errors import AggrexpError
from aggrexp.progress import log
from aggrexp.search.judges import fitted_opinions, pretrained_judge
from aggrexp.search.pretrained import available_encoders
from aggrexp.search.reviewing import as_sheet, suspects, unlabelled
from aggrexp.search.workspace import open_workspace
from aggrexp.steps.load import (
    Config,
    LabelFlag,
    Overrides,
    Source,
    check_settings,
    checked_settings,
    log_notes,
    read_checked,
)
from aggrexp.text.language import ENGLISH, corpus_language, language_name
from aggrexp.text.lexicons import Lexicons
from aggrexp.tracking.plans import Plan, Request
from aggrexp.tracking.runs import corpus_facts
from aggrexp.tracking.store import Store
from aggrexp.workers import Workers, start_workers


@dataclass(frozen=True)
class Review:
    out: str | None
    runtime_s: float
    corpus: dict[str, Any] | None
    suspects: int
    unlabelled: int
    drawn_at_random: int
    """How many of the unlabelled comments were not picked, and so can score a model."""
    flags: dict[str, Any]
    """Those that the corpus was read with, the earlier sheets among them."""
    sheet: pd.DataFrame = field(repr=False)


def review(
    corpus: Source | None = None,
    *,
    out: str | Path | None = None,
    pool: str | Path | None = None,
    rows: int = 100,
    labels: Sheets = None,
    text: Flag = None,
    label: Flag = None,
    positive: LabelFlag = None,
    ignore: LabelFlag = None,
    group: Flag = None,
    encoding: str | None = None,
    config: Config = None,
    overrides: Overrides = None,
) -> Review:
    """Write a sheet for moderators, which comes back as `labels`.

    Flags and settings that are left out are those of the corpus's latest `select`, so that its
    held-out rows stay out of the sheet.

    Args:
        corpus: As for `load_corpus`. Leave it out if there are no labels yet.
        out: The sheet: `.xlsx`, `.csv`, or `.json` for Label Studio.
        pool: A file of unlabelled comments to pick from.
        rows: The most rows that the sheet gets. With a pool, at most half are labels to check.
        labels, text, label, positive, ignore, group, encoding: As for `load_corpus`.
        config, overrides: As for `select`.

    Returns:
        The fields of `review --json`, and the rows as `sheet`.

    Example:
        >>> small = {"finals.encoders": [], "jobs": 1}
        >>> aggrexp.review("comments.csv", rows=10, out="sheet.xlsx", overrides=small).suspects
        10
    """
    started, settings = time.time(), checked_settings(config, overrides)
    if rows < 1:
        raise AggrexpError(f"--rows is the size of the sheet, so give 1 or more, not {rows}.")
    flags = given_flags(
        labels=labels,
        text=text,
        label=label,
        positive=positive,
        ignore=ignore,
        group=group,
        encoding=encoding,
    )
    source, known = source_or_sheet(corpus, flags, default=None), None
    if source is None and not pool:
        raise AggrexpError(
            "Give a corpus whose labels are to be checked, --pool with comments to label, or both."
        )
    if source is not None:
        plan = _as_last_searched(Request(source, flags, config, overrides, read_checked))
        known, settings, flags = plan.corpus, plan.settings, plan.corpus.flags
    file = Path(out).expanduser() if out else None
    if file:
        inputs = [known.source, *flags.get("labels", ())] if known else []
        check_sheet_writable(file, [*inputs, pool, config])
    opened = open_pool(pool, flags, known) if pool else None

    with start_workers(settings.jobs, settings.scheduler) as workers:
        if known and (split := _split_of(known, settings, has_pool=bool(opened))):
            parts = _by_own_model(known, split, opened, rows, settings, workers)
        else:
            assert opened
            parts = [_by_general_detector(known, opened, rows, settings, workers)]
    sheet = as_sheet(parts, known)
    if sheet.empty:
        raise AggrexpError("Every comment has been reviewed already. Give --pool some new ones.")
    if file:
        write_sheet(sheet, file)
    return Review(
        out=str(file.resolve()) if file else None,
        runtime_s=time.time() - started,
        corpus=corpus_facts(known) | {"label": known.label} if known else None,
        suspects=int(sheet["reason"].eq(SUSPECT).sum()),
        unlabelled=int(sheet["reason"].eq(UNLABELLED).sum()),
        drawn_at_random=int(sheet["drawn"].eq(AT_RANDOM).sum()),
        flags=flags,
        sheet=sheet,
    )


def _as_last_searched(request: Request) -> Plan:
    plan, *others = request.plans(Store.open())
    if others:
        labels = " or ".join(f"--label {each.corpus.label}" for each in (plan, *others))
        raise AggrexpError(f"A sheet asks about one label. Give {labels}.")
    if plan.corpus.texts is None:
        raise AggrexpError("A feature table has no comments to review. Give the comments.")
    log_notes([plan.corpus])
    check_settings(plan.settings)
    return plan


def _split_of(corpus: Corpus, settings: Settings, has_pool: bool) -> Split | None:
    """None while the sheets have too few answers for a model, and another can add some."""
    try:
        return make_split(corpus, settings.folds, settings.seed)
    except AggrexpError:
        if corpus.is_from_sheets and has_pool:
            return None
        raise


def _by_own_model(
    corpus: Corpus, split: Split, pool: Pool | None, rows: int, settings: Settings, workers: Workers
) -> list[pd.DataFrame]:
    with open_workspace(corpus, settings, workers, split) as work:
        opinions = fitted_opinions(work, available_encoders(work))
        to_check = suspects(corpus, split.dev, opinions.log_odds)
        if pool is None:
            return [to_check.head(rows)]
        wanted = rows - min(rows // 2, int(to_check["is_doubted"].sum()))
        to_label = unlabelled(pool, corpus, split, opinions.judge, wanted, settings.seed)
    if len(to_label) < wanted:
        log.warning("The pool gives only %d comments that are new and no copies.", len(to_label))
    return [to_check.head(rows - len(to_label)), to_label]


def _by_general_detector(
    corpus: Corpus | None, pool: Pool, rows: int, settings: Settings, workers: Workers
) -> pd.DataFrame:
    language, judge = settings.language, None
    if language == "auto":
        language = corpus_language(next(pool.chunks())["text"].tolist())
    if language == ENGLISH:
        labels = "too few labels for a model" if corpus else "no labels yet"
        log.info("There are %s, so the pretrained detector picks.", labels)
        lexicons, cache = Lexicons.from_settings(settings.text), CommentCache(workers)
        judge = pretrained_judge(Reader(lexicons, settings.text.spacy_model, cache=cache))
    else:
        log.info(
            "The pretrained detector is for English, and these comments are in %s, so all are "
            "drawn at random.",
            language_name(language),
        )
    return unlabelled(pool, corpus, None, judge, rows, settings.seed)
