"""A quick start for `predict`, whose time on a few comments is nearly all imports."""

import sys
from importlib import import_module

from aggrexp.models.detector import Detector
from aggrexp.models.inputs import Needs
from aggrexp.models.scorers import BoostedScorer
from aggrexp.text.spacy_model import needs_torch


def import_lean(detector: Detector) -> None:
    """Import what scoring needs, without the large libraries that those import where installed.

    They go without them for the rest of the process, so this is for the command line alone.
    """
    needs = Needs.of(detector.recipe.blocks)
    if detector.reader and needs.spacy and not needs_torch(detector.reader.spacy_model):
        _import_without("spacy", "torch")
    if detector.reader and needs.features:
        _import_without("nltk", "sklearn", "scipy.stats")
    if any(isinstance(member.scorer, BoostedScorer) for member in detector.members):
        _import_without("xgboost", "sklearn")


def _import_without(module: str, *optional: str) -> None:
    hidden = [name for name in optional if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]  # None makes an import fail
    try:
        import_module(module)
    finally:
        for name in hidden:
            del sys.modules[name]
