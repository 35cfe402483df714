"""What share of a class's comments scores within a range, with its 95% interval."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincinv

_TAIL = 0.025  # on each side of a 95% interval
_FEWEST_TO_SHOW_TIES = 30
"""Fewer rows beyond a cut cannot show how far the rows of one unit go together."""


class Estimate(NamedTuple):
    """A value and its 95% interval: three numbers, or three arrays."""

    value: Any
    low: Any
    high: Any

    @classmethod
    def exactly(cls, value: float) -> Estimate:
        return cls(value, value, value)

    def plain(self, times: float = 1) -> dict[str, float]:
        return {name: float(number * times) for name, number in self._asdict().items()}


class ClassScores:
    """The log-odds of the aggressive rows, or of the calm ones."""

    def __init__(self, log_odds: np.ndarray, units: np.ndarray) -> None:
        order = np.argsort(log_odds, kind="stable")
        self.log_odds = log_odds[order]
        self.design_effects = _design_effects(units[order])

    def between(self, start: Any, stop: Any) -> Estimate:
        """The share from `start` up to `stop`, with Clopper and Pearson's interval.

        Rows of one unit count for less than independent ones (Korn and Graubard, 1998).
        """
        first, last = (np.searchsorted(self.log_odds, cut) for cut in (start, stop))
        effect = np.maximum(self.design_effects[first], self.design_effects[last])
        inside, rows = (last - first) / effect, len(self.log_odds) / effect
        outside = rows - inside
        low = np.where(inside > 0, betaincinv(inside, outside + 1, _TAIL), 0)
        high = np.where(outside > 0, betaincinv(inside + 1, outside, 1 - _TAIL), 1)
        # Half a row is imagined beyond each end, as seeing none does not show that there are none.
        imagined = 0.5 * np.isinf(start) + 0.5 * np.isinf(stop)
        value = np.clip((last - first + imagined) / (len(self.log_odds) + 1), low, high)
        return Estimate(*(np.where(start < stop, number, 0) for number in (value, low, high)))


def mixed(aggressive: Estimate, calm: Estimate, base_rate: float) -> Estimate:
    """The share of all comments. The two classes' errors are independent, so add as squares."""
    value = base_rate * aggressive.value + (1 - base_rate) * calm.value

    def reach(aggressive_end: Any, calm_end: Any) -> Any:
        return np.hypot(
            base_rate * (aggressive_end - aggressive.value),
            (1 - base_rate) * (calm_end - calm.value),
        )

    return Estimate(
        value, value - reach(aggressive.low, calm.low), value + reach(aggressive.high, calm.high)
    )


def _design_effects(units: np.ndarray) -> np.ndarray:
    """For each k: how many times the units raise the variance of the share of the first k rows.

    With c of a unit's m rows among them and a share p, that is sum((c - p m)^2) / (n p (1 - p)).
    """
    count = len(units)
    if count < 2:
        return np.ones(count + 1)
    grouped = pd.Series(units).groupby(units)
    sizes, earlier = grouped.transform("size").to_numpy(), grouped.cumcount().to_numpy()
    margin = min(_FEWEST_TO_SHOW_TIES, count // 2)
    k = np.clip(np.arange(count + 1), margin, count - margin)
    sum_cc, sum_cm, p = np.cumsum(2 * earlier + 1)[k - 1], np.cumsum(sizes)[k - 1], k / count
    squares = sum_cc - 2 * p * sum_cm + p**2 * sizes.sum()
    return np.maximum(squares / (count * p * (1 - p)), 1)
