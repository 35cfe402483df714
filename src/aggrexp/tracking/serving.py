"""The MLflow model. MLflow stores this file and runs it to load the model."""

from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel, PythonModelContext

from aggrexp.errors import AggrexpError
from aggrexp.models.detector import Detector

MAX_COMMENTS = 100_000
MAX_CHARACTERS = 20_000_000


class ServedDetector(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.detector = Detector.load(Path(context.artifacts["detector"]))

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        try:
            if model_input.columns.empty:
                raise AggrexpError("Send a list of comments, or a table with a `text` column.")
            _check_size(model_input)
            return self.detector.predict(model_input)
        except AggrexpError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from error


def _check_size(table: pd.DataFrame) -> None:
    cells = table.to_numpy().ravel() if len(table) <= MAX_COMMENTS else None
    if cells is None or sum(len(c) for c in cells if isinstance(c, str)) > MAX_CHARACTERS:
        raise AggrexpError(
            f"A request takes at most {MAX_COMMENTS:,} comments and {MAX_CHARACTERS:,} characters. "
            "Send smaller ones, or use `aggrexp predict --file`."
        )


set_model(ServedDetector())
