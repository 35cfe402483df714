"""The screen's scores that it leaves to the encoders."""

import numpy as np

from aggrexp.blocks.base import Frozen

_WIDE = 1000.0
_USUAL_LENGTH, _COST_OF_ANY_TEXT = 100, 20  # both in characters
_NARROWING = 0.5
"""In log-odds, for each factor of e in cost. At 0, the same F1 takes half as much text again."""


class Band(Frozen):
    """It reaches `below` and `above` the thresholds, in log-odds, for a text of the usual length.

    By default it reaches nowhere.
    """

    thresholds: tuple[float, float] = (0.0, 0.0)
    """That for F1, and that for a promised precision or recall; the lower one first."""
    below: float = -_WIDE
    above: float = -_WIDE

    def limits(self, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For texts of these lengths, the log-odds between which the screen settles nothing."""
        less = narrowing(lengths)
        low = self.thresholds[0] - np.maximum(self.below - less, 0)
        return low, self.thresholds[1] + np.maximum(self.above - less, 0)


EVERYTHING = Band(below=_WIDE, above=_WIDE)
"""The band of a model without a cascade."""


def narrowing(lengths: np.ndarray) -> np.ndarray:
    """A long text costs more to examine, so it must be more doubtful to be worth that."""
    return _NARROWING * np.log((lengths + _COST_OF_ANY_TEXT) / (_USUAL_LENGTH + _COST_OF_ANY_TEXT))
