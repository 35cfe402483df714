"""Unlabelled comments as they arrive: their scores, and the base rate that those suggest."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from aggrexp.chunks import map_chunks
from aggrexp.corpus.columns import Flag
from aggrexp.corpus.corpus import comment_keys
from aggrexp.corpus.stream import stream_comments
from aggrexp.errors import AggrexpError
from aggrexp.models.detector import Detector, OutOfFold
from aggrexp.models.other_languages import LanguageCount
from aggrexp.models.policy import ACTIONS, Policy
from aggrexp.progress import log
from aggrexp.search.forecast import drifted
from aggrexp.search.metrics import Z_95
from aggrexp.search.shares import Estimate

_FEWEST_COMMENTS = 30  # The interval takes their mean score to be normally distributed.
_ROUNDS = 3  # The estimate hardly moves after the second.
_GUESSES = (0.01, 0.99)  # Beyond these, a handful of rows would carry all the weight.


@dataclass(frozen=True, eq=False)
class Traffic:
    log_odds: np.ndarray
    base_rate: Estimate

    def shares(self, policy: Policy) -> dict[str, float]:
        actions = policy.actions(expit(self.log_odds))
        return {action: float(np.mean(actions == action)) for action in ACTIONS}

    def facts(self, chosen: Policy, present: Policy | None) -> dict[str, Any]:
        """`present` is the policy that the model already has."""
        return {
            "comments": len(self.log_odds),
            "base_rate": self.base_rate.plain(),
            "shares": self.shares(chosen),
            "present_policy": present and {"now": self.shares(present), "when_set": present.shares},
        }


def read_traffic(detector: Detector, file: str | Path, text: Flag, encoding: str | None) -> Traffic:
    """Score a file of any length. Empty rows are no comments, and are left out."""
    assert detector.out_of_fold
    rows, languages = detector.out_of_fold, LanguageCount()
    out_of_fold = pd.Series(rows.log_odds).groupby(rows.keys).mean()
    columns = None if detector.reader else detector.recipe.features
    served, as_unseen = [], []
    chunks = stream_comments(file, text=text, columns=columns, encoding=encoding)
    if detector.reader:
        chunks = ((table, list(filter(str.strip, texts))) for table, texts in chunks)
    for (_, comments), log_odds in map_chunks(Detector.log_odds, detector, chunks):
        served.append(log_odds)
        if isinstance(comments, pd.DataFrame):
            as_unseen.append(log_odds)
        elif comments:
            languages.add(comments)
            # A model is too sure of the comments that it was trained on.
            known = out_of_fold.reindex(comment_keys(comments)).to_numpy()
            as_unseen.append(np.where(np.isnan(known), log_odds, known))
    if (count := sum(map(len, served))) < _FEWEST_COMMENTS:
        raise AggrexpError(
            f"{file} has {count} comments, and --traffic needs at least {_FEWEST_COMMENTS}. "
            "Give it some thousands as they arrived, or give --base-rate alone."
        )
    if warning := languages.warning(detector):
        log.warning("%s", warning)
    return Traffic(np.concatenate(served), estimate_base_rate(rows, np.concatenate(as_unseen)))


def estimate_base_rate(rows: OutOfFold, log_odds: np.ndarray) -> Estimate:
    """Where the traffic's mean probability lies between that of calm and of aggressive rows.

    Counting flagged comments would count the false positives too. This is the ratio estimator of
    Vaz, Izbicki and Stern (2019). It needs no calibration, but is most exact when the probabilities
    are those for the traffic's own mix, so they are shifted to the estimate of the round before.
    """
    shift = 0.0
    for _ in range(_ROUNDS):
        guess = np.clip(_ratio(rows, log_odds, shift)[0], *_GUESSES)
        shift = logit(guess) - logit(rows.labels.mean())
    value, error = _ratio(rows, log_odds, shift)
    down, up = (_ratio(rows, drifted(log_odds, direction), shift)[0] for direction in (-1, 1))
    low, high = value - np.hypot(value - down, error), value + np.hypot(up - value, error)
    return Estimate(*np.clip([value, low, high], 0, 1))


def _ratio(rows: OutOfFold, log_odds: np.ndarray, shift: float) -> tuple[float, float]:
    """The estimate, and half the width of its 95% interval by the delta method."""
    known, traffic = expit(rows.log_odds + shift), expit(log_odds + shift)
    aggressive, calm = known[rows.labels], known[~rows.labels]
    gap = aggressive.mean() - calm.mean()
    if gap <= 0:  # The scores say nothing of the labels.
        return 0.0, 1.0
    rate = (traffic.mean() - calm.mean()) / gap
    influence = np.where(
        rows.labels,
        rate * (known - aggressive.mean()) / len(aggressive),
        (1 - rate) * (known - calm.mean()) / len(calm),
    )
    of_units = np.bincount(np.unique(rows.units, return_inverse=True)[1], influence)
    variance = (of_units**2).sum() + traffic.var() / len(traffic)
    return rate, Z_95 * variance**0.5 / gap
