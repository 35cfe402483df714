"""Reads and checks what a command was given, before any long work."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from aggrexp.checks.own import read_own_checks
from aggrexp.config import Settings, load_settings
from aggrexp.corpus.columns import Flag
from aggrexp.corpus.corpus import Corpus
from aggrexp.corpus.load import Sheets, given_flags, read_corpora, source_or_sheet
from aggrexp.corpus.task import label_parts
from aggrexp.encoders.catalogue import check_encoders
from aggrexp.errors import AggrexpError, require_extra, unknown_name
from aggrexp.features.preprocessing import PREPROCESSINGS
from aggrexp.features.table import FEATURE_NAMES
from aggrexp.progress import log
from aggrexp.tables.cells import keyword
from aggrexp.text.direction import check_direction

type Source = str | Path | pd.DataFrame | Corpus
LabelFlag = str | float | Sequence[str | float] | None
Config = str | Path | None
Overrides = Mapping[str, Any] | None


def load_corpus(
    corpus: Source | None = None,
    *,
    labels: Sheets = None,
    text: Flag = None,
    label: Flag = None,
    positive: LabelFlag = None,
    ignore: LabelFlag = None,
    group: Flag = None,
    encoding: str | None = None,
) -> Corpus:
    """Read labelled comments. A column is given by its name, or by its position from 1.

    Args:
        corpus: A file, a folder, a DataFrame, `"sample"` or `"wiki"`. By default the sample,
            or with `labels` the comments that those sheets drew at random.
        labels: Filled review sheets, which mend labels and add comments that only train.
        text: The column of the comments, where that is not evident.
        label: The column of the labels. With `"a+b"`, a row is aggressive if either says so.
        positive: The label values that mean aggressive, as a list or as `"a,b"`.
        ignore: The label values that mean "not labelled". Their rows are left out.
        group: A column, such as the author's, whose rows stay on one side of every split.
        encoding: The file's encoding, where that is not UTF-8.

    Returns:
        A corpus, which every command takes in place of a file.

    Example:
        >>> corpus = aggrexp.load_corpus("comments.csv", label="label", positive=1)
        >>> len(corpus), corpus.label
        (200, 'label')
    """
    flags = given_flags(
        labels=labels,
        text=text,
        label=label,
        positive=positive,
        ignore=ignore,
        group=group,
        encoding=encoding,
    )
    found, *others = load_corpora(source_or_sheet(corpus, flags), flags)
    if others:
        raise AggrexpError(
            f"--label {label} names several labels, and only `select` and `train` take that. "
            f"Name one, or join them: --label {str(label).replace(',', '+')}."
        )
    return found


def load_corpora(source: Source, flags: dict[str, Any], known: bool = False) -> list[Corpus]:
    """A corpus for each label of `--label a,b`.

    A `known` label column is a model's own, so its name need not tell which side is aggressive.
    """
    corpora = read_checked(source, flags, known)
    if not isinstance(source, Corpus):
        log_notes(corpora)
    return corpora


def read_checked(source: Source, flags: dict[str, Any], known: bool = False) -> list[Corpus]:
    if isinstance(source, Corpus):
        for flag, value in flags.items():
            if source.flags.get(flag) != value:
                raise AggrexpError(
                    f"This corpus has been read already, and not with {flag}={value!r}. "
                    "Give that to load_corpus, with the file or the DataFrame."
                )
        return [source]
    corpora = read_corpora(source, feature_names=FEATURE_NAMES, **flags)
    for corpus in corpora:
        if not (known and corpus.assumed and corpus.assumed.grounds == "none"):
            check_direction(corpus)
    return corpora


def log_notes(corpora: list[Corpus]) -> None:
    for note in dict.fromkeys(note for corpus in corpora for note in corpus.notes):
        log.info(note)


def checks_of_each(tasks: Sequence[tuple[Corpus, Settings]]) -> list[Corpus | None]:
    """Each label's checks file. No model may be judged by the answers to another label."""
    found = []
    for corpus, settings in tasks:
        checks = read_own_checks(settings.checks, corpus)
        if checks and label_parts(checks.label) != label_parts(corpus.label):
            is_shared = sum(other.checks == settings.checks for _, other in tasks) > 1
            # A checks file may always call its column `label`.
            rivals = set(map(keyword, corpus.table.columns)) - {"label"}
            if is_shared or label_parts(checks.label) <= rivals:
                raise AggrexpError(
                    f"The checks file {settings.checks} has the labels {checks.label!r}, and none "
                    f"for {corpus.label!r}. Give it that column too, train each label on its own "
                    "with its own checks, or go without them: --set checks=null."
                )
        found.append(checks)
    return found


def checked_settings(config: Config, overrides: Overrides) -> Settings:
    settings = load_settings(config, overrides)
    check_settings(settings)
    return settings


def check_settings(settings: Settings) -> None:
    """Every name in them must be known, and every extra installed."""
    from aggrexp.models.classifiers import SUBSET_CLASSIFIERS, TOKEN_CLASSIFIERS, check_classifiers
    from aggrexp.search.rankings import RANKINGS

    check_classifiers(settings.subsets.classifiers, SUBSET_CLASSIFIERS)
    check_classifiers(settings.preprocessings.classifiers, TOKEN_CLASSIFIERS)
    for kind, names, valid in (
        ("ranking", settings.subsets.rankings, RANKINGS),
        ("preprocessing", settings.preprocessings.names, PREPROCESSINGS),
    ):
        if unknown := [name for name in names if name not in valid]:
            raise unknown_name(kind, unknown[0], valid)
    check_encoders(settings.finals.encoders)
    if settings.finals.fine_tune:
        require_extra("neural", "Fine-tuning (the preset best, or finals.fine_tune)")
