"""Reads decorated letters as plain ones, and an emoji as the word that it stands for."""

import re
from functools import lru_cache
from string import ascii_lowercase

from aggrexp.text.characters import EMOJI, without_accents

_SMALL_CAPITALS = str.maketrans("ᴀʙᴄᴅᴇꜰғɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡʏᴢ", "abcdeffghijklmnopqrstuvwyz")
_CIRCLED, _BOXED, _REGIONAL = (
    dict(enumerate(map(ord, ascii_lowercase), start=ord(first))) for first in "🅐🅰🇦"
)
_DECORATED = _SMALL_CAPITALS | _CIRCLED | _BOXED
_REGIONAL_PAIR = re.compile("[🇦-🇿]{1,2}")
_LOOSE_ACCENT = re.compile("[\u0300-\u036f]")
_MOST_LOOSE_ACCENTS = 3
"""A text with more is struck through, or has accents stacked on it for show."""

_EMOJI_RUN = re.compile(f"[{EMOJI}][{EMOJI}\u200d\ufe0f]*")
_SKIN_OR_SEX = re.compile("[\U0001f3fb-\U0001f3ff]|\u200d[♀♂]\ufe0f?")
_LONGEST_EMOJI = 16  # in characters, as a family is several joined
_WANTS_A_WORD = re.compile(r"(?i)\b(?:an?|the|my|are|re|r|is|i)\s*\Z")
_WANTS_A_VERB = re.compile(r"(?i)\b(?:will|ll|gonna|to|i)\s*\Z")
_REACH = 10  # characters in which to look for those words
_YOU = re.compile(r"(?i)\s*(?:you|u)\b")
_RUDE = {"🖕": "fuck you", "🤡": "clown", "💩": "poo", "🤮": "disgusting"}
_VERBS = {"🔫": "shoot", "🔪": "stab"}


def undecorated(text: str) -> str:
    if not all(map(_is_flag, _REGIONAL_PAIR.findall(text))):
        text = text.translate(_REGIONAL)
    if len(_LOOSE_ACCENT.findall(text)) > _MOST_LOOSE_ACCENTS:
        text = without_accents(text)
    return text.translate(_DECORATED)


def with_emoji_as_words(text: str) -> str:
    """The rude ones, and those in the place of a word. Naming every heart would dilute abuse."""

    def read(run: re.Match[str]) -> str:
        symbols, (start, end) = run[0], run.span()
        is_before_you = _YOU.match(text, end)
        before = text[max(start - _REACH, 0) : start]
        if is_before_you and symbols[0] in _VERBS and _WANTS_A_VERB.search(before):
            return f" {_VERBS[symbols[0]]} "
        words = [word for symbol, word in _RUDE.items() if symbol in symbols]
        if not words and (is_before_you or _WANTS_A_WORD.search(before)):
            words = _name_of_first(symbols[:_LONGEST_EMOJI])
        # Without brackets, "so stupid" and "clown" would run on into one insult.
        return f" ({', '.join(words)}) " if words else symbols

    return _EMOJI_RUN.sub(read, text)


def without_emoji(text: str) -> str:
    return _EMOJI_RUN.sub(" ", text)


@lru_cache(maxsize=4096)
def _name_of_first(symbols: str) -> list[str]:
    """Its skin colour or sex must not pass for the name of a group."""
    import emoji  # It is slow to load, and most comments have none.

    found = emoji.emoji_list(_SKIN_OR_SEX.sub("", symbols))[:1]
    return [emoji.demojize(each["emoji"], ("", "")).replace("_", " ") for each in found]


def _is_flag(pair: str) -> bool:
    import emoji

    return emoji.is_emoji(pair)
