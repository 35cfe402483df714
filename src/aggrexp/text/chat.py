"""Spells out what people type in chat: markup, hashtags, masks, emoji and wilful misspellings."""

import re

from aggrexp.text.lexicons import Lexicons
from aggrexp.text.misspelt import mended
from aggrexp.text.symbols import undecorated, with_emoji_as_words

_ANY_MARK = re.compile("[*_#|~]")  # Most comments have none, and this is quick to find out.
_SPOILER_OR_STRIKE = re.compile(r"(?<=\w)(?:\|\||~~)|(?:\|\||~~)(?=\w)")
_EMPHASIS = re.compile(r"(?<![\w*])([*_]{1,3})(?=[^\W_])(.{0,200}?[^*_\s])\1(?![\w*])")
_HASHTAG = re.compile(r"(?<![\w/=])#([A-Za-z]\w+)")
_JOINT = re.compile(r"_+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_MASKED = re.compile(r"(?<![\w*])([A-Za-z]{1,3})\*{2,}([A-Za-z]{0,4})(?![\w*])")
_OFTEN_MASKED = (
    *("fuck", "fucking", "fucked", "fucker", "shit", "bitch", "bitches", "bastard", "cunt", "ass"),
    *("asshole", "damn", "dick", "whore", "nigger", "retard", "kill"),
)
"""A model-written list. Of two that fit a mask equally well, the earlier one is taken."""
_MODEL_NUMBER = re.compile(
    r"[A-Z](?=\d(?:\ds?|s)\b)"  # such as A55 or A5s
    r"(?<!\w.)(?i:(?<!you .)(?<!your .)(?<!re an .))"  # but no end of a word, and not aimed at you
)


def spelt_out(text: str, lexicons: Lexicons) -> str:
    if not text.isascii():
        text = with_emoji_as_words(undecorated(text))
    if _ANY_MARK.search(text):
        text = _EMPHASIS.sub(r"\2", _SPOILER_OR_STRIKE.sub("", text))
        text = _HASHTAG.sub(lambda tag: f"#{_words_of_tag(tag[1], lexicons)}", text)
        text = _MASKED.sub(_unmasked, text)
    # With a hyphen, the name of a phone or a road, such as A55, is not read as a rude word.
    return _MODEL_NUMBER.sub(r"\g<0>-", mended(text, lexicons))


def _words_of_tag(tag: str, lexicons: Lexicons) -> str:
    return tag if tag in lexicons.blacklist else _JOINT.sub(" ", tag)


def _unmasked(mask: re.Match[str]) -> str:
    """People miscount their stars, so a word whose end shows may be a letter longer or shorter."""
    start, end = mask[1].lower(), mask[2].lower()
    if mask[0].istitle() and start != "f" and not end:  # a name that is withheld, or a grade
        return mask[0]
    misfits = {
        word: abs(len(word) - len(mask[0]))
        for word in _OFTEN_MASKED
        if word.startswith(start) and word.endswith(end)
    }
    best = min(misfits, key=misfits.__getitem__, default=None)
    return best if best and misfits[best] <= (1 if end else 0) else mask[0]
