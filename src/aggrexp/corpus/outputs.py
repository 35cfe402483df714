"""Tells the predictions and feature tables that aggrexp wrote from a user's own tables."""

import re
from collections.abc import Sequence
from itertools import pairwise

import pandas as pd
from pandas.api.types import infer_dtype

_ACTIONS = {"hide", "review", "publish"}
_HEADS = ("toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate")
"""The further probabilities that the pretrained detector gives."""


def is_predictions(table: pd.DataFrame) -> bool:
    """Scores come last, and no verdict has been corrected since it was written."""
    names = list(table.columns)
    pairs = [
        at
        for at, (left, right) in enumerate(pairwise(names))
        if left.endswith("aggressive") and right.endswith("probability")
    ]
    if not pairs:
        return False
    flagged, probability, *further = (table.iloc[:, at] for at in range(pairs[-1], len(names)))
    prefix = _without_mark(flagged).removesuffix("aggressive")
    if not all(_is_further_score(column, prefix) for column in further):
        return False
    if infer_dtype(flagged) != "boolean" or infer_dtype(probability) not in ("floating", "integer"):
        return False
    flagged = flagged.astype(bool)
    if flagged.all() or not flagged.any():
        return True
    return bool(probability[flagged].min() >= probability[~flagged].max())


def _without_mark(column: pd.Series) -> str:
    """Its name, less what set it apart from a column of the scored file."""
    return re.sub("^(predicted_)+", "", str(column.name))


def _is_further_score(column: pd.Series, prefix: str) -> bool:
    """A moderator's own column may have a name much like ours, such as `action_taken`."""
    name = _without_mark(column).removeprefix(prefix)
    if name == "action":
        return all(cell in _ACTIONS for cell in map(str, column))
    if name in _HEADS:
        return infer_dtype(column) == "floating" and bool(column.notna().all())
    return name == "explanation"


def is_feature_table(table: pd.DataFrame, names: Sequence[str]) -> bool:
    """It has the features `names` and a label, and nothing else but a split and a group."""
    columns = [column for column in table.columns if column not in ("split", "group")]
    return columns == [*names, "label"]
