"""Cuts a comment into passages, so that calm text around an insult cannot hide it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from aggrexp.batching import even_parts
from aggrexp.text.characters import EMOJI

LONGEST_WITHOUT_PASSAGES = 200
"""In characters. A shorter comment has room to bury only a sentence."""
LONGEST_EXAMINED = 2000
"""In characters. The encoders read the rest of a comment only in passages, to bound its cost."""
_RUNS = (1, 2, 3)
"""A passage is this many sentences in a row, as abuse often takes more than one."""
_LARGEST_SHARE = 0.6
"""Sentences that make up more of their comment than this say nothing that the whole does not."""
_NEARLY_ALL = 0.8
"""The same for one sentence of a short comment, which a few kind words can already dilute."""
_OPENERS = "What|Why|How|Who|Where|Do|Does|Did|Are|Is|Have|Would|Can|You|Your|Ur|U|Hey|The|This"
_ENDS = (
    r"""[.!?…](?<!\b[MD]r\.)(?<!\bMrs\.)(?<!\bMs\.)["'”’)\]*_]*(?=\s)|[。！？]|$""",
    # With no blank after the mark. A plain word must follow, or it may be part of a link.
    r"(?:\.\.|…|(?<=[a-z]{2})[!?]|(?<=[a-z]{2})\.(?=[A-Z]))(?=[A-Za-z'’]+(?:[\s,!]|\.\s))",
    r"""(?<=\S)["”](?=\s+["“A-Z])""",  # a quotation, before a capital or another one
    r"[:;=]-?[()\[\]DPp]+(?=\s)",  # a smiley, which is the full stop of chat
    rf"[{EMOJI}]\ufe0f?(?=\s+\w|[A-Z])",  # and so is an emoji
    rf"(?<=\S)(?= (?:{_OPENERS})(?:['’]\w+)? [a-z])",  # no mark at all, but a new start
)
_SENTENCE = re.compile(rf"\S.*?(?:{'|'.join(_ENDS)})", re.MULTILINE)
_LONGEST_SENTENCE = 160
# Text without punctuation is cut about every twelve words; at a space, if there is one.
_PART = re.compile(r"\S.{0,70}(?=\s|$)|\S{1,70}")
_WORD = re.compile(r"\S+")
_SHORTEST_WITH_FRAGMENTS = 500
"""In characters. In a shorter comment, a passage's handicap leaves a fragment little chance."""
_WORDS_IN_A_PHRASE, _PHRASES_IN_A_FRAGMENT = 4, (2, 4)


class Span(NamedTuple):
    start: int
    end: int
    is_brief: bool
    """Whether it is a short comment, or a single sentence."""
    is_fragment: bool = False
    """Whether it ignores the sentences, as abuse may run on from calm text without any mark."""

    def overlaps(self, other: Span) -> bool:
        return self.start < other.end and other.start < self.end


def passages(comment: str) -> list[Span]:
    """Where each passage stands. They overlap."""
    if len(comment) <= LONGEST_WITHOUT_PASSAGES:
        return []
    pieces = list(_pieces(comment))
    spans = {
        (start, end): Span(start, end, is_brief=run == 1)
        for run in _RUNS
        for start, end in _runs_of(pieces, run)
        if run == 1 or end - start <= _LARGEST_SHARE * len(comment)
    }
    if len(comment) >= _SHORTEST_WITH_FRAGMENTS:
        phrases = [phrase for piece in pieces for phrase in _phrases(comment, *piece)]
        for run in _PHRASES_IN_A_FRAGMENT:
            for bounds in _runs_of(phrases, run):
                spans.setdefault(bounds, Span(*bounds, is_brief=False, is_fragment=True))
    return list(spans.values())


def sentences(comment: str) -> list[Span]:
    """Those of a comment that is too short for passages, where they are not nearly all of it."""
    if len(comment) > LONGEST_WITHOUT_PASSAGES:
        return []
    longest = _NEARLY_ALL * len(comment)
    return [
        Span(start, end, is_brief=True) for start, end in _pieces(comment) if end - start <= longest
    ]


def _runs_of(parts: list[tuple[int, int]], count: int) -> Iterator[tuple[int, int]]:
    """The bounds of each `count` parts in a row."""
    for (start, _), (_, end) in zip(parts, parts[count - 1 :], strict=False):
        yield start, end


def _phrases(comment: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """This part of the comment, in groups of about equally many words."""
    for words in even_parts(list(_WORD.finditer(comment, start, end)), _WORDS_IN_A_PHRASE):
        yield words[0].start(), words[-1].end()


def _pieces(comment: str) -> Iterator[tuple[int, int]]:
    for sentence in _SENTENCE.finditer(comment):
        if len(sentence[0]) <= _LONGEST_SENTENCE:
            yield sentence.span()
        else:
            yield from (part.span() for part in _PART.finditer(comment, *sentence.span()))
