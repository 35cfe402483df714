"""The user's own checks: a labelled file, every row of which a champion must get right."""

from contextlib import suppress
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from aggrexp.corpus.corpus import Corpus
from aggrexp.corpus.load import given_flags, label_spellings, read_corpus, text_by_name
from aggrexp.errors import AggrexpError, MissingColumn
from aggrexp.features.table import FEATURE_NAMES
from aggrexp.models.detector import Detector
from aggrexp.progress import log
from aggrexp.tables.cells import excerpt, first_few

_ROWS_TO_NAME = 5


class OwnResult(TypedDict):
    rows: int
    wrong_rows: list[int]
    """Data rows of the file, from 1."""
    summary: str
    """It quotes nothing, so it may be stored."""
    examples: list[str]
    """These quote the file, so they are for the user's eyes only."""


def read_own_checks(file: Path | None, corpus: Corpus) -> Corpus | None:
    """The file of the setting `checks`, read as the corpus was as far as its columns allow."""
    if file is None:
        return None
    try:
        checks = _read_like(corpus, file)
        _refuse_other_input(checks, corpus)
    except AggrexpError as error:
        raise AggrexpError(
            f"Cannot use the checks file {file}. {error} Flags are for the corpus, so give this "
            "file the same columns, or `text` and `label` (1 for aggressive, 0 for calm). "
            "To go without it, add --set checks=null."
        ) from error
    log.info("The checks file %s: %s", file.name, " ".join(checks.notes))
    return checks


def check_own(detector: Detector, checks: Corpus | None) -> OwnResult | None:
    if checks is None:
        return None
    flagged = detector.predict(checks.at(np.arange(len(checks))))["aggressive"].to_numpy()
    wrong = np.flatnonzero(flagged != checks.labels).tolist()
    return {
        "rows": len(checks),
        "wrong_rows": checks.rows[wrong].tolist(),
        "summary": _summary(checks.rows[wrong].tolist(), len(checks)),
        "examples": [_example(checks, at) for at in wrong[:_ROWS_TO_NAME]],
    }


def _read_like(corpus: Corpus, file: Path) -> Corpus:
    text, label = text_by_name(corpus.flags), {"label": corpus.label}
    encoding = given_flags(encoding=corpus.flags.get("encoding"))
    for columns in (text | label, label):
        with suppress(MissingColumn):
            spellings = label_spellings(corpus.flags, corpus.calm)
            return _first_reading(file, [columns | each for each in spellings], encoding)
    return _first_reading(file, [text, {}], encoding)


def _first_reading(file: Path, ways: list[dict[str, Any]], encoding: dict[str, Any]) -> Corpus:
    """With the first of these sets of flags that reads the file; in UTF-8 if it can be."""
    *earlier, last = [*ways, *(way | encoding for way in ways if encoding)]
    for flags in earlier:
        with suppress(AggrexpError):
            return read_corpus(file, feature_names=FEATURE_NAMES, **flags)
    return read_corpus(file, feature_names=FEATURE_NAMES, **last)


def _refuse_other_input(checks: Corpus, corpus: Corpus) -> None:
    if corpus.features is None:
        if checks.texts is None:
            raise AggrexpError("It is a feature table, and the model will read comments.")
    elif checks.features is None:
        raise AggrexpError("It holds comments, and a model of a feature table reads features.")
    elif missing := [name for name in corpus.features if name not in checks.features]:
        raise AggrexpError(f"It lacks the features {', '.join(missing)}.")


def _summary(wrong_rows: list[int], rows: int) -> str:
    if not wrong_rows:
        return f"It gets every row of the checks file right ({rows:,} of {rows:,})."
    named = first_few([f"row {row}" for row in wrong_rows], _ROWS_TO_NAME)
    return f"It gets {len(wrong_rows):,} of {rows:,} in the checks file wrong: {named}."


def _example(checks: Corpus, at: int) -> str:
    expected = "aggressive" if checks.labels[at] else "calm"
    if checks.texts is None:
        return f"Row {checks.rows[at]} should be {expected}."
    return f"Row {checks.rows[at]} should be {expected}: {excerpt(checks.texts[at])}"
