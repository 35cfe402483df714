"""`evaluate`: score a model on another labelled corpus, whole and by slice."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aggrexp.corpus.columns import Flag, find_column
from aggrexp.corpus.corpus import Corpus
from aggrexp.corpus.load import Sheets, given_flags, label_spellings, text_by_name
from aggrexp.corpus.task import DetectionTask
from aggrexp.corpus.ties import find_ties
from aggrexp.errors import AggrexpError, MissingColumn
from aggrexp.progress import log, progress_bar
from aggrexp.search.metrics import f1_score, held_out_metrics
from aggrexp.steps.load import LabelFlag, Source, load_corpora, load_corpus
from aggrexp.steps.predict import LoadedModel, find_model, model_title
from aggrexp.tables.cells import as_text
from aggrexp.tracking.registry import find_version
from aggrexp.tracking.runs import corpus_facts, parent_run
from aggrexp.tracking.store import Store
from aggrexp.tracking.tasks import Registered

MAX_SLICES = 200


@dataclass(frozen=True)
class Evaluation:
    run_id: str
    runtime_s: float
    corpus: dict[str, Any]
    model: dict[str, Any]
    test: dict[str, float]
    slices: pd.DataFrame = field(repr=False)


def evaluate(
    corpus: Source,
    *,
    model: str | Path | None = None,
    by: Flag = None,
    labels: Sheets = None,
    text: Flag = None,
    label: Flag = None,
    positive: LabelFlag = None,
    ignore: LabelFlag = None,
    group: Flag = None,
    encoding: str | None = None,
) -> Evaluation:
    """Log a model's scores on the rows of a corpus that it was not trained on.

    Args:
        corpus, labels, text, label, positive, ignore, group, encoding: As for `load_corpus`. Where
            the corpus has the model's columns, they are read as they were in training.
        model: As the `uri` of `load_model`.
        by: A column of categories, each of which is also scored on its own.

    Returns:
        The fields of `evaluate --json`.

    Example:
        >>> result = aggrexp.evaluate("comments.csv")
        >>> result.model["name"], result.corpus["scored"]
        ('aggrexp-comments', 50)
    """
    started, by = time.time(), as_text(by)
    flags = given_flags(
        labels=labels,
        text=text,
        label=label,
        positive=positive,
        ignore=ignore,
        group=group,
        encoding=encoding,
    )
    try:
        loaded = find_model(model, in_place=True)
    except AggrexpError:
        if by:  # A mistake in the command itself is the first to mend.
            _slices(load_corpus(corpus, **flags), by)
        raise
    corpus, detector = _read_for(_task_of(loaded), corpus, flags), loaded.detector
    slice_of = _slices(corpus, by) if by else None
    if detector.reader and corpus.texts is None:
        raise AggrexpError(
            "This model scores text, and a feature table has none. Give the comments."
        )
    copies = find_ties(corpus).copies  # A near copy of a training row would flatter the model too.
    rows = np.flatnonzero(~np.isin(copies, copies[np.isin(corpus.keys, detector.trained_on)]))
    if not len(rows):
        raise AggrexpError("The model was trained on every one of these rows. Give it new ones.")
    detector.checked(corpus.at(rows[:1]))
    if seen := len(corpus) - len(rows):
        log.info("Left out %d rows that the model was trained on.", seen)

    with parent_run(Store.open(), "evaluate", corpus) as run:
        log_odds = np.zeros(len(corpus))
        with progress_bar("Scoring", len(rows)) as bar:
            for some in np.array_split(rows, 1 + len(rows) // 1000):
                log_odds[some] = detector.log_odds(corpus.at(some))
                bar.update(len(some))

        def metrics(at: np.ndarray) -> dict[str, float]:
            threshold = detector.decision.threshold
            return held_out_metrics(corpus.labels[at], log_odds[at], threshold, corpus.units[at])

        test, slices = metrics(rows), pd.DataFrame()
        truth = corpus.labels[rows]
        test["f1_flag_everything"] = f1_score(truth, np.ones_like(truth))
        if slice_of is not None:
            parts = pd.Series(rows).groupby(slice_of[rows])
            slices = pd.DataFrame(
                {"slice": name, "rows": len(at), "aggressive": corpus.labels[at].sum()}
                | metrics(at.to_numpy())
                for name, at in parts
            )
            run.log_files({"slices.csv": slices})
        run.log(
            {f"test_{name}": value for name, value in test.items()} | {"trained_on": seen},
            tags={"model": loaded.uri, "model_version": model_title(loaded.facts), "by": by},
        )
    facts = corpus_facts(corpus) | {"label": corpus.label, "trained_on": seen, "scored": len(rows)}
    return Evaluation(
        run.run_id, time.time() - started, facts, loaded.facts | {"uri": loaded.uri}, test, slices
    )


def _task_of(model: LoadedModel) -> DetectionTask | None:
    if model.detector.task or model.version is None:
        return model.detector.task
    store = Store.open(create=False)
    return Registered(store, find_version(store, model.name, str(model.version))).task


def _read_for(task: DetectionTask | None, source: Source, given: dict[str, Any]) -> Corpus:
    """By the model's own columns where the corpus has them."""
    if task is None or not task.label or isinstance(source, Corpus):
        return load_corpus(source, **given)
    if "text" not in given and (text := text_by_name(task.flags)):
        with suppress(MissingColumn):
            return _read_labels_for(task, source, given | text)
    return _read_labels_for(task, source, given)


def _read_labels_for(task: DetectionTask, source: Source, given: dict[str, Any]) -> Corpus:
    """In the model's own label column and with its direction, or else in the evident one."""
    if task.has_label(str(given.get("label", task.label))):
        for own in label_spellings(task.flags, task.calm):
            try:
                return load_corpora(source, {"label": task.label} | own | given, known=True)[0]
            except MissingColumn:
                break
            except AggrexpError:
                if not own:
                    raise
    corpus = load_corpus(source, **given)
    log.info("The model learnt %s. Here it is scored against %r.", task, corpus.label)
    return corpus


def _slices(corpus: Corpus, by: str) -> np.ndarray:
    column = corpus.table[find_column(corpus.table, by, "--by")]
    values = pd.Series([as_text(cell).strip() for cell in column], dtype=object)
    # The names of the slices are logged, so they must not be people's text.
    if values.nunique() > min(MAX_SLICES, len(values) / 2 + 1) or values.str.len().max() > 100:
        raise AggrexpError(
            f"The column {by!r} holds free text or ids: {values.nunique():,} different values. "
            f"Give --by a column of at most {MAX_SLICES} categories with short names."
        )
    return values.replace("", "(blank)").to_numpy(object)
