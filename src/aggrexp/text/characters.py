"""Characters that stand for plain ones."""

import re
import unicodedata

from aggrexp.text.memo import Memo

EMOJI = "\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"
"""For a character class: the blocks that hold nearly all of them."""
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_TYPOGRAPHY = {
    **dict.fromkeys("‘’‛ʼ´′", "'"),
    **dict.fromkeys("“”„‟", '"'),
    **dict.fromkeys("‐‑−", "-"),
    **dict.fromkeys("\x85\u2028\u2029", "\n"),
    # These show nothing, although Unicode does not file them under format characters.
    **dict.fromkeys("\u034f\u115f\u1160\u3164\ufe0e\ufe0f\uffa0", ""),
    "―": "—",
    "…": "...",
}
_LOOK_ALIKES = str.maketrans(
    "асԁеһіјкоԛрѕԝхуАВСЕНІЈКМОРЅТХУ" + "αεικνορτυχΑΒΕΖΗΙΚΜΝΟΡΤΥΧ" + "ıɑɡ",
    "acdehijkoqpswxyABCEHIJKMOPSTXY" + "aeikvoptuxABEZHIKMNOPTYX" + "iag",
)


def plain(text: str) -> str:
    """Straighten quotes, fold full-width and styled letters, and drop invisible characters."""
    if text.isascii():
        return text
    return _NOT_ASCII.sub(lambda match: _PLAIN[match[0]], text)


def latin(word: str) -> str:
    """Read Cyrillic and Greek look-alikes as Latin letters. This garbles real Russian or Greek."""
    return word.translate(_LOOK_ALIKES)


def without_accents(word: str) -> str:
    # Letter by letter, because normalising sorts a long run of marks in quadratic time.
    letters = (unicodedata.normalize("NFD", letter)[0] for letter in word)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _plain_character(character: str) -> str:
    if character in _TYPOGRAPHY:
        return _TYPOGRAPHY[character]
    if unicodedata.category(character) in {"Cf", "Cs"}:  # format characters and lone surrogates
        return ""
    folded = unicodedata.normalize("NFKC", character)
    return folded if len(folded) == 1 and folded.isascii() else character


_PLAIN = Memo(_plain_character)
