"""What stands between a fitted recipe and its verdict: passages, the cascade and the floors.

A cheap *screen* scores each comment and each of its passages. Those that it finds doubtful, or
that raise an alarm, are *examined* by the recipe and the general detector. A comment then gets
its worst score, or the *floor* that the general detector sets, if that is higher.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from pydantic import Field

from aggrexp.blocks.base import Frozen
from aggrexp.models.band import EVERYTHING, Band
from aggrexp.text.alarms import Alarms
from aggrexp.text.comments import MAX_COMMENT_CHARS
from aggrexp.text.passages import LONGEST_WITHOUT_PASSAGES, Span, passages

GROUP_ATTACK = "group_attack"
"""A head of our own. toxic-bert's `identity_hate` rates “She is gay” above most attacks."""
PLAIN_THREAT = "plain_threat"
"""Another. toxic-bert's `threat` knows little but “kill” and “die”."""
PLAIN_INSULT = "plain_insult"
"""And another. toxic-bert's `insult` needs a strong word."""
CERTAINLY_CALM = -40.0
"""Below any threshold."""
LONGEST_EXAMINED = 2000
"""In characters. Of a longer comment only passages are examined, which bounds its cost."""
_LARGEST_HANDICAP, _HANDICAP_IS_1_AT = 1.5, 500
"""A passage's log-odds are lowered, as the worst of several is high by chance.

The longer its comment, the less that comment's own score can be trusted, and the smaller the
handicap: it is 1 at 500 characters, and 0.125 at 1,000.
"""
_CHARACTERS_PER_PASSAGE, _FEWEST_PASSAGES, _MOST_PASSAGES = 500, 1, 24
"""How many of a comment's passages are examined for one reason."""
_SLOPE_ABOVE, _SLOPE_BELOW = 0.15, 4.0
"""A floor falls away fast below its cut, but has no step. Past it, it rises only gently, so that
the comments which the labels speak against rank higher."""

Stage = Callable[[list[str], np.ndarray], np.ndarray]
"""Scores some texts. It is also told which comment each one comes from."""


class Safeguards(Frozen):
    band: Band = EVERYTHING
    handicap: float = 0.0
    """The least by which a passage's log-odds are lowered."""
    screen_slope: float = 1.0
    screen_bias: float = 0.0
    alarms: Alarms = Alarms()
    guards_groups: bool = True
    """Whether a group's name raises an alarm in a text that the screen would let pass."""
    general: str | None = None
    """The encoder that is the general detector."""
    heads: tuple[str, ...] = ()
    """What that scores, such as `insult` and `threat`."""
    taught: dict[str, tuple[float, ...]] = Field(default_factory=dict)
    """The heads of our own: a weight for each of that encoder's columns, and a bias."""
    floors: dict[str, float] = Field(default_factory=dict)
    """For each head that the labels do not contradict, the logit from which it flags."""
    floor_level: float = 0.0
    """The log-odds that a comment gets at such a cut."""

    def head_logits(self, encoded: np.ndarray, normalized: Iterable[str]) -> np.ndarray:
        """A column for each head, from the general detector's rows for some texts."""
        logits = encoded[:, : len(self.heads)].astype(float)
        for head, (*weights, bias) in self.taught.items():
            logits[:, self.heads.index(head)] = encoded @ np.array(weights) + bias
        if GROUP_ATTACK in self.taught:
            # It has learnt from sentences about groups alone, so it has no say on any other.
            names_none = [not self.alarms.names_a_group(text) for text in normalized]
            logits[names_none, self.heads.index(GROUP_ATTACK)] = CERTAINLY_CALM
        return logits


@dataclass(frozen=True, eq=False)
class Scored:
    """A row for each comment, in order, and then one for each of their passages."""

    owners: np.ndarray
    spans: list[Span]
    screened: np.ndarray
    log_odds: np.ndarray
    """The recipe's where it was asked, or else the screen's for a comment, none for a passage."""
    heads: np.ndarray
    """The general detector's logits; CERTAINLY_CALM where it has not looked."""
    examined: np.ndarray

    def floored(self, safeguards: Safeguards) -> np.ndarray:
        log_odds = self.log_odds
        for head, cut in safeguards.floors.items():
            past = self.heads[:, safeguards.heads.index(head)] - cut
            floor = safeguards.floor_level + past * np.where(past > 0, _SLOPE_ABOVE, _SLOPE_BELOW)
            log_odds = np.maximum(log_odds, floor)
        return log_odds

    def worst(self, values: np.ndarray) -> np.ndarray:
        """For each comment, the highest of these values among its rows."""
        highest = values[: self.owners.max() + 1].copy()
        np.maximum.at(highest, self.owners, values)
        return highest


