"""What every export is turned into."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Export:
    tool: str
    table: pd.DataFrame  # An item without a usable answer has a blank label.
    answers: tuple[str, ...] = ()  # The columns that annotators filled, where the file tells.
    skipped: int = 0  # Rows that are not in the table, as their annotator passed them over.
