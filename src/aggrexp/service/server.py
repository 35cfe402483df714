"""`serve`: opens the port, loads the models and runs the application."""

import ipaddress
import os
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import uvicorn
from threadpoolctl import threadpool_limits

from aggrexp.errors import AggrexpError
from aggrexp.progress import log
from aggrexp.service.app import create_app
from aggrexp.service.gate import KEY_VARIABLE
from aggrexp.service.roster import Roster

_SWITCH_SECONDS = 0.0005
"""How long a busy thread keeps the GIL. A light request needs it dozens of times, and at Python's
5 ms would wait that long each time behind a heavy one."""
_KEEP_ALIVE_SECONDS = 75
"""Longer than proxies keep an idle connection, so that none reuses one that is being closed."""
_STOPPING_SECONDS = 8
"""For the requests in hand. Docker kills a container after ten."""


def serve(
    model: str | Path | Sequence[str | Path] | None = None,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
) -> None:
    """Score comments over HTTP, until Ctrl-C or SIGTERM.

    Args:
        model: An MLflow address, a model's folder or `"pretrained"`; or a list of them, in which
            `"INSULT=URI"` gives a model to one of Perspective's attributes. By default the champion
            that was promoted last, or else the pretrained detector. An alias is followed.
        host: The address to listen on. Any but loopback needs a key in `AGGREXP_API_KEY`.
        port: The port to listen on; 0 takes a free one.

    Example:
        >>> aggrexp.serve("models:/aggrexp-comments@champion", port=8080)  # doctest: +SKIP
    """
    choices = [model] if isinstance(model, str | Path) else model or []
    key = os.environ.get(KEY_VARIABLE, "").strip() or None
    with _listen(host, port, has_key=bool(key)) as listener:
        roster = Roster.load([str(choice) for choice in choices])
        config = uvicorn.Config(
            create_app(roster, key),
            http="h11",  # It limits the size of headers.
            ws="none",
            access_log=False,  # Perspective's clients put the key in the address.
            log_level="warning",
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_STOPPING_SECONDS,
        )
        sys.setswitchinterval(_SWITCH_SECONDS)
        shown_host = f"[{host}]" if ":" in host else host
        log.info(
            "Listening on http://%s:%d. Ctrl-C stops it.", shown_host, listener.getsockname()[1]
        )
        # After each product, further BLAS threads would spin for longer than a request takes.
        with threadpool_limits(1, "blas"), roster.following(), suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int, has_key: bool) -> socket.socket:
    if not 0 <= port <= 65535:
        raise AggrexpError(f"There is no port {port}. Give --port a number up to 65535.")
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        # Where a name has both kinds of address, most clients try IPv4's.
        family, _, _, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
        if not has_key and not ipaddress.ip_address(address[0]).is_loopback:
            raise AggrexpError(
                f"Other machines can reach {host}, so the service needs an API key there. "
                f"Put a long random one in the environment variable {KEY_VARIABLE}."
            )
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise AggrexpError(
            f"Cannot listen on {host!r}, port {port} ({error}). Give another --host or --port."
        ) from error
    # Connections inherit this. Without it each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
