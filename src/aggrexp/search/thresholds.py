"""Finds a policy's two thresholds.

A threshold where a noisy curve first touches its target owes that to luck, and misses it on other
comments. So the low end of the curve's interval has to reach the target.
"""

from dataclasses import dataclass
from math import floor

import numpy as np
from scipy.special import expit

from aggrexp.errors import AggrexpError
from aggrexp.models.detector import Detector, OutOfFold
from aggrexp.models.policy import ACTIONS, REVIEW, Policy, percent
from aggrexp.search.forecast import CUTS, Forecast
from aggrexp.search.shares import Estimate


@dataclass(frozen=True)
class FoundPolicy:
    policy: Policy
    supported: dict[str, float]
    """The highest `hide_precision` and `review_recall` that could be asked for."""
    shortfalls: list[str]
    """A sentence for each target that is higher than that, and for a queue of most comments."""


def stored_scores(detector: Detector) -> OutOfFold:
    if detector.out_of_fold is None:
        raise AggrexpError(
            "This model keeps no scores of labelled comments, from which a policy is found: "
            "`pretrained` has none, and nor has a model from an earlier release. "
            "Run `aggrexp train CORPUS`, and set the policy on that version."
        )
    return detector.out_of_fold


def find_policy(
    detector: Detector, hide_precision: float, review_recall: float, base_rate: float
) -> FoundPolicy:
    forecast = Forecast(stored_scores(detector), Estimate.exactly(base_rate))
    precision, recall = forecast.precision(CUTS).low, forecast.recall(CUTS).low
    # Where most comments are aggressive, hiding all of them would meet the target.
    precision[expit(CUTS) < min(detector.decision.threshold, 0.5)] = 0

    hide = _hiding_cut(precision, hide_precision)
    review = CUTS[recall >= min(review_recall, recall.max())][-1]
    policy = Policy(
        hide_precision=hide_precision,
        review_recall=review_recall,
        base_rate=base_rate,
        hide_from=None if hide is None else expit(hide),
        review_from=expit(review if hide is None else min(review, hide)),
    )
    expected = forecast.shares(policy)
    policy = policy.changed(shares={action: float(expected[action].value) for action in ACTIONS})

    supported = {
        "hide_precision": _floored(precision.max()),
        "review_recall": _floored(recall.max()),
    }
    shortfalls = []
    if hide is None:
        shortfalls.append(
            f"At a base rate of {percent(base_rate)}, the data support a --hide-precision of at "
            f"most {supported['hide_precision']:g}, not {hide_precision:g}, so nothing is hidden. "
            "Lower the target, or train on more labelled comments, above all calm ones."
        )
    if review_recall > recall.max():
        shortfalls.append(
            f"The data support a --review-recall of at most {supported['review_recall']:g}, not "
            f"{review_recall:g}, and the queue is set for that. More takes more labelled "
            "aggressive comments."
        )
    if policy.shares[REVIEW] > max(0.5, 2 * base_rate):
        shortfalls.append(
            f"This policy queues about {policy.shares[REVIEW]:.0%} of all comments for review. "
            "For a shorter queue, lower --review-recall, or train on more labelled comments."
        )
    return FoundPolicy(policy, supported, shortfalls)


def _hiding_cut(precision: np.ndarray, target: float) -> float | None:
    """Down from the surest cut for as long as the target is met. A later recovery is luck."""
    at = int(precision.argmax())
    if precision[at] < target:
        return None
    while at > 0 and precision[at - 1] >= target:
        at -= 1
    return float(CUTS[at])


def _floored(rate: float) -> float:
    """Rounded down, so that asking for the printed figure succeeds."""
    return floor(1000 * rate) / 1000
