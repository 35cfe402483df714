"""From a file, a folder, a name or a DataFrame to a `Corpus`."""

import re
import shlex
import unicodedata
from collections.abc import Collection, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd

from aggrexp.corpus import columns, sources, wiki
from aggrexp.corpus.assemble import assemble
from aggrexp.corpus.corpus import Corpus
from aggrexp.corpus.row_labels import names_in, separate_labels
from aggrexp.corpus.sheets.answers import is_review_sheet, read_sheet
from aggrexp.corpus.sheets.overlay import corpus_of_sheets, with_sheets
from aggrexp.corpus.values import Learnt
from aggrexp.errors import AggrexpError
from aggrexp.tables.cells import as_text
from aggrexp.tables.files import locate

Sheets = str | Path | Sequence[str | Path] | None

SAMPLE = Path(__file__).with_name("sample.csv")
DATAFRAME = "dataframe"
"""In place of a path, for a corpus that came from no file."""
_BUILT_IN = ("sample", "wiki")
SAMPLE_NOTE = (
    "The sample is a model-written, model-labelled demonstration: "
    "its scores say nothing of real data."
)


def read_corpora(
    source: str | Path | pd.DataFrame = "sample", *, feature_names: Sequence[str], **flags: Any
) -> list[Corpus]:
    """Read labelled comments, or a table of `feature_names`, with the flags of `load_corpus`.

    The source is read once, and gives a corpus for each label of `a,b`.
    """
    flags = given_flags(**flags)
    encoding = flags.get("encoding")
    text, label, group = (as_text(flags.get(flag)) for flag in ("text", "label", "group"))
    sheets = [read_sheet(Path(path), encoding) for path in flags.get("labels", ())]
    if isinstance(source, pd.DataFrame):
        name, plain = "table", sources.from_frame(source)
    else:
        built_in = source in _BUILT_IN
        path = (SAMPLE if source == "sample" else wiki.download()) if built_in else locate(source)
        name = str(source) if built_in else _name(Path(source), path)
        if path in (sheet.path for sheet in sheets):
            return [corpus_of_sheets(sorted(sheets, key=lambda s: s.path != path), name, flags)]
        wanted = [*names_in(label), group, *feature_names]
        file = columns.source_for(path, None if built_in else encoding, text, wanted)
        if path == SAMPLE:
            file.notes.append(SAMPLE_NOTE)
        plain = sources.from_path(file, text, feature_names)
        if is_review_sheet(plain.table):  # Read as any table, its picked comments would score.
            return [corpus_of_sheets([read_sheet(path, encoding), *sheets], name, flags)]

    separate = separate_labels(plain.table, label) if label else []
    each_flags = [flags | {"label": one} for one in separate] if len(separate) > 1 else [flags]
    corpora = [assemble(plain, name, origin_of(source), each, feature_names) for each in each_flags]
    return with_sheets(corpora, sheets)


def read_corpus(source: str | Path | pd.DataFrame = "sample", **flags: Any) -> Corpus:
    """As `read_corpora`, for one label."""
    corpus, *others = read_corpora(source, **flags)
    if others:
        raise AggrexpError(
            f"--label {flags['label']} names several labels, and only one can be used here. "
            f"Name one, or join them: --label {flags['label'].replace(',', '+')}."
        )
    return corpus


def given_flags(**flags: Any) -> dict[str, Any]:
    """Without those that were left empty. `0` and `False` are labels, so they stay."""
    flags["labels"] = _sheet_paths(flags.get("labels")) or None
    return {flag: value for flag, value in flags.items() if value not in (None, "")}


def label_spellings(flags: dict[str, Any], calm: Collection[str]) -> list[dict[str, Any]]:
    """Ways to read another file's labels, from that of a corpus with these flags to the plain one.

    The other file may spell its labels otherwise, or have none to ignore.
    """
    own = given_flags(positive=flags.get("positive"), ignore=flags.get("ignore"))
    if "positive" in own:
        own["positive"] = Learnt.of(own["positive"], calm)
    subsets = (names for size in reversed(range(len(own) + 1)) for names in combinations(own, size))
    return [{name: own[name] for name in names} for names in subsets]


def text_by_name(flags: dict[str, Any]) -> dict[str, Any]:
    """The --text among these flags, unless it is a position, which says nothing of another file."""
    return {} if str(flags.get("text")).isdecimal() else given_flags(text=flags.get("text"))


def written_flags(flags: dict[str, Any]) -> str:
    """As they would be typed."""
    pairs = [(flag, value) for flag, value in flags.items() if flag != "labels"]
    pairs += [("labels", sheet) for sheet in flags.get("labels", ())]
    return " ".join(f"--{flag} {shlex.quote(str(value))}" for flag, value in pairs)


def source_or_sheet(source: Any, flags: dict[str, Any], default: str | None = "sample") -> Any:
    """Where no corpus is named, the review sheets are the corpus."""
    return flags.get("labels", [default])[0] if source is None else source


def _sheet_paths(sheets: Sheets) -> list[str]:
    """Absolute, so that a later command finds them. `mlflow run` can only pass `a.csv,b.csv`."""
    paths = []
    for sheet in filter(None, [sheets] if isinstance(sheets, str | Path) else sheets or ()):
        names = [sheet] if Path(sheet).exists() else str(sheet).split(",")
        paths += [str(Path(name).expanduser().resolve()) for name in names]
    return list(dict.fromkeys(paths))


def origin_of(source: str | Path | pd.DataFrame) -> str:
    """Where a run records that it found its corpus."""
    if isinstance(source, pd.DataFrame):
        return DATAFRAME
    return str(source if source in _BUILT_IN else locate(source))


def _name(given: Path, path: Path) -> str:
    """Safe in a registered model's name. A link keeps its own name, not its target's."""
    if wiki.is_wiki(path):
        return "wiki"
    stem = path.name if path.is_dir() else Path(re.sub(r"(?i)\.gz$", "", given.name)).stem
    words = re.findall(r"\w+", unicodedata.normalize("NFKC", stem))
    return "-".join(words)[:80] or "corpus"
