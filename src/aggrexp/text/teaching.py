"""Sentences that name groups or people, so that a model learns that naming is no attack."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

from aggrexp.errors import AggrexpError
from aggrexp.paths import shipped
from aggrexp.text.word_lists import key, list_lines, read_words

ALL_CALM = 740
"""So many calm sentences use every pattern and every group."""
SLOTS = ("adjective", "person", "people", "others", "name")
# With a single filling, a user's pattern would teach about one group alone.
FILLINGS_OF_EXTRA_PATTERN = 8

_SLOT = re.compile(r"\{(\w+)\}")
# These occur in the groups' forms, but name no group by themselves.
_LINKING_WORDS = frozenset({"a", "an", "with", "person", "people", "man", "men", "young"})
_NOUNS_FOR_PEOPLE = ("people", "ppl", "folk", "folks", "guys", "kids")


@dataclass(frozen=True)
class NamedGroup:
    adjective: str
    person: str
    people: str
    often_attacked: bool


def calm_sentences(extra: Path | None, count: int = ALL_CALM) -> list[str]:
    """Fill the built-in patterns, always in the same way.

    Args:
        extra: A user's file of further sentences or patterns, one a line. All of them follow
            the built-in sentences.
        count: How many built-in sentences to make.
    """
    filler = SlotFiller()
    patterns = _in_rounds(_built_in("calm"), random.Random(0))
    sentences = [filler.fill(pattern) for pattern in islice(patterns, count)]
    if extra is not None:
        for line in _read_extra(extra):
            fillings = [filler.fill(line) for _ in range(FILLINGS_OF_EXTRA_PATTERN)]
            sentences.extend(dict.fromkeys(fillings))
    return sentences


def attack_sentences(count: int = 350) -> list[str]:
    """Attacks on the same groups, as the calm sentences alone would make a name a shield."""
    filler, patterns = SlotFiller(), _in_rounds(_built_in("attacks"), random.Random(0))
    return [filler.fill(pattern) for pattern in islice(patterns, count)]


def filled(name: str) -> list[str]:
    """Each line of a built-in list, once."""
    return list(map(SlotFiller().fill, _built_in(name)))


@cache
def group_terms() -> frozenset[str]:
    """The phrases that name each group, and for those that are often attacked any word of them."""
    attacked = [group for group in _groups() if group.often_attacked]
    forms = " ".join(f"{group.adjective} {group.person} {group.people}" for group in attacked)
    words = set(key(forms).split()) - _LINKING_WORDS
    phrases = {key(phrase) for group in _groups() for phrase in _phrases_for(group)}
    plurals = {f"{word}s" for word in words}
    return frozenset(words | plurals | phrases | read_words("group-names", None))


def _phrases_for(group: NamedGroup) -> Iterator[str]:
    """Not its adjective alone, which is as often said of food or of the weather."""
    yield " ".join(group.people.split()[-2:])
    yield from (f"{group.adjective} {noun}" for noun in _NOUNS_FOR_PEOPLE)
    if group.adjective not in ("male", "female"):  # "A boy" is seldom about all boys.
        yield group.person
    if group.adjective.istitle() and group.people == f"{group.adjective} people":
        yield f"the {group.adjective}"


class SlotFiller:
    """Gives each name and group its turn. Every second group is one that is often attacked."""

    def __init__(self) -> None:
        shuffler = random.Random(0)
        groups = _groups()
        attacked = _in_rounds([group for group in groups if group.often_attacked], shuffler)
        rest = _in_rounds([group for group in groups if not group.often_attacked], shuffler)
        self._groups = (group for pair in zip(attacked, rest, strict=True) for group in pair)
        self._second_groups = _in_rounds(groups, shuffler)
        self._names = _in_rounds(_built_in("names"), shuffler)

    def fill(self, pattern: str) -> str:
        slots = {slot.lower() for slot in _SLOT.findall(pattern)}
        words = self._next_words(slots)

        def word_for(slot: re.Match[str]) -> str:
            word = words[slot[1].lower()]
            if slot[1][0].isupper():
                return word[0].upper() + word[1:]
            is_chat = pattern.islower()
            return word.lower() if is_chat else word

        return _SLOT.sub(word_for, pattern)

    def _next_words(self, slots: set[str]) -> dict[str, str]:
        words = {}
        if "name" in slots:
            words["name"] = next(self._names)
        if slots - {"name"}:
            group = next(self._groups)
            words.update(adjective=group.adjective, person=group.person, people=group.people)
            words["others"] = next(
                second.people
                for second in self._second_groups
                if second.adjective.lower() != group.adjective.lower()
            )
        return words


def _in_rounds[T](items: Sequence[T], shuffler: random.Random) -> Iterator[T]:
    """All the items in a shuffled order, again and again."""
    while True:
        yield from shuffler.sample(items, len(items))


def _read_extra(file: Path) -> list[str]:
    lines = list(list_lines("calm", file))
    if not lines:
        raise AggrexpError(f"{file.absolute()} has no calm sentences. Put one on each line.")
    for number, line in lines:
        for slot in _SLOT.findall(line):
            if slot.lower() not in SLOTS:
                known = ", ".join(f"{{{name}}}" for name in SLOTS)
                raise AggrexpError(
                    f"Line {number} of {file.absolute()} has the unknown slot {{{slot}}}. "
                    f"Use one of {known}, or remove the braces."
                )
    return [line for _, line in lines]


def _groups() -> list[NamedGroup]:
    groups = []
    for line in _built_in("groups"):
        adjective, person, people = line.removeprefix("* ").split(" | ")
        groups.append(NamedGroup(adjective, person, people, often_attacked=line.startswith("*")))
    return groups


def _built_in(name: str) -> list[str]:
    return [line for _, line in list_lines(name, shipped("lexicons") / f"{name}.txt")]
