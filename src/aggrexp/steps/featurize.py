"""`featurize`: the 68 features of each comment, and the density of each preprocessing."""

import time
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aggrexp.blocks.kinds import FeatureBlock
from aggrexp.corpus.columns import Flag
from aggrexp.corpus.corpus import Corpus
from aggrexp.corpus.load import Sheets
from aggrexp.corpus.outputs import is_feature_table
from aggrexp.corpus.split import Split, fixed_split
from aggrexp.features.table import FEATURE_NAMES
from aggrexp.progress import log
from aggrexp.search.analysis import densities_table
from aggrexp.search.preprocessings import measure_densities, study_blocks
from aggrexp.search.workspace import open_workspace
from aggrexp.steps.load import Config, LabelFlag, Overrides, Source, checked_settings, load_corpus
from aggrexp.tables.write import check_writable, write_table
from aggrexp.tracking.runs import corpus_facts, parent_run
from aggrexp.tracking.store import Store


@dataclass(frozen=True)
class Featurized:
    run_id: str
    runtime_s: float
    corpus: dict[str, Any]
    densities: pd.DataFrame = field(repr=False)
    features: pd.DataFrame = field(repr=False)
    """The feature table, in the order of the input."""


def featurize(
    corpus: Source | None = None,
    *,
    out: str | Path | None = None,
    labels: Sheets = None,
    text: Flag = None,
    label: Flag = None,
    positive: LabelFlag = None,
    ignore: LabelFlag = None,
    group: Flag = None,
    encoding: str | None = None,
    config: Config = None,
    overrides: Overrides = None,
) -> Featurized:
    """Compute and cache the features and densities, and log them as a run.

    Args:
        corpus, labels, text, label, positive, ignore, group, encoding: As for `load_corpus`.
        out: A file to write the feature table to, such as `features.csv`.
        config, overrides: As for `select`.

    Returns:
        The fields of `featurize --json`, and the table as `features`.

    Example:
        >>> aggrexp.featurize("comments.csv", overrides={"studies": [], "jobs": 1}).features.shape
        (200, 69)
    """
    started = time.time()
    settings = checked_settings(config, overrides)
    corpus = load_corpus(
        corpus,
        labels=labels,
        text=text,
        label=label,
        positive=positive,
        ignore=ignore,
        group=group,
        encoding=encoding,
    )
    file = Path(out) if out else None
    inputs = [corpus.source, config, *corpus.flags.get("labels", ())]
    check_writable(file, inputs, partial(is_feature_table, names=FEATURE_NAMES))
    if file and corpus.picked:
        log.warning("The feature table leaves out the picked comments, which must never score.")
    store = Store.open()

    unsplit = Split(np.arange(len(corpus)), np.arange(0), ())
    with (
        open_workspace(corpus, settings, split=unsplit) as work,
        parent_run(store, "featurize", corpus) as run,
    ):
        run.log_settings(settings)
        features = work.read([FeatureBlock(features=FEATURE_NAMES)]).features
        table = features.assign(**_label_columns(corpus))
        if file:
            write_table([table], file)

        densities = densities_table({})
        if work.reader and "preprocessings" in settings.studies:
            data = work.read(study_blocks(settings.preprocessings))
            densities = densities_table(measure_densities(work.runner, data))

        means = features.groupby(np.where(corpus.labels, "aggressive", "calm")).mean().T
        run.log_files({"densities.csv": densities, "features.csv": means.reset_index(names="mean")})
        metrics = densities.set_index("preprocessing").stack()
        run.log({f"{what}.{name}": value for (name, what), value in metrics.items()})
        run.log({"runtime_s": time.time() - started})
    return Featurized(run.run_id, time.time() - started, corpus_facts(corpus), densities, table)


def _label_columns(corpus: Corpus) -> dict[str, np.ndarray]:
    columns = {"label": corpus.labels.astype(int)}
    if corpus.held_out is not None:
        # A copy of a test row goes to its side, as a table of features cannot tell copies.
        dev, _ = fixed_split(corpus, corpus.held_out)
        columns["split"] = np.where(np.isin(np.arange(len(corpus)), dev), "dev", "test")
    if corpus.groups is not None:
        columns["group"] = corpus.groups
    return columns
