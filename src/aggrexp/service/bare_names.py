"""Google's APIs read JSON whose names have no quotes, as Perspective's own example sends it."""

import json
import re
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute

# Strings and other words are matched too, so that the search steps over each of them once.
_TOKEN = re.compile(rb'(?P<name>\w++)\s*+:|"(?:[^"\\]++|\\.)*+"?|\w++')
_MOST_TOKENS = 1000
"""Far more than a real request has. It bounds the time that a faulty one can take."""


class BareNamesRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_with_bare_names(request: Request) -> Response:
            return await handle(_BareNamesRequest(request.scope, request.receive))

        return handle_with_bare_names


class _BareNamesRequest(Request):
    async def json(self) -> Any:
        try:
            return await super().json()
        except json.JSONDecodeError:
            return json.loads(_TOKEN.sub(_with_quotes, await self.body(), count=_MOST_TOKENS))


def _with_quotes(token: re.Match[bytes]) -> bytes:
    return b'"%s":' % token["name"] if token["name"] else token[0]
