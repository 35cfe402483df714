"""Progress and warnings, on standard error."""

import logging
import sys

from tqdm import tqdm

log = logging.getLogger("aggrexp")


_QUIET_SECONDS = 2


class _Lines:
    """Where standard error is a file or a pipe, each state of a bar gets its own line."""

    _last = ""

    def write(self, text: str) -> None:
        if text.strip() not in ("", self._last):
            self._last = text.strip()
            log.info(self._last)

    def flush(self) -> None:
        pass


def progress_bar(label: str, total: int) -> tqdm:
    """A bar with the time remaining. It is silent unless the `aggrexp` logger shows INFO."""
    on_screen = sys.stderr.isatty()
    return tqdm(
        desc=label,
        total=total,
        file=sys.stderr if on_screen else _Lines(),
        disable=not total or not log.isEnabledFor(logging.INFO),
        delay=_QUIET_SECONDS,
        mininterval=0.2 if on_screen else 10,
        miniters=1,
        smoothing=0.05,
        bar_format="{desc}: {n_fmt}/{total_fmt} |{bar:20}| {elapsed} gone, {remaining} left",
    )
