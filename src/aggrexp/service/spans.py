"""Finds the words of an explanation in the comment as it was sent.

The model reads a comment without its HTML and padding, so its positions are not the caller's.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import Any

from pydantic import BaseModel, Field

from aggrexp.corpus.markup import plain_text
from aggrexp.models.explain import word_name
from aggrexp.text.comments import as_comments
from aggrexp.text.escapes import unescaped

_WORD = re.compile(r"\S+")
_CHARACTER = re.compile(r".", re.DOTALL)
# These three find what may be markup. The model's own readers decide whether it is.
_ESCAPE = re.compile(r"""\\\\?[nrt'"]|(?:\\\\?[xuU][0-9a-fA-F]+)+""")
_ENTITY = re.compile(r"&(?:amp;)*#?\w{1,31};")
_TAG = re.compile(r"<[^<>]*>")
_EDGES = ".,;:!?\"'()[]"
_BLANK_LETTERS = "\u2800\u3164"
_REACH = 1000
"""How far beyond the previous word the next is sought, which keeps the time linear."""


class TextSpan(BaseModel):
    begin: int = Field(description="In Unicode code points, from 0.")
    end: int = Field(description="Exclusive.")


class Reason(TextSpan):
    text: str
    effect: float = Field(
        description="What the word adds to the log-odds, in all its places together."
    )


class Explanation(BaseModel):
    passage: TextSpan | None = Field(description="The part of the comment that mattered most.")
    words: list[Reason] = Field(description="In the order of the comment.")


def located(sent: str, read: str, reasons: dict[str, Any]) -> Explanation:
    """`reasons` is what `Detector.explain` says of `read`, which is how it reads `sent`."""
    passage = reasons["passage"] or read
    start = read.find(passage)
    effects = {each["word"]: each["effect"] for each in reasons["words"]}
    # A model of the first release reads markup as it stands.
    finder = _Finder(sent, skip_markup=read != as_comments([sent])[0])
    spans, words = [], []
    for word, is_in_passage in _words(read, start, start + len(passage)):
        name = word_name(word)
        span = finder.next(word)
        if span and is_in_passage:
            spans.append(span)
        if is_in_passage and name in effects:
            # A tag's own words are read last. They have no span, and so are sought anywhere.
            place = finder.within(span, word.strip(_EDGES) or word)
            if place:
                begin, end = finder.in_sent(*place)
                words.append(
                    Reason(begin=begin, end=end, text=sent[begin:end], effect=effects[name])
                )
    whole = None
    if reasons["passage"] and spans:
        begin, end = finder.in_sent(spans[0][0], spans[-1][1])
        whole = TextSpan(begin=begin, end=end)
    by_place = {word.begin: word for word in words}
    return Explanation(passage=whole, words=[by_place[begin] for begin in sorted(by_place)])


def _words(read: str, start: int, end: int) -> Iterator[tuple[str, bool]]:
    """The words up to `end`, and whether each lies from `start` on. Either may cut a word."""
    yield from ((word, False) for word in _WORD.findall(read, 0, start))
    yield from ((word, True) for word in _WORD.findall(read, start, end))


class _Finder:
    """Searches the visible characters of a comment, each of which knows where it came from."""

    def __init__(self, sent: str, skip_markup: bool) -> None:
        self._text = sent
        self._origins = [(at, at + 1) for at in range(len(sent))]
        self._position = 0
        if skip_markup:  # In the order of `as_read`.
            self._replace(_ESCAPE, unescaped)
            self._replace(_ENTITY, plain_text)
            self._replace(_TAG, plain_text)
        self._replace(_CHARACTER, _visible)

    def _replace(self, pattern: re.Pattern[str], reading: Callable[[str], str]) -> None:
        """Each character of a changed match comes from all of that match."""
        parts, origins, done = [], [], 0
        for match in pattern.finditer(self._text):
            if (new := reading(match[0])) != match[0]:
                start, end = match.span()
                parts += [self._text[done:start], new]
                origins += self._origins[done:start] + [self.in_sent(start, end)] * len(new)
                done = end
        self._text = "".join(parts) + self._text[done:]
        self._origins = origins + self._origins[done:]

    def next(self, word: str) -> tuple[int, int] | None:
        span = self.within((self._position, self._position + _REACH + len(_visible(word))), word)
        if span:
            self._position = span[1]
        return span

    def within(self, span: tuple[int, int] | None, word: str) -> tuple[int, int] | None:
        """Without a span, anywhere."""
        sought = _visible(word)
        found = self._text.find(sought, *(span or ()))
        return (found, found + len(sought)) if sought and found >= 0 else None

    def in_sent(self, start: int, end: int) -> tuple[int, int]:
        return self._origins[start][0], self._origins[end - 1][1]


def _visible(text: str) -> str:
    """One form, however accents were typed and whatever padding lies between the letters."""
    return "".join(
        unicodedata.normalize("NFD", character)
        for character in text
        if not (character.isspace() or _is_padding(character))
    )


def _is_padding(character: str) -> bool:
    return character in _BLANK_LETTERS or unicodedata.category(character) == "Cf"
