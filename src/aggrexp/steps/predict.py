"""`predict`: score comments with a registered model."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from aggrexp.corpus.stream import stream_comments
from aggrexp.errors import AggrexpError
from aggrexp.models.detector import Detector


def load_model(uri: str | Path | None = None) -> Detector:
    """The model at an MLflow address or in a folder; by default the champion registered last."""
    return find_model(uri)[1]


def find_model(uri: str | Path | None) -> tuple[str, Detector]:
    if uri and (Path(uri).exists() or ":/" not in str(uri)):
        if not Path(uri).is_dir():
            raise AggrexpError(
                f"There is no model folder {Path(uri).resolve()}. "
                "A registered model is named like models:/aggrexp-sample@champion."
            )
        return str(uri), Detector.load(Path(uri))
    from aggrexp.tracking.registry import fetch_model, latest_champion
    from aggrexp.tracking.store import Store

    store = Store.open(create=False)
    address = str(uri or latest_champion(store))
    return address, fetch_model(store, address)


def scored(detector: Detector, comments: Any, explain: bool) -> pd.DataFrame:
    scores = detector.predict(comments).reset_index(drop=True)
    return scores.assign(explanation=detector.explain(comments)) if explain else scores


def score_file(
    detector: Detector, file: str | Path, text: str | None, encoding: str | None, explain: bool
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Each chunk of the file with its scores."""
    columns = None if detector.reader else detector.recipe.features
    for chunk, comments in stream_comments(file, text=text, columns=columns, encoding=encoding):
        yield chunk, scored(detector, comments, explain)


def beside(table: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """The scores as further columns. One whose name is taken gets `predicted_` in front."""
    table = table.reset_index(drop=True)
    for name, values in scores.items():
        while name in table:
            name = f"predicted_{name}"
        table[name] = values
    return table
