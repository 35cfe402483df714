"""A detector's folder. It holds all that scoring needs, so that needs no network and no cache."""

import json
import shutil
import tempfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from aggrexp.blocks.reader import Reader
from aggrexp.corpus.task import DetectionTask
from aggrexp.errors import AggrexpError
from aggrexp.models.detector import Detector, OutOfFold
from aggrexp.models.member import FittedMember
from aggrexp.models.policy import Policy
from aggrexp.models.recipe import Member, Recipe
from aggrexp.models.safeguards import Safeguards
from aggrexp.paths import cache_folder
from aggrexp.text.lexicons import Lexicons

FORMAT = 2


def save_detector(detector: Detector, folder: Path) -> None:
    members, reader = detector.members, detector.reader
    manifest = {
        "format": FORMAT,
        "reads_text": reader is not None,
        "recipe": detector.recipe.model_dump(),
        "parts": [m.save(folder / "members" / str(at)) for at, m in enumerate(members)],
        "typical": detector.typical,
        "task": detector.task and asdict(detector.task),
        "language": reader and reader.language,
        "languages": detector.languages,
        "safeguards": detector.safeguards and detector.safeguards.model_dump(mode="json"),
        "policy": detector.policy and detector.policy.model_dump(),
        "screen": _save_screen(detector.screen, folder / "screen"),
        "second_screen": _save_screen(detector.second_screen, folder / "second_screen"),
    }
    _write_manifest(manifest, folder)
    np.save(folder / "trained_on.npy", detector.trained_on)
    if detector.out_of_fold:
        detector.out_of_fold.save(folder)
    if reader:
        reader.lexicons.save(folder / "lexicons.json")
        for block in detector.blocks:
            block.bundle(reader, folder)


def save_policy(policy: Policy, folder: Path) -> None:
    """Into a detector's folder, of which all else stays as it is."""
    manifest = json.loads((folder / "detector.json").read_bytes())
    _write_manifest(manifest | {"policy": policy.model_dump()}, folder)


def _save_screen(screen: FittedMember | None, folder: Path) -> list[Any] | None:
    return [screen.member.model_dump(), screen.save(folder)] if screen else None


def _load_screen(entry: list[Any] | None, folder: Path) -> FittedMember | None:
    if entry is None:
        return None
    member, parts = entry
    return FittedMember.load(Member.model_validate(member), folder, parts)


def _write_manifest(manifest: dict[str, Any], folder: Path) -> None:
    (folder / "detector.json").write_bytes(json.dumps(manifest, indent=1, default=str).encode())


def load_detector(folder: Path, keep: object = None) -> Detector:
    """From what `save_detector` wrote, or from the folder of an MLflow model that holds it."""
    if (folder / "artifacts" / "detector").is_dir():
        folder = folder / "artifacts" / "detector"
    if not (folder / "detector.json").is_file():
        raise AggrexpError(f"{folder} holds no aggrexp model. Name one that `train` logged.")
    manifest = json.loads((folder / "detector.json").read_bytes())
    if manifest["format"] > FORMAT:
        raise AggrexpError(
            f"This model has format {manifest['format']}, and this aggrexp reads up to "
            f"{FORMAT}. Upgrade aggrexp."
        )
    detector = replace(_read_format_1(folder, manifest), keep=keep)
    return detector if manifest["format"] == 1 else _read_format_2(folder, manifest, detector)


def load_copy(folder: Path) -> Detector:
    """A detector loads its parts on first use. This one can, though `folder` is gone by then."""
    copy = tempfile.TemporaryDirectory(dir=cache_folder("downloads"))
    # Without their times, by which `prune` would take the copies for unused.
    shutil.copytree(folder, copy.name, copy_function=shutil.copyfile, dirs_exist_ok=True)
    return load_detector(Path(copy.name), keep=copy)


def _read_format_1(folder: Path, manifest: dict[str, Any]) -> Detector:
    recipe = Recipe.model_validate(manifest["recipe"])
    members = [
        FittedMember.load(member, folder / "members" / str(at), manifest["parts"][at])
        for at, member in enumerate(recipe.members)
    ]
    reader = None
    if manifest["reads_text"]:
        encoders = {path.name: path for path in (folder / "encoders").glob("*")}
        lexicons, reads_chat = Lexicons.load(folder / "lexicons.json"), manifest["format"] > 1
        reader = Reader(lexicons, str(folder / "spacy"), encoders, reads_chat=reads_chat)
    trained_on = np.load(folder / "trained_on.npy")
    return Detector(recipe, members, reader, manifest["typical"], trained_on)


def _read_format_2(folder: Path, manifest: dict[str, Any], detector: Detector) -> Detector:
    """Format 2 is format 1 and these parts."""
    return replace(
        detector,
        reader=detector.reader and replace(detector.reader, language=manifest["language"]),
        task=manifest["task"] and DetectionTask(**manifest["task"]),
        out_of_fold=OutOfFold.load(folder) if (folder / "arrays.npz").is_file() else None,
        safeguards=manifest["safeguards"] and Safeguards.model_validate(manifest["safeguards"]),
        screen=_load_screen(manifest["screen"], folder / "screen"),
        second_screen=_load_screen(manifest.get("second_screen"), folder / "second_screen"),
        languages=tuple(manifest["languages"]),
        policy=Policy.model_validate(manifest["policy"]) if manifest.get("policy") else None,
    )
