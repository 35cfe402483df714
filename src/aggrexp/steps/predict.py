"""`predict`: score comments with one registered model or several."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from aggrexp.chunks import map_chunks
from aggrexp.corpus.stream import stream_comments
from aggrexp.errors import AggrexpError, redacted
from aggrexp.models.detector import Detector
from aggrexp.models.other_languages import LanguageCount
from aggrexp.models.pretrained import PRETRAINED, PretrainedDetector
from aggrexp.models.storage import load_copy
from aggrexp.tracking.lookup import find_locally


@dataclass(frozen=True)
class LoadedModel:
    detector: Detector
    uri: str
    name: str
    """The registered model's; for any other, its address."""
    version: int | None = None
    alias: str | None = None

    @property
    def facts(self) -> dict[str, Any]:
        return {"name": self.name, "version": self.version, "alias": self.alias}


def model_title(facts: dict[str, Any]) -> str:
    version = f", version {facts['version']}" if facts["version"] else ""
    alias = f" ({facts['alias']})" if facts["alias"] else ""
    return f"{facts['name']}{version}{alias}"


def load_model(uri: str | Path | None = None) -> Detector:
    """A detector, with `predict(comments)` and `explain(comments)`.

    Args:
        uri: An MLflow address such as `models:/aggrexp-sample/2`, a model's folder, or
            `"pretrained"` for the general detector. By default the champion that was promoted last.

    Example:
        >>> model = aggrexp.load_model("models:/aggrexp-comments@champion")
        >>> list(model.predict(["Nobody asked you."]))
        ['aggressive', 'probability']
    """
    return find_model(uri).detector


def find_model(uri: str | Path | None, in_place: bool = False) -> LoadedModel:
    """A detector loads its parts on first use, so it has its own copy of a registered model.

    A command that ends soon can spare that copy, and read a local store's files `in_place`.
    """
    if str(uri) == PRETRAINED and not Path(PRETRAINED).is_dir():
        return LoadedModel(PretrainedDetector.fetch(), PRETRAINED, PRETRAINED)
    if uri and (Path(uri).exists() or ":/" not in str(uri)):
        if not Path(uri).is_dir():
            raise AggrexpError(
                f"There is no model folder {Path(uri).resolve()}. "
                "A registered model is named like models:/aggrexp-sample@champion."
            )
        return LoadedModel(Detector.load(Path(uri)), str(uri), str(uri))
    if found := find_locally(str(uri) if uri else None):
        folder, facts = found
        address = str(uri or f"models:/{facts['name']}/{facts['version']}")
        detector = Detector.load(folder) if in_place else load_copy(folder)
        return LoadedModel(detector, address, **facts)
    return _through_mlflow(uri)


def _through_mlflow(uri: str | Path | None) -> LoadedModel:
    from aggrexp.tracking.registry import fetch_model, latest_champion, pinned
    from aggrexp.tracking.store import Store

    store = Store.open(create=False)
    address = str(uri or latest_champion(store))
    fixed, facts = pinned(store, address)
    shown = redacted(address)
    return LoadedModel(fetch_model(store, fixed), shown, **facts or {"name": shown})


def column_prefixes(models: Sequence[LoadedModel]) -> list[str]:
    """What tells each model's columns from the others': its name, and its version if need be."""
    if len(models) == 1:
        return [""]
    names = [model.name if model.version else Path(model.name).name for model in models]
    uses = Counter(names)
    prefixes = [
        f"{name}_" if uses[name] == 1 else f"{name}_{model.version or position}_"
        for position, (name, model) in enumerate(zip(names, models, strict=True), start=1)
    ]
    if len(set(prefixes)) < len(prefixes):
        raise AggrexpError("Two --model name the same version. Give each model once.")
    return prefixes


def scored(models: Sequence[LoadedModel], comments: Any, explain: bool) -> pd.DataFrame:
    parts = []
    for model, prefix in zip(models, column_prefixes(models), strict=True):
        scores = model.detector.predict(comments).reset_index(drop=True)
        if explain:
            scores["explanation"] = model.detector.explain(comments)
        parts.append(scores.add_prefix(prefix))
    return pd.concat(parts, axis="columns")


def score_file(
    models: Sequence[LoadedModel],
    file: str | Path,
    text: str | None,
    encoding: str | None,
    explain: bool,
    languages: LanguageCount,
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Each chunk of the file with its scores. Its comments are added to `languages`."""
    of_tables = [model.detector for model in models if model.detector.reader is None]
    if 0 < len(of_tables) < len(models):
        raise AggrexpError(
            "Some of these models score text, and others a feature table. Use each kind on its own."
        )
    columns = list(dict.fromkeys(name for model in of_tables for name in model.recipe.features))
    chunks = stream_comments(file, text=text, columns=columns or None, encoding=encoding)
    for (table, comments), scores in map_chunks(partial(scored, explain=explain), models, chunks):
        if not of_tables:
            languages.add(comments)
        yield table, scores


def beside(table: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """The scores as further columns. One whose name is taken gets `predicted_` in front."""
    table = table.reset_index(drop=True)
    for name, values in scores.items():
        while name in table:
            name = f"predicted_{name}"
        table[name] = values
    return table
