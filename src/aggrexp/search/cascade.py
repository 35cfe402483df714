"""Chooses the cascade's band and the general detector's floors, from out-of-fold scores."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.special import expit, logit
from scipy.stats import beta

from aggrexp.config import FinalSettings
from aggrexp.models.band import EVERYTHING, Band, narrowing
from aggrexp.models.safeguards import GROUP_ATTACK, PLAIN_INSULT, PLAIN_THREAT
from aggrexp.search.metrics import f1_score, rarer_class_size

_FEWEST_FOR_A_BAND = 100
"""With fewer rows of a class, n-grams have learnt too little to settle anything."""
_STEPS = np.linspace(0, 1, 41)
"""The shares of the comments on each side of the threshold that a band may take in."""
_LOST_WHEN_BURIED = 0.03
"""With none, long calm comments are flagged for a stray sentence, which costs up to 0.02 F1."""

_CUTS = {
    "toxic": (0.95, 0.99),
    "insult": (0.7, 0.9, 0.95),
    "threat": (0.4, 0.7),
    GROUP_ATTACK: (0.7, 0.8, 0.9, 0.95, 0.99),
    PLAIN_THREAT: (0.7, 0.8, 0.9),
    PLAIN_INSULT: (0.7, 0.8, 0.9),
}
"""Where each head's floor may start. The rare heads seldom reach 0.9, even in plain cases."""
_ANOTHER_TASK = 0.15
"""Where less of what a head finds is aggressive, the labels are about something else."""
_HARDLY_ANY = _ANOTHER_TASK / 2
"""The same, for what it finds beyond the comments that are flagged anyway."""
_WITNESSES = {
    GROUP_ATTACK: ("identity_hate", _ANOTHER_TASK),
    PLAIN_INSULT: ("insult", _ANOTHER_TASK),
    PLAIN_THREAT: ("threat", _HARDLY_ANY),  # A missed threat costs most.
}
"""For each taught head, the general detector's own that must agree for a find to be sure, and the
share of such finds that must be aggressive."""


def allows_a_band(labels: np.ndarray, settings: FinalSettings) -> bool:
    return settings.cascade_loss > 0 and rarer_class_size(labels) >= _FEWEST_FOR_A_BAND


def choose_band(
    screened: np.ndarray, examined: np.ndarray, cut: float, lengths: np.ndarray, loss: float
) -> Band:
    """The band that passes on the fewest characters, and is expected to lose at most `loss` F1.

    The loss is counted against the recipe's own probabilities. Counted against the labels, it
    would be mostly noise, and a narrow band would win by luck.
    """
    chances = expit(examined)

    def expected_f1(flagged: np.ndarray) -> float:
        return 2 * chances[flagged].sum() / (flagged.sum() + chances.sum())

    reach, is_below = np.abs(screened - cut) + narrowing(lengths), screened < cut
    belows = np.quantile(np.r_[reach[is_below], 0], _STEPS).tolist()
    aboves = np.quantile(np.r_[reach[~is_below], 0], _STEPS).tolist()
    least = expected_f1(examined >= cut) - loss
    characters = {}
    for below, above in product(belows, aboves):
        inside = reach < np.where(is_below, below, above)
        if expected_f1(np.where(inside, examined, screened) >= cut) >= least:
            characters[Band(thresholds=(cut, cut), below=below, above=above)] = lengths[
                inside
            ].sum()
    return min(characters, key=characters.__getitem__, default=EVERYTHING)


def choose_handicap(log_odds: np.ndarray, cut: float, labels: np.ndarray) -> float:
    """As much as nearly all the abuse that is caught alone can spare, were it a passage."""
    margins = log_odds[labels & (log_odds >= cut)] - cut
    return float(np.quantile(margins, _LOST_WHEN_BURIED)) if len(margins) else 0.0


def of_another_task(
    names: Sequence[str], heads: np.ndarray, flagged: np.ndarray, labels: np.ndarray
) -> set[str]:
    """The taught heads whose sure finds the labels call calm, as a threat model's do insults."""
    logits, foreign = dict(zip(names, heads.T, strict=True)), set()
    for head in logits.keys() & _WITNESSES.keys():
        witness, least_share = _WITNESSES[head]
        is_sure = (logits[head] >= logit(_CUTS[head][0])) & (logits.get(witness, np.inf) > 0)
        if _at_most(labels[is_sure & ~flagged]) < least_share:
            foreign.add(head)
    return foreign


def choose_floors(
    names: Sequence[str], heads: np.ndarray, flagged: np.ndarray, labels: np.ndarray
) -> dict[str, float]:
    """For each head, the lowest cut that the labels do not contradict, if there is one."""
    floors = {}
    # Flagging more comments raises F1 where more than half of F1 of them are aggressive.
    worth_flagging = f1_score(labels, flagged) / 2
    for name, logits in zip(names, heads.T, strict=True):
        cuts = logit(_CUTS.get(name, ())).tolist()
        if not cuts or _at_most(labels[logits >= cuts[0]]) < _ANOTHER_TASK:
            continue
        for cut in cuts:
            share = _at_most(labels[(logits >= cut) & ~flagged])
            if share >= worth_flagging:
                floors[name] = cut
            if share >= worth_flagging or share < _HARDLY_ANY:
                break
    return floors


def _at_most(labels: np.ndarray) -> float:
    """The share of aggressive rows that these could hide, with 90% confidence; 0.9 for none."""
    return float(beta.ppf(0.9, labels.sum() + 1, (~labels).sum() + 1))
