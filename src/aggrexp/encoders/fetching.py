"""Downloads an encoder and builds its graph, once."""

import json
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING
from zlib import crc32

import pyarrow
from filelock import FileLock

from aggrexp.cache import digest
from aggrexp.encoders.catalogue import Encoder, encoder_named, short_name
from aggrexp.errors import AggrexpError
from aggrexp.paths import cache_folder
from aggrexp.progress import log

if TYPE_CHECKING:
    from aggrexp.encoders.checkpoint import Checkpoint

GRAPH_FILE = "network.onnx.zst"
GRAPH_VERSION = 2
"""Raise it with any change that moves the vectors, so that the cached ones are not used."""
_WINDOW = 128
"""Tokens read at once. Longer windows cost more for each token, and drown a rude sentence."""
_CHECKPOINT = ("config.json", "model.safetensors", "tokenizer*.json", "vocab.txt")
_NOTICES = ("README.md", "LICENSE*", "NOTICE*")


def encoder_version(name: str) -> str:
    """Changes whenever the vectors may."""
    encoder = encoder_named(name)
    stamps = [(file.name, file.stat().st_mtime_ns) for file in _files(encoder.source, _CHECKPOINT)]
    units = encoder.kept_units and encoder.kept_units.read_text("utf-8")
    shape = encoder.layer, encoder.lower_layer, units
    return digest(encoder.source, encoder.revision, stamps, shape, GRAPH_VERSION)[:12]


def fetch_encoder(name: str) -> Path:
    """The folder of the built encoder. Only the first call needs the network."""
    version = encoder_version(name)
    folder = cache_folder("encoders") / f"{short_name(name)}-{version}"
    if not (folder / GRAPH_FILE).is_file():
        with FileLock(folder.with_name(f"{folder.name}.lock")):
            if not (folder / GRAPH_FILE).is_file():
                _build_in_cache(name, folder, version)
    return folder


def encoder_labels(name: str) -> tuple[str, ...]:
    """What the encoder's own classifier scores, if it is a general detector."""
    return tuple(json.loads((fetch_encoder(name) / "encoder.json").read_bytes())["labels"])


def general_detector(names: Iterable[str]) -> str | None:
    """The first of these encoders that has a classifier of its own."""
    return next(filter(encoder_labels, names), None)


def checkpoint_folder(name: str) -> Path:
    """The encoder's files as its makers published them."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    encoder = encoder_named(name)
    if Path(encoder.source).is_dir():
        return Path(encoder.source)
    try:
        files = [*_CHECKPOINT, *_NOTICES]
        with disable_progress_bars():
            return Path(
                snapshot_download(encoder.source, revision=encoder.revision, allow_patterns=files)
            )
    except Exception as error:  # from the hub, its HTTP client or the disk
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise AggrexpError(
            f"Cannot fetch the encoder {name} ({encoder.source}) from Hugging Face: {cause} "
            "Try again online, or take it out of finals.encoders."
        ) from error


def build_encoder(source: Path, folder: Path, encoder: Encoder, version: str) -> None:
    """Write into `folder` all that `OnnxEncoder` needs to run the checkpoint in `source`."""
    from aggrexp.encoders.checkpoint import Checkpoint
    from aggrexp.encoders.slimming import read_units, sample_comments, slimmed

    checkpoint = Checkpoint.read(source)
    if encoder.kept_units:
        log.info("Slimming %s for speed, once. That takes about a minute.", encoder.source)
        checkpoint = slimmed(checkpoint, read_units(encoder.kept_units), sample_comments())
    # A classifier of something else, such as sentiment, would only mislead the pooling.
    labels = checkpoint.labels if "toxic" in checkpoint.labels else []
    layers = [*filter(None, [encoder.lower_layer]), encoder.layer or checkpoint.layers]
    write_encoder(checkpoint, folder, layers, labels, version, source)


def write_encoder(
    checkpoint: Checkpoint,
    folder: Path,
    layers: list[int],
    labels: list[str],
    version: str,
    notices_from: Path,
) -> None:
    """`labels` names the classifier's logits. With any, only the last of `layers` counts."""
    from aggrexp.encoders.graph import build_detector_graph, build_vector_graph

    window = min(_WINDOW, len(checkpoint.positions))
    if labels:
        graph = build_detector_graph(checkpoint, layers[-1], window).SerializeToString()
    else:
        graph = build_vector_graph(checkpoint, layers, window).SerializeToString()
    # Compressed, two encoders and spaCy fit into a model of under 150 MB.
    with pyarrow.output_stream(folder / GRAPH_FILE) as file:
        file.write(graph)
    checkpoint.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    # A fit rounds differently on each processor, so one version can have several checksums.
    manifest = {"version": version, "checksum": crc32(graph), "labels": labels, "window": window}
    (folder / "encoder.json").write_text(json.dumps(manifest), encoding="utf-8")
    for notice in _files(notices_from, _NOTICES):
        shutil.copyfile(notice, folder / notice.name)


def _build_in_cache(name: str, folder: Path, version: str) -> None:
    encoder = encoder_named(name)
    if not Path(encoder.source).is_dir():
        log.info("Fetching %s from Hugging Face, once.", encoder.source)
    source = checkpoint_folder(name)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch) / folder.name
        draft.mkdir()
        try:
            build_encoder(source, draft, encoder, version)
        except AggrexpError, OSError:
            raise
        except Exception as error:  # The readers' errors share no base class.
            raise AggrexpError(
                f"The encoder in {source} does not load ({error}). Copy or download it again."
            ) from error
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)


def _files(folder: str | Path, patterns: tuple[str, ...]) -> list[Path]:
    return sorted(file for pattern in patterns for file in Path(folder).glob(pattern))
