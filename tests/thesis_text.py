"""Shared by the tests of text handling and of the features."""

from functools import cache

from hypothesis import strategies as st

from aggrexp.config import load_settings
from aggrexp.features.table import FEATURE_NAMES, compute_features
from aggrexp.text.lexicons import Lexicons

MODEL = "en_core_web_sm"

_FRAGMENTS = [
    *"aiI1$@!?*.,-_'’/:=é\u0301\u200b—ｉо \n\t\0",
    "ooo",
    "idiot",
    "stop ",
    "a b ",
    "www.",
]
noisy_text = st.text(max_size=80) | st.lists(st.sampled_from(_FRAGMENTS), max_size=40).map("".join)


def lexicons_with(**files) -> Lexicons:
    overrides = {f"text.lexicons.{name}": file for name, file in files.items()}
    return Lexicons.from_settings(load_settings(overrides=overrides).text)


default_lexicons = cache(lexicons_with)


def features_of(text: str, names=FEATURE_NAMES) -> dict[str, float]:
    row = compute_features([text], default_lexicons(), MODEL, names)[0]
    return dict(zip(names, row.tolist(), strict=True))