def score_comments(
    comments: Sequence[str],
    safeguards: Safeguards,
    normalized: Callable[[str], str],
    screen: Stage,
    examine: Stage,
) -> Scored:
    """`screen` gives log-odds. `examine` gives a column of them, and then one for each head."""
    texts = _Texts(comments)
    count, lengths = len(comments), texts.lengths
    handicaps = (_HANDICAP_IS_1_AT / lengths[texts.owners[count:]]) ** 3
    handicaps = np.maximum(np.minimum(handicaps, _LARGEST_HANDICAP), safeguards.handicap)
    handicaps = np.r_[np.zeros(count), handicaps]
    screened = screen(texts.strings, texts.owners) - handicaps
    examined = _to_examine(texts, screened, safeguards, cache(normalized))

    log_odds = np.full(len(screened), CERTAINLY_CALM)
    log_odds[:count] = np.where(lengths > 0, screened[:count], CERTAINLY_CALM)
    heads = np.full((len(screened), len(safeguards.heads)), CERTAINLY_CALM)
    if len(rows := np.flatnonzero(examined)):
        found = examine([texts.strings[row] for row in rows], texts.owners[rows])
        log_odds[rows], heads[rows] = found[:, 0] - handicaps[rows], found[:, 1:]
    return Scored(texts.owners, texts.spans, screened, log_odds, heads, examined)


class _Texts:
    """Some comments and then their passages, in the order of `Scored`'s rows."""

    def __init__(self, comments: Sequence[str]) -> None:
        self.lengths = np.array(list(map(len, comments)))
        rows = [
            (owner, Span(0, min(length, MAX_COMMENT_CHARS), length <= LONGEST_WITHOUT_PASSAGES))
            for owner, length in enumerate(self.lengths.tolist())
        ]
        rows += [(owner, span) for owner, text in enumerate(comments) for span in passages(text)]
        self.owners = np.array([owner for owner, _ in rows])
        self.spans = [span for _, span in rows]
        self.strings = [comments[owner][span.start : span.end] for owner, span in rows]


def _to_examine(
    texts: _Texts, screened: np.ndarray, safeguards: Safeguards, normalized: Callable[[str], str]
) -> np.ndarray:
    count, lengths, strings = len(texts.lengths), texts.lengths, texts.strings
    low, high = safeguards.band.limits(np.array(list(map(len, strings))))
    alarms = safeguards.alarms
    hostile, names_group = np.zeros((2, len(strings)), bool)
    for row, span in enumerate(texts.spans if alarms.hostile else ()):
        if screened[row] >= high[row]:
            # N-grams are quick to take a group's name for an attack, so they never settle that.
            names_group[row] = row < count and alarms.names_a_group(normalized(strings[row]))
        elif span.is_brief:
            text = normalized(strings[row])
            hostile[row] = alarms.is_hostile(text)
            names_group[row] = safeguards.guards_groups and alarms.names_a_group(text)
    # The screen may flag a whole comment, but not a passage: it has learnt from none.
    is_open = ~((screened >= high) & ~names_group)[:count][texts.owners]
    reasons = [is_open & reason for reason in (screened > low, hostile, names_group)]

    examined = np.zeros(len(strings), bool)
    is_doubtful = np.any(reasons, axis=0)[:count]
    examined[:count] = is_doubtful & (lengths > 0) & (lengths <= LONGEST_EXAMINED)

    room = np.minimum(_FEWEST_PASSAGES + lengths // _CHARACTERS_PER_PASSAGE, _MOST_PASSAGES)
    if safeguards.band == EVERYTHING:  # Such a screen cannot be trusted to find the worst few.
        room[:] = _MOST_PASSAGES
    # Each reason has a queue of its own, or calm sentences with one would crowd out the others.
    for reason in reasons:
        queue = count + np.flatnonzero(reason[count:])
        queue = queue[np.argsort(-screened[queue], kind="stable")]
        examined[_apart(queue, texts.owners, texts.spans, room)] = True
    return examined


def _apart(queue: np.ndarray, owners: np.ndarray, spans: list[Span], room: np.ndarray) -> list[int]:
    """The first few of each comment's passages in the queue that do not overlap."""
    taken: dict[int, list[int]] = {}
    for row in queue.tolist():
        others = taken.setdefault(owners[row], [])
        has_room = len(others) < room[owners[row]]
        if has_room and not any(spans[row].overlaps(spans[at]) for at in others):
            others.append(row)
    return [row for of_comment in taken.values() for row in of_comment]
