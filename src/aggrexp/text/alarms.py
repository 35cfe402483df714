"""Words that earn a comment a closer look, whatever a cheap model makes of it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

from aggrexp.text.lexicons import Lexicons
from aggrexp.text.teaching import group_terms
from aggrexp.text.word_lists import key, read_words

_WORD = re.compile(r"[^\W_]+")
_ADDRESSED = frozenset({"you", "your", "youre", "yourself", "yourselves", "u", "ur", "ya"})
# A threat needs no hostile word, but it has a form: "I'll ... you", or "you'll be ...".
_WILL = r"(?:'?ll| will| shall|(?:'?m|'?re| am| are| r)?(?: \w+ly| so)? (?:going to|gonna|coming))"
_PROMISE = re.compile(
    rf"\b(?:(?!well\b)(?:i|we){_WILL}|i'?mm?a)\b[^.!?]{{0,40}}\b(?:you|your|u|ur|ya)\b"
    rf"|\b(?:your?|ur?)(?:{_WILL} (?:be|get|pay|regret|never|not))\b"
    r"|\b(?:you|u)(?:'d| had)? better\b",
    re.IGNORECASE,
)
_REACH = 4
"""How many words may stand between a hostile word and the one that it is aimed at."""
_FAMILIAR_FROM = 10
"""From this many training comments on, the n-grams know what a word means on this site."""


@dataclass(frozen=True)
class Alarms:
    """Its lists hold words and phrases."""

    hostile: frozenset[str] = frozenset()
    groups: frozenset[str] = frozenset()
    familiar: frozenset[str] = frozenset()
    """The hostile words that raise an alarm only where they are aimed at the reader."""
    promises: bool = True
    """Whether the form of a threat raises one."""

    @classmethod
    def fit(cls, lexicons: Lexicons, hostile: Path | None, normalized: Iterable[str]) -> Self:
        terms = lexicons.blacklist.entries | read_words("hostile", hostile)
        alarms = cls(frozenset(terms), group_terms())
        found = ({term for term, _ in _find(alarms.hostile, text)} for text in normalized)
        uses = Counter(term for of_comment in found for term in of_comment)
        familiar = frozenset(term for term, count in uses.items() if count >= _FAMILIAR_FROM)
        return replace(alarms, familiar=familiar)

    def names_a_group(self, normalized: str) -> bool:
        return any(_find(self.groups, normalized))

    def ring(self, normalized: str) -> bool:
        return self.is_hostile(normalized) or self.names_a_group(normalized)

    def is_hostile(self, normalized: str) -> bool:
        for term, nearby in _find(self.hostile, normalized):
            if term not in self.familiar or not _ADDRESSED.isdisjoint(nearby):
                return True
        return self.promises and bool(_PROMISE.search(normalized.replace("\n", " ")))


def _find(terms: frozenset[str], text: str) -> Iterator[tuple[str, list[str]]]:
    """Each term in the text, with the words near it. A hyphen may join words or part them."""
    starting_with, text = _by_first_word(terms), text.lower()
    for reading in {key(text), text} if "-" in text else [text]:
        words = _WORD.findall(reading)
        for at, word in enumerate(words):
            for term, parts in starting_with.get(word, ()):
                if words[at : at + len(parts)] == parts:
                    yield term, words[max(at - _REACH, 0) : at + len(parts) + _REACH]


@lru_cache(maxsize=16)
def _by_first_word(terms: frozenset[str]) -> dict[str, list[tuple[str, list[str]]]]:
    """An apostrophe ends a word, and people often leave it out."""
    found: dict[str, list[tuple[str, list[str]]]] = {}
    for term in terms:
        for spelling in {term.replace("'", " "), term.replace("'", "")}:
            if parts := spelling.split():
                found.setdefault(parts[0], []).append((term, parts))
    return found
