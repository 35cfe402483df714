"""Opens a built encoder, once for all the models that carry it."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Protocol
from weakref import WeakValueDictionary

import numpy as np

from aggrexp.errors import AggrexpError


class OpenEncoder(Protocol):
    labels: list[str]
    """What the first columns of its rows score. The others are the vector."""

    def encode(self, comments: Sequence[str], threads: int) -> np.ndarray: ...


_BY_MANIFEST: WeakValueDictionary[bytes, OpenEncoder] = WeakValueDictionary()
_OPENING = threading.Lock()


@lru_cache(maxsize=8)
def open_encoder(folder: Path) -> OpenEncoder:
    try:
        with _OPENING:
            return _current(folder) if (folder / "encoder.json").is_file() else _format_1(folder)
    except ImportError:
        raise
    except Exception as error:  # The runtimes' errors share no base class.
        raise AggrexpError(
            f"The encoder in {folder} does not load ({error}). "
            "Delete the folder to have it fetched again; in a stored model, train again."
        ) from error


def _current(folder: Path) -> OpenEncoder:
    from aggrexp.encoders.network import OnnxEncoder

    manifest = (folder / "encoder.json").read_bytes()
    network = _BY_MANIFEST.get(manifest) or OnnxEncoder(folder)
    _BY_MANIFEST[manifest] = network
    return network


def _format_1(folder: Path) -> OpenEncoder:
    if (folder / "model.safetensors").is_file():
        from aggrexp.encoders.format_1.toxic_bert import TorchToxicBert

        return TorchToxicBert(folder)
    from aggrexp.encoders.format_1.minilm import PublishedMiniLM

    return PublishedMiniLM(folder)
