"""What stands between a fitted recipe and its verdict: passages, the cascade and the floors.

A cheap *screen* scores each comment and each of its passages. Those that it finds doubtful, or
that raise an alarm, go on to a *second screen* with a small encoder. What that cannot settle either
is *examined* by the recipe and the general detector. A comment then gets its worst score, or the
*floor* that the general detector sets, if that is higher.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field

from aggrexp.blocks.base import Frozen
from aggrexp.models.band import EVERYTHING, Band
from aggrexp.models.recipe import Decision
from aggrexp.models.triage import Texts, Triage
from aggrexp.text.alarms import Alarms
from aggrexp.text.passages import Span

GROUP_ATTACK = "group_attack"
"""A head of our own. toxic-bert's `identity_hate` rates “She is gay” above most attacks."""
PLAIN_THREAT = "plain_threat"
"""Another. toxic-bert's `threat` knows little but “kill” and “die”."""
PLAIN_INSULT = "plain_insult"
"""And another. toxic-bert's `insult` needs a strong word."""
CERTAINLY_CALM = -40.0
"""Below any threshold."""
_LARGEST_HANDICAP, _HANDICAP_IS_1_AT = 1.5, 500
"""A passage's log-odds are lowered, as the worst of several is high by chance.

The longer its comment, the less that comment's own score can be trusted, and the smaller the
handicap: it is 1 at 500 characters, and 0.125 at 1,000.
"""
_HANDICAP_OUT_OF_CONTEXT = 1.0
"""Without it, a site's banter overrules floors that its whole comments leave standing."""
_SLOPE_ABOVE, _SLOPE_BELOW = 0.15, 1.0
"""Below its cut a floor falls as its head does; steeper, it would magnify the processors' rounding.
Past the cut it rises only gently, so that the comments which the labels speak against rank higher.
"""

Stage = Callable[[list[str], np.ndarray], np.ndarray]
"""Scores some texts. It is also told which comment each one comes from."""


class Stages(NamedTuple):
    screen: Stage
    """Gives log-odds."""
    examine: Stage
    """Gives a column of log-odds, and then one for each head."""
    second_screen: Stage | None = None
    """Gives the small encoder's score."""


class SecondScreen(Frozen):
    decision: Decision
    """Stacks the first screen's log-odds and the small encoder's score."""
    band: Band


class Safeguards(Frozen):
    band: Band = EVERYTHING
    second: SecondScreen | None = None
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
    flags_from: float = CERTAINLY_CALM
    """The model's threshold in log-odds. It is set after the bands, and may lie above them."""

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
    """The log-odds of the last screen that saw the text."""
    log_odds: np.ndarray
    """The recipe's where it was asked, or else the screen's for a comment, none for a passage."""
    heads: np.ndarray
    """The general detector's logits; CERTAINLY_CALM where it has not looked."""
    examined: np.ndarray

    @classmethod
    def joined(cls, batches: Sequence[Self]) -> Self:
        """As if all their comments had been scored at once."""
        counts = [batch.owners.max() + 1 for batch in batches]
        firsts = np.cumsum([0, *counts[:-1]])
        owners = [batch.owners + first for batch, first in zip(batches, firsts, strict=True)]
        is_passage = [np.arange(len(rows)) >= n for rows, n in zip(owners, counts, strict=True)]
        order = np.argsort(np.concatenate(is_passage), kind="stable")
        spans = [span for batch in batches for span in batch.spans]
        arrays = {
            name: np.concatenate([getattr(batch, name) for batch in batches])[order]
            for name in ("screened", "log_odds", "heads", "examined")
        }
        return cls(np.concatenate(owners)[order], [spans[row] for row in order], **arrays)

    def heads_for_floors(self) -> np.ndarray:
        """Lower for a sentence of a short comment, as the others may show that it is a joke."""
        count = self.owners.max() + 1
        is_short = np.array([span.is_brief for span in self.spans[:count]])
        is_its_sentence = is_short[self.owners] & (np.arange(len(self.owners)) >= count)
        return self.heads - _HANDICAP_OUT_OF_CONTEXT * is_its_sentence[:, None]

    def floored(self, safeguards: Safeguards) -> np.ndarray:
        log_odds, heads = self.log_odds, self.heads_for_floors()
        for head, cut in safeguards.floors.items():
            past = heads[:, safeguards.heads.index(head)] - cut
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
    stages: Stages,
) -> Scored:
    alarms, normalized = safeguards.alarms, cache(normalized)

    def is_hostile(text: str) -> bool:
        return bool(alarms.hostile) and alarms.is_hostile(normalized(text))

    texts = Texts(comments, is_hostile)
    count, lengths = len(comments), texts.lengths
    handicaps = (_HANDICAP_IS_1_AT / lengths[texts.owners[count:]]) ** 3
    handicaps = np.maximum(np.minimum(handicaps, _LARGEST_HANDICAP), safeguards.handicap)
    handicaps = np.r_[np.zeros(count), handicaps]

    triage = Triage(texts, safeguards, normalized)
    first = stages.screen(texts.strings, texts.owners)
    screened = first - handicaps
    examined = triage.after_first_screen(screened, safeguards.band)
    if safeguards.second and stages.second_screen and len(rows := np.flatnonzero(examined)):
        both = np.column_stack([first[rows], stages.second_screen(*texts.at(rows))])
        screened[rows] = safeguards.second.decision.log_odds(both) - handicaps[rows]
        examined = triage.after_second_screen(screened, safeguards.second.band, seen=examined)

    log_odds = np.full(len(screened), CERTAINLY_CALM)
    not_empty = np.flatnonzero(lengths)
    log_odds[not_empty] = screened[not_empty]
    heads = np.full((len(screened), len(safeguards.heads)), CERTAINLY_CALM)
    if len(rows := np.flatnonzero(examined)):
        found = stages.examine(*texts.at(rows))
        log_odds[rows], heads[rows] = found[:, 0] - handicaps[rows], found[:, 1:]
    # Cut from its sentence, a denial or a quotation can look like plain abuse.
    heads[texts.is_fragment] = CERTAINLY_CALM
    return Scored(texts.owners, texts.spans, screened, log_odds, heads, examined)
