"""Lets a registered detector use what a search has already read of the same comments."""

import json
from dataclasses import replace
from pathlib import Path

from aggrexp.blocks.kinds import EncoderBlock
from aggrexp.blocks.reader import Reader
from aggrexp.cache import CommentCache
from aggrexp.encoders.fetching import encoder_version
from aggrexp.errors import AggrexpError
from aggrexp.models.detector import Detector
from aggrexp.text.spacy_model import model_version
from aggrexp.workers import Workers


def reading_through_cache(detector: Detector, search: Reader | None) -> Detector:
    """With the cache of the `search`, if that reads just as it does; or else as it is."""
    own = detector.reader
    if not (own and search and detector.safeguards and _reads_alike(detector, own, search)):
        return detector
    # Little is missing, and a worker would take longer to start than this process to read it.
    cache = CommentCache(Workers())
    return replace(detector, reader=replace(own, spacy_model=search.spacy_model, cache=cache))


def _reads_alike(detector: Detector, own: Reader, search: Reader) -> bool:
    if (own.lexicons.digest, own.language) != (search.lexicons.digest, search.language):
        return False
    carries_spacy = Path(own.spacy_model).is_dir()
    if carries_spacy and model_version(own.spacy_model) != model_version(search.spacy_model):
        return False
    encoders = (block for block in detector.blocks if isinstance(block, EncoderBlock))
    return all(_is_current(block.name, block.folder(own)) for block in encoders)


def _is_current(encoder: str, copy: Path) -> bool:
    """The cache holds the vectors of the encoder as it would be built today."""
    try:
        return json.loads((copy / "encoder.json").read_bytes())["version"] == encoder_version(
            encoder
        )
    except AggrexpError, OSError:
        return False
