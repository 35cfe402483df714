"""Porter's stemmer (1980), with the amendments that NLTK makes to it.

NLTK gives the same stems, but importing it takes over a second, as it brings in scikit-learn.
"""

import re

_IRREGULAR = {"skies": "sky", "dying": "die", "lying": "lie", "tying": "tie"}
_IRREGULAR |= {f"{noun}s": noun for noun in ("inning", "outing", "canning")}
_UNCHANGED = {*_IRREGULAR.values(), "news", "howe", "proceed", "exceed", "succeed"}

# In each table, the first suffix that the word has decides, whether or not it is then replaced.
_PLURALS = {"sses": "ss", "ies": "i", "ss": "ss", "s": ""}
_DOUBLE_SUFFIXES = {
    "ational": "ate", "tional": "tion", "enci": "ence", "anci": "ance", "izer": "ize",
    "bli": "ble", "entli": "ent", "eli": "e", "ousli": "ous", "ization": "ize", "ation": "ate",
    "ator": "ate", "alism": "al", "iveness": "ive", "fulness": "ful", "ousness": "ous",
    "aliti": "al", "iviti": "ive", "biliti": "ble", "fulli": "ful",
}  # fmt: skip
_DERIVATIONS = {
    "icate": "ic", "ative": "", "alize": "al", "iciti": "ic", "ical": "ic", "ful": "", "ness": "",
}  # fmt: skip
_LAST_SUFFIX = re.compile(
    r"(?:al|ance|ence|er|ic|able|ible|ant|ement|ment|ent|(?<=[st])ion|ou|ism|ate|iti|ous|ive|ize)$"
)


def stem(word: str) -> str:
    """The stem of a word in lower case."""
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if word in _UNCHANGED or len(word) <= 2:
        return word
    word = _without_ed_or_ing(_singular(word))
    if len(word) > 2 and word.endswith("y") and _shape(word[:-1]).endswith("c"):
        word = word[:-1] + "i"
    word = _replaced(_with_single_suffix(word), _DERIVATIONS)
    if (suffix := _LAST_SUFFIX.search(word)) and _measure(word[: suffix.start()]) > 1:
        word = word[: suffix.start()]
    return _tidied(word)


def _shape(word: str) -> str:
    """`v` for each vowel and `c` for each consonant. After a consonant, y is a vowel."""
    shape = ""
    for letter in word:
        is_vowel = letter in "aeiou" or (letter == "y" and shape.endswith("c"))
        shape += "v" if is_vowel else "c"
    return shape


def _measure(word: str) -> int:
    """Porter's m, which is roughly the number of syllables."""
    return _shape(word).count("vc")


def _is_one_short_syllable(word: str) -> bool:
    """Such as `hop` or `us`, after which a silent e is kept or put back."""
    shape = _shape(word)
    ends_short = shape.endswith("cvc") and word[-1] not in "wxy"
    return shape == "vc" or (ends_short and _measure(word) == 1)


def _replaced(word: str, table: dict[str, str], least_measure: int = 1) -> str:
    for suffix, replacement in table.items():
        if word.endswith(suffix):
            rest = word.removesuffix(suffix)
            return rest + replacement if _measure(rest) >= least_measure else word
    return word


def _singular(word: str) -> str:
    if word[1:] == "ies":  # dies, lies
        return word[:-1]
    return _replaced(word, _PLURALS, least_measure=0)


def _without_ed_or_ing(word: str) -> str:
    if word.endswith("ied"):
        return word[:-1] if word[1:] == "ied" else word[:-2]
    if word.endswith("eed"):
        return _replaced(word, {"eed": "ee"})
    rest = re.sub(r"(?:ed|ing)$", "", word)
    if rest == word or "v" not in _shape(rest):
        return word
    if rest.endswith(("at", "bl", "iz")):
        return rest + "e"
    if rest.endswith(2 * rest[-1]) and _shape(rest).endswith("c"):
        return rest if rest[-1] in "lsz" else rest[:-1]
    return rest + "e" if _is_one_short_syllable(rest) else rest


def _with_single_suffix(word: str) -> str:
    word = _replaced(word, {"alli": "al"})
    if word.endswith("logi"):  # The l counts as part of the stem, as in `geology`.
        return _replaced(word, {"ogi": "og"})
    return _replaced(word, _DOUBLE_SUFFIXES)


def _tidied(word: str) -> str:
    """Without a silent e, and with a single l for a double one."""
    if word.endswith("e") and _measure(word[:-1]) and not _is_one_short_syllable(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word[:-1]) > 1 else word
