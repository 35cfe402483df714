"""The thesis's imperative detector (§5.2.3)."""

import re
from typing import NamedTuple

from aggrexp.text.tagging import TaggedSentence

# The thesis's chunk grammar, for tags that each have a space after them.
_VERB_PHRASE = re.compile(r"(?:(?:DT |UH |(?:NN[SP]? )+)(?:, )*|RB |PRP )VB |UH , VBP ")
_QUESTION_TAG = re.compile(r", MD (?:RB )*PRP (?:[,.:] )*")
# Only a sentence's first and last chunks matter.
_WINDOW = 20
_PLEASE = re.compile(r"\bplease\b", re.I)
_POLITE = re.compile(r"\b(?:please|thanks?)\b", re.I)


class Imperative(NamedTuple):
    indirect: bool
    polite: bool
    strength: int


def as_imperative(sentence: TaggedSentence) -> Imperative | None:
    text, tags = sentence
    if not tags or not _is_imperative(text, tags):
        return None
    emphatic_do = text[:3].lower() == "do " and tags[1:2] == ["VB"]
    return Imperative(
        indirect=text.endswith("?"),
        polite=emphatic_do or bool(_POLITE.search(text)),
        strength=_strength(text[len(text.rstrip("!?")) :]),
    )


def _is_imperative(text: str, tags: list[str]) -> bool:
    starts_with_verb = tags[0] in {"VB", "MD"}
    if not text.endswith("?"):
        return starts_with_verb or _opens_with_verb_phrase(tags)
    if starts_with_verb and _PLEASE.search(text):
        return True
    return (tags[0] == "VB" or _opens_with_verb_phrase(tags)) and _ends_with_question_tag(tags)


def _strength(marks: str) -> int:
    """The thesis's scale for the `!` and `?` that end a sentence."""
    if marks in {"", "?"}:
        return 0
    if marks in {"!", "??", "!?", "?!"}:
        return 1
    return 3 if len(marks) <= 3 else 7


def _opens_with_verb_phrase(tags: list[str]) -> bool:
    return bool(_VERB_PHRASE.match(_spaced(tags[: _WINDOW + 1])))


def _ends_with_question_tag(tags: list[str]) -> bool:
    ending = _spaced(tags[-_WINDOW:])
    return any(chunk.end() == len(ending) for chunk in _QUESTION_TAG.finditer(ending))


def _spaced(tags: list[str]) -> str:
    return "".join(f"{tag} " for tag in tags)
