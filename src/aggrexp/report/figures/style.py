"""The look that every figure shares."""

import io
from collections.abc import Sequence
from contextlib import AbstractContextManager
from math import ceil
from typing import Any

import matplotlib.style
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

# Okabe and Ito's colours, which the colour-blind can tell apart. Shapes say the same again.
BLUE, ORANGE, GREEN, RED, PINK, SKY = COLOURS = (
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9",
)  # fmt: skip
INK, GREY = "#222222", "#777777"
DARK_CELL = 0.6  # from this share of the colour scale on, a cell needs white text
MARKERS = "os^Dvx"
CROSS_VALIDATED = "F1, cross-validated"
STAR: dict[str, Any] = {"marker": "*", "ms": 13, "mfc": "white", "mec": INK, "ls": "", "zorder": 5}
DASHED: dict[str, Any] = {"color": INK, "ls": "--", "lw": 1}

_WIDTH, _DPI = 10.0, 120
_RC = {
    "font.size": 9,
    "text.parse_math": False,  # A name with $ signs stays a name.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "grid.color": "#ebebeb",
    "legend.frameon": False,
    "lines.linewidth": 1.2,
}


def house_style() -> AbstractContextManager[None]:
    return matplotlib.style.context(["default", _RC])


def panels(
    count: int,
    *,
    across: int = 3,
    height: float = 2.7,
    gap: float = 0.75,
    left: float = 0.75,
    right: float = 0.2,
    top: float = 0.7,
    between: float = 0.85,
) -> tuple[Figure, list[Axes]]:
    """A grid of `count` panels, placed here because a layout engine would draw everything twice.

    Sizes are in inches. `height` is that of a panel, `gap` lies between columns and `between`
    between rows, and `left`, `right` and `top` are the margins.
    """
    across = min(count, across)
    down, bottom = ceil(count / across), 0.55  # the margin holds the ticks and the axis's label
    width = (_WIDTH - left - right - gap * (across - 1)) / across
    tall = top + down * height + (down - 1) * between + bottom
    figure = Figure(figsize=(_WIDTH, tall), dpi=_DPI)
    for at in range(count):
        row, column = divmod(at, across)
        x = left + column * (width + gap)
        y = tall - top - height - row * (height + between)
        axes = figure.add_axes((x / _WIDTH, y / tall, width / _WIDTH, height / tall))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    return figure, list(figure.axes)


def legend_above(figure: Figure) -> None:
    """One legend for all the panels."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    handles, labels = list(entries.values()), list(entries)
    figure.legend(handles, labels, loc="upper center", ncols=len(labels), columnspacing=1.0)


def logarithmic(axis: Axis, values: pd.Series) -> None:
    """Plain numbers on a logarithmic axis, at steps that suit its span."""
    span = values.max() / values.min()
    axis.set_major_locator(LogLocator(subs=(1,) if span > 100 else (1, 2, 5), numticks=6))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter("{x:g}")


def score_range(scores: pd.Series, keep: Sequence[float] = ()) -> tuple[float, float]:
    """Limits that leave out the few worst scores, which would flatten all the others.

    Those are the scores well below the lowest tenth, by three quarters of the spread of the rest.
    The values in `keep` stay within the limits. Equal scores still get an axis of some height.
    """
    lower, upper, high = scores.quantile(0.1), scores.quantile(0.75), scores.max()
    cutoff = lower - 0.75 * max(upper - lower, 0.02)
    low = min([scores[scores >= cutoff].min(), *keep])
    margin = max(0.06 * (high - low), 0.005)
    return low - margin, high + margin


def as_png(figure: Figure) -> bytes:
    file = io.BytesIO()
    # Light compression is quicker than the default level, for a slightly larger file.
    FigureCanvasAgg(figure).print_png(file, pil_kwargs={"compress_level": 3})
    return file.getvalue()
