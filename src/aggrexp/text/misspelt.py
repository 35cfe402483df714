"""Mends hostile words that are misspelt to slip past a filter: `id iot`, `klil`, `gokillyourself`.

Only in a text that addresses someone, as elsewhere such a word is more often a name or a slip.
The word lists here are model-written.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from operator import concat

from aggrexp.text.lexicons import Lexicons
from aggrexp.text.repair import is_known

_OFTEN_MISSPELT = frozenset(
    {"kill", "murder", "stab", "shoot", "strangle", "die", "hate", "ugly", "worthless", "trash"}
    | {"fuck", "shit", "bitch", "idiot", "moron", "loser"}
)
_YOU = frozenset({"you", "your", "youre", "yourself", "yourselves", "u", "ur"})
_SMALL_WORDS = _YOU | {
    *("a", "an", "the", "i", "im", "ill", "we", "am", "is", "are", "will", "should", "hope", "go"),
    *("going", "gonna", "to", "just", "so", "such", "all", "shut", "up", "off", "piece", "of"),
}
_U_FOR_YOU = re.compile(r"u(?<!\wu)r?\b")  # The same as `\bur?\b`, and much quicker to search for.
_LETTERS = re.compile("[a-z]+")
_FIRST_OF_TWO = re.compile(r"(?<![\w'’/])([A-Za-z]{1,12})[ .](?=([A-Za-z]{1,12})\b)")
_WORD = re.compile(r"(?<![\w/@.'’])[A-Za-z]+(?![\w'’])")
_SHORTEST, _LONGEST = 4, 45
_SURELY_MEANT = 6
"""In letters. A shorter word of the blacklist is one slip away from many: `whre` is `where`."""


def mended(text: str, lexicons: Lexicons) -> str:
    lowered = text.lower()
    if "you" not in lowered and not _U_FOR_YOU.search(lowered):
        return text
    words = _LETTERS.findall(lowered)
    # Each test is much quicker than the substitution after it, which few comments need.
    if not _hostile(lexicons).isdisjoint(map(concat, words, words[1:], strict=False)):
        text = _FIRST_OF_TWO.sub(lambda pair: _joined(pair, lexicons), text)
    meant = lexicons.memo(_meant_by)
    if any(map(meant.__getitem__, words)):
        text = _WORD.sub(lambda word: meant[word[0].lower()] or word[0], text)
    return text


@lru_cache(maxsize=8)
def _hostile(lexicons: Lexicons) -> frozenset[str]:
    return lexicons.blacklist.entries | _OFTEN_MISSPELT


def _joined(pair: re.Match[str], lexicons: Lexicons) -> str:
    """The first part, and the gap after it unless that splits a hostile word."""
    first, second = pair.groups()
    word = (first + second).lower()
    if len(word) < _SHORTEST or word not in _hostile(lexicons):
        return pair[0]
    are_two_words = is_known(first, lexicons) and is_known(second, lexicons)
    starts_anew = first.islower() and second.istitle()
    return pair[0] if starts_anew or (are_two_words and word not in _OFTEN_MISSPELT) else first


def _meant_by(word: str, lexicons: Lexicons) -> str | None:
    if not _SHORTEST <= len(word) <= _LONGEST:
        return None
    hostile = _hostile(lexicons)
    parts = _parts(word, hostile) if "you" in word else []
    if not (_YOU.isdisjoint(parts) or hostile.isdisjoint(parts)):
        return None if is_known(word, lexicons) else " ".join(parts)
    for near in sorted(hostile.intersection(_near(word))):
        is_likely = near in _OFTEN_MISSPELT or len(near) >= _SURELY_MEANT
        if is_likely and lexicons.in_dictionary(near) and not is_known(word, lexicons):
            return near
    return None


def _near(word: str) -> Iterator[str]:
    """With two inner letters swapped, or with an inner vowel put back."""
    for at in range(1, len(word)):
        yield from (word[:at] + vowel + word[at:] for vowel in "aeiou")
        if at + 2 < len(word):
            yield word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def _parts(letters: str, hostile: frozenset[str]) -> list[str]:
    """The fewest small and hostile words that spell these letters; none if there are none."""
    up_to: dict[int, list[str]] = {0: []}
    for end in range(1, len(letters) + 1):
        endings = ((parts, letters[start:end]) for start, parts in up_to.items())
        ways = [
            [*parts, last] for parts, last in endings if last in _SMALL_WORDS or last in hostile
        ]
        if ways:
            up_to[end] = min(ways, key=len)
    return up_to.get(len(letters), [])
