"""Logs a detector as an MLflow model that needs nothing but its own requirements."""

import shutil
import tempfile
from importlib import metadata
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
from mlflow.entities import LoggedModelOutput
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

from aggrexp.models.detector import Detector
from aggrexp.models.storage import save_detector
from aggrexp.paths import PACKAGE, shipped
from aggrexp.tracking.notices import LICENCE, NOTICES, notices
from aggrexp.tracking.runs import RunLog

CARD = "model_card.md"
_EXAMPLE = {"text": "Thanks, that helped."}
_ALWAYS = "mlflow numpy pandas scipy pydantic pyyaml filelock platformdirs tqdm threadpoolctl"


def log_model(run: RunLog, detector: Detector, card: str, chosen_run: str) -> str:
    """Upload the model as the output of `run`, and return its id."""
    with tempfile.TemporaryDirectory() as scratch:
        state = Path(scratch, "detector")
        state.mkdir()
        save_detector(detector, state)
        return log_saved_model(run, detector, state, card, chosen_run)


def log_saved_model(
    run: RunLog, detector: Detector, state: Path, card: str, chosen_run: str
) -> str:
    """The same for a detector that is already saved in the folder `state`."""
    client = run.store.client
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "model")
        # A server lets a version name only its model's source run, which is to be the chosen one.
        model = client.create_logged_model(run.store.experiment_id, "model", chosen_run)
        mlflow.pyfunc.save_model(
            str(folder),
            python_model=str(Path(__file__).with_name("serving.py")),
            artifacts={"detector": str(state)},
            code_paths=[str(PACKAGE)],
            pip_requirements=requirements(detector),
            signature=_signature(detector),
            input_example=pd.DataFrame([_EXAMPLE if detector.reader else detector.typical]),
            metadata={"aggrexp_prepares_input": True},
            mlflow_model=Model(run_id=run.run_id, model_id=model.model_id),
        )
        _complete_package(folder / "code" / PACKAGE.name)
        (folder / NOTICES).write_text(notices(state), encoding="utf-8")
        (folder / CARD).write_text(card, encoding="utf-8")
        client.log_model_artifacts(model.model_id, str(folder))
    client.finalize_logged_model(model.model_id, "READY")
    client.log_outputs(run.run_id, [LoggedModelOutput(model.model_id, 0)])
    return model.model_id


def _complete_package(copy: Path) -> None:
    """Add what a checkout keeps outside the package. A host that loads the model imports this."""
    for name in ("conf", "lexicons"):
        shutil.copytree(shipped(name), copy / name, dirs_exist_ok=True)
    shutil.copyfile(LICENCE, copy / "LICENSE")


def requirements(detector: Detector) -> list[str]:
    """The packages that this detector imports, at their installed versions."""
    wanted = set(_ALWAYS.split())
    wanted.update(name for block in detector.blocks for name in block.requirements())
    wanted.update(name for member in detector.members for name in member.scorer.requirements)
    if detector.reader:
        wanted.update(["spylls", "emoji"])
    return [line for name in sorted(wanted) for line in _pinned(name)]


def _pinned(name: str) -> list[str]:
    if name != "xgboost":
        # A local build such as 2.13.0+cpu is not on the package index.
        return [f"{name}=={metadata.version(name).partition('+')[0]}"]
    from xgboost import __version__

    return [
        f"xgboost-cpu=={__version__}; sys_platform == 'linux'",
        f"xgboost=={__version__}; sys_platform != 'linux'",
    ]


def _signature(detector: Detector) -> ModelSignature:
    if detector.reader:
        # MLflow turns a plain list into a table whose one column is named 0. Its server would pad
        # every comment of a string column to the longest, which takes gigabytes.
        plain_list = ColSpec(AnyType(), 0, required=False)  # type: ignore[arg-type]
        inputs = [plain_list, ColSpec(AnyType(), "text", required=False)]
    else:
        # As doubles, MLflow would refuse the counts, which pandas reads as integers.
        inputs = [ColSpec(AnyType(), name) for name in detector.recipe.features]
    outputs = [ColSpec("boolean", "aggressive"), ColSpec("double", "probability")]
    if detector.policy:
        outputs.append(ColSpec("string", "action"))
    return ModelSignature(Schema(list(inputs)), Schema(list(outputs)))
