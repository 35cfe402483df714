"""What each threshold would do, with the policy's two marked."""

import io
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator
from scipy.special import expit, logit

from aggrexp.models.policy import Policy, percent
from aggrexp.report.figures import style
from aggrexp.search.forecast import CUTS, Forecast
from aggrexp.search.shares import Estimate

_MAKER = "aggrexp policy"
_TICKS = (0.0001, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 0.9999)


def draw_policy(forecast: Forecast, policy: Policy, comments: int, period: str) -> bytes:
    """A PNG. Counts are for that many `comments`, which `period` names, as in "a day"."""
    cuts = _cuts_to_show(forecast, policy)
    with style.house_style():
        figure, (precision, missed, flagged) = style.panels(3, top=0.95, gap=0.9)
        _curve(precision, cuts, forecast.precision(cuts), "Precision above the threshold")
        precision.axhline(policy.hide_precision, label="asked for", **style.DASHED)
        precision.set_ylim(0, 1.02)

        recall, aggressive = forecast.recall(cuts), comments * policy.base_rate
        below = Estimate(*(aggressive * (1 - r) for r in (recall.value, recall.high, recall.low)))
        _curve(missed, cuts, below, f"Aggressive comments below it, {period}")
        missed.axhline(aggressive * (1 - policy.review_recall), **style.DASHED)

        above = Estimate(*(comments * share for share in forecast.flagged(cuts)))
        _curve(flagged, cuts, above, f"All comments above it, {period}")
        missed.set_ylim(bottom=0)
        flagged.set(yscale="log", ylim=(above.value[-1] / 2, comments))
        flagged.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        flagged.minorticks_off()
        for axes in (missed, flagged):
            axes.yaxis.set_major_formatter("{x:,.10g}")
        for axes in figure.axes:
            _zones(axes, cuts, policy)

        style.legend_above(figure)
        note = f"By the threshold on the probability, at a base rate of {percent(policy.base_rate)}"
        figure.text(0.5, 0.875, note, ha="center", color=style.GREY)
        file = io.BytesIO()
        figure.savefig(file, format="png", metadata={"Software": _MAKER})
    return file.getvalue()


def is_policy_plot(file: Path) -> bool:
    with file.open("rb") as opened:
        return f"Software\0{_MAKER}".encode() in opened.read(200)  # It follows the PNG's header.


def _cuts_to_show(forecast: Forecast, policy: Policy) -> np.ndarray:
    """Up to the highest calm row, beyond which the precision is a guess."""
    ends = [np.quantile(forecast.aggressive.log_odds, 0.01), forecast.calm.log_odds[-1]]
    ends += [logit(cut) for cut in (policy.review_from, policy.hide_from) if cut]
    ends = np.clip(ends, CUTS[0], CUTS[-1]).tolist()
    return np.linspace(min(ends) - 0.5, max(ends) + 0.5, 400)


def _curve(axes: Axes, cuts: np.ndarray, found: Estimate, title: str) -> None:
    axes.plot(cuts, found.value, color=style.BLUE, label="expected")
    band = {"color": style.BLUE, "alpha": 0.25, "lw": 0, "label": "95% interval"}
    axes.fill_between(cuts, found.low, found.high, **band)  # type: ignore[arg-type]
    ticks = [tick for tick in _TICKS if expit(cuts[0]) < tick < expit(cuts[-1])]
    if len(ticks) < 2:  # A weak model's scores lie close together.
        ticks = expit(np.linspace(cuts[0], cuts[-1], 6)[1:-1]).round(2).tolist()
    axes.set_xticks(logit(ticks), [f"{tick:g}" for tick in ticks], rotation=45)
    axes.set(title=title, xlim=(cuts[0], cuts[-1]))


def _zones(axes: Axes, cuts: np.ndarray, policy: Policy) -> None:
    hide = cuts[-1] if policy.hide_from is None else logit(policy.hide_from)
    review = logit(policy.review_from)
    axes.axvspan(review, hide, color=style.ORANGE, alpha=0.15, lw=0, label="review", zorder=0)
    if policy.hide_from is not None:
        axes.axvspan(hide, cuts[-1], color=style.RED, alpha=0.25, lw=0, label="hide", zorder=0)
