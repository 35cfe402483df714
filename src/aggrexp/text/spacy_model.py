"""Finds, fetches and loads the spaCy model."""

import asyncio
import hashlib
import importlib.metadata
import importlib.util
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from aggrexp.blas import one_blas_thread
from aggrexp.errors import AggrexpError
from aggrexp.paths import cache_folder
from aggrexp.progress import log

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

DEFAULT_MODEL = "en_core_web_sm"
_VERSION = "3.8.0"
_SHA256 = "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121"
# They hold no annotation of their own, so a model may have either or neither.
_EMBEDDERS = frozenset({"tok2vec", "transformer"})


def model_folder(model: str) -> Path:
    """The folder with the model's `config.cfg`. The default model is fetched if not installed."""
    if model == DEFAULT_MODEL:
        return _installed_default() or _default_folder()
    given = Path(model).expanduser().resolve()
    if folder := _model_within([*_package_folders(model), given]):
        return folder
    raise AggrexpError(
        f"The spaCy model {model!r} is neither an installed package nor a model's folder "
        f"({given}). Install it, or set text.spacy_model to a folder or to {DEFAULT_MODEL}."
    )


def model_version(model: str) -> str:
    """A digest of the model's files and spaCy's version; the same for a copy of the model."""
    folder = model_folder(model)
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    stamps = tuple((file, file.stat().st_size, file.stat().st_mtime_ns) for file in files)
    return _digest(folder, stamps)


@lru_cache(maxsize=8)  # A service that follows an alias must let old versions' pipelines go.
def load_pipeline(model: str, components: frozenset[str]) -> Language:
    """The model with only these components; with none, it is a tokenizer."""
    import spacy
    from thinc.api import use_ops

    folder = model_folder(model)
    try:
        present = set(spacy.util.load_config(folder / "config.cfg")["nlp"]["pipeline"])
        if missing := components - present - _EMBEDDERS:
            raise AggrexpError(
                f"The spaCy model {model!r} has no {', '.join(sorted(missing))}. "
                f"Set text.spacy_model to a full English model, such as {DEFAULT_MODEL}."
            )
        wanted = components | _EMBEDDERS if components & _EMBEDDERS else components
        # NumPy's BLAS multiplies matrices up to three times as fast as the one spaCy brings.
        with use_ops("numpy", use_blis=False):
            return spacy.load(folder, exclude=sorted(present - wanted))
    except (OSError, ValueError, KeyError) as error:
        raise AggrexpError(
            f"The spaCy model in {folder} does not load ({' '.join(str(error).split())}). "
            "Delete it and install it again, or set text.spacy_model to another."
        ) from error


def annotate(nlp: Language, texts: list[str]) -> list[Doc]:
    with one_blas_thread():
        return list(nlp.pipe(texts, batch_size=len(texts)))


@lru_cache(maxsize=8)
def _digest(folder: Path, stamps: tuple[tuple[Path, int, int], ...]) -> str:
    total = hashlib.sha256(importlib.metadata.version("spacy").encode())
    for file, _, _ in stamps:
        total.update(file.relative_to(folder).as_posix().encode() + _sha256(file).encode())
    return total.hexdigest()[:16]


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _package_folders(name: str) -> list[Path]:
    package = importlib.util.find_spec(name) if name.isidentifier() else None
    locations = package.submodule_search_locations if package else None
    return [Path(location) for location in locations or ()]


def _model_within(roots: list[Path]) -> Path | None:
    for root in roots:
        # A package keeps its data one level down, under its name and version.
        for folder in [root, *sorted(root.glob(f"{root.name}-*"))]:
            if (folder / "config.cfg").is_file() and (folder / "meta.json").is_file():
                return folder
    return None


def _installed_default() -> Path | None:
    """A model works only with the minor version of spaCy that it was made for."""
    folder = _model_within(_package_folders(DEFAULT_MODEL))
    if folder is None:
        return None
    version = json.loads((folder / "meta.json").read_bytes())["version"]
    return folder if version.split(".")[:2] == _VERSION.split(".")[:2] else None


def _default_folder() -> Path:
    home = cache_folder("spacy")
    folder = home / f"{DEFAULT_MODEL}-{_VERSION}"
    if not folder.is_dir():
        with FileLock(home / "fetch.lock"):
            if not folder.is_dir():
                _fetch(folder)
    return folder


def _fetch(folder: Path) -> None:
    from rattler.package_streaming import extract

    log.info("Fetching the spaCy model %s (13 MB), once.", DEFAULT_MODEL)
    way_out = (
        f"Try again online, install the package {DEFAULT_MODEL} {_VERSION}, or set "
        "text.spacy_model to the folder of a spaCy model."
    )
    with tempfile.TemporaryDirectory(dir=folder.parent) as name:
        scratch = Path(name)
        archive = scratch / "model.conda"
        try:
            # A notebook's thread already runs an event loop, so ours gets a thread of its own.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, _download(archive)).result()
        except Exception as error:  # rattler's errors share no base class
            raise AggrexpError(
                f"Cannot fetch the spaCy model {DEFAULT_MODEL} from conda-forge "
                f"({' '.join(str(error).split())}). {way_out}"
            ) from error
        if _sha256(archive) != _SHA256:
            raise AggrexpError(f"The download of {DEFAULT_MODEL} has the wrong digest. {way_out}")
        extract(archive, scratch / "files")
        (scratch / "files" / "site-packages" / DEFAULT_MODEL / folder.name).rename(folder)


async def _download(archive: Path) -> None:
    import rattler
    from rattler.package_streaming import download_to_path

    # Naming the file spares the download of the channel's whole index.
    file = f"noarch/spacy-model-{DEFAULT_MODEL}-{_VERSION}-pyhd8ed1ab_0.conda"
    url = rattler.Channel("conda-forge").base_url + file
    await download_to_path(rattler.Client(timeout=300), url, archive)
