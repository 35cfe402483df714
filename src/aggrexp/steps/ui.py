"""`ui`: MLflow's pages for the store, opened at the latest comparison."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from aggrexp.progress import log
from aggrexp.tracking.candidates import latest_selection
from aggrexp.tracking.store import Store
from aggrexp.tracking.ui import choose_port, running_server
from aggrexp.tracking.views import PORT, comparison_link, ui_address


@dataclass(frozen=True)
class Pages:
    link: str
    run_id: str | None
    """The `select` that the link opens, if one has finished."""
    wait: Callable[[], None] | None
    """Blocks while our server runs. A store that is itself a server needs none."""


@contextmanager
def open_ui(port: int | None = None) -> Iterator[Pages]:
    store = Store.open(create=False)
    if store.is_server:
        yield _pages(store, PORT, None)
        return
    chosen = choose_port(port)
    taken = f", as {PORT} is taken" if port is None and chosen != PORT else ""
    log.info("Starting MLflow on port %d%s.", chosen, taken)
    with running_server(store, chosen) as wait:
        yield _pages(store, chosen, wait)


def _pages(store: Store, port: int, wait: Callable[[], None] | None) -> Pages:
    if latest := latest_selection(store):
        return Pages(comparison_link(store, latest.info.run_id, port), latest.info.run_id, wait)
    return Pages(ui_address(store, port), None, wait)
