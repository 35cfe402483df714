"""Progress and warnings, on standard error."""

import logging
import sys

from tqdm import tqdm

log = logging.getLogger("aggrexp")


def progress_bar(label: str, total: int) -> tqdm:
    """A bar with the time remaining. It is silent unless the `aggrexp` logger shows INFO."""
    on_screen = sys.stderr.isatty()
    return tqdm(
        desc=label,
        total=total,
        disable=not total or not log.isEnabledFor(logging.INFO),
        mininterval=0.2 if on_screen else 10,
        maxinterval=60,
        smoothing=0.05,
        bar_format="{desc}: {n_fmt}/{total_fmt} |{bar:20}| {elapsed} gone, {remaining} left",
    )
