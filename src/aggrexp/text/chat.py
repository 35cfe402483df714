"""Spells out what people type in chat: emoji, hashtags, emphasis and words masked with stars."""

import re
from functools import lru_cache

from aggrexp.text.characters import EMOJI

_SYMBOLS = re.compile(f"[{EMOJI}][{EMOJI}\u200d\ufe0f]*")
_SKIN_OR_SEX = re.compile("[\U0001f3fb-\U0001f3ff]|\u200d[♀♂]\ufe0f?")
_GESTURES = {"middle_finger": "fuck you"}
_EMPHASIS = re.compile(r"(?<![\w*])([*_]{1,3})(\w(?:[^*_\n]{0,200}[^*_\s])?)\1(?![\w*])")
_HASHTAG = re.compile(r"(?<![\w/])#([A-Za-z]\w+)")
_JOINT = re.compile(r"_+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_MASKED = re.compile(r"(?<![\w*])([A-Za-z]{1,3})\*{2,}([A-Za-z]{0,4})(?![\w*])")
_OFTEN_MASKED = (
    *("fuck", "fucking", "fucked", "fucker", "shit", "bitch", "bitches", "bastard", "cunt"),
    *("ass", "asshole", "dick", "whore", "piss", "pussy", "nigger", "retard"),
)
"""A model-written list. Of two that fit a mask equally well, the earlier one is taken."""
_MODEL_NUMBER = re.compile(r"\b([A-Z])(?=\d[\ds]\b)")


def spelt_out(text: str) -> str:
    if not text.isascii():
        text = _SYMBOLS.sub(lambda run: _emoji_names(run[0]), text)
    text = _EMPHASIS.sub(r"\2", text)
    text = _HASHTAG.sub(lambda tag: "#" + _JOINT.sub(" ", tag[1]), text)
    text = _MASKED.sub(_unmasked, text)
    # With a hyphen, the name of a phone or a road, such as A55, is not read as a rude word.
    return _MODEL_NUMBER.sub(r"\1-", text)


@lru_cache(maxsize=4096)
def _emoji_names(symbols: str) -> str:
    """Each emoji once. Its skin colour or sex must not pass for the name of a group."""
    import emoji  # It is slow to load, and most comments have none.

    found = emoji.emoji_list(_SKIN_OR_SEX.sub("", symbols))
    names = dict.fromkeys(emoji.demojize(each["emoji"], ("", "")) for each in found)
    meant = ", ".join(_GESTURES.get(name, name).replace("_", " ") for name in names)
    # Without brackets, "so stupid" and "person facepalming" would run on into an insult.
    return f" ({meant}) " if meant else symbols


def _unmasked(mask: re.Match[str]) -> str:
    """People miscount their stars, so the word may be one letter longer or shorter."""
    start, end = mask[1].lower(), mask[2].lower()
    misfits = {
        word: abs(len(word) - len(mask[0]))
        for word in _OFTEN_MASKED
        if word.startswith(start) and word.endswith(end)
    }
    best = min(misfits, key=misfits.__getitem__, default=None)
    return best if best and misfits[best] <= 1 else mask[0]
