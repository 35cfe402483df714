"""What a request passes before it is parsed: the key, the size of its body, and the load."""

import time
import traceback
from hmac import compare_digest

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from aggrexp.progress import log
from aggrexp.service.metrics import ServiceMetrics
from aggrexp.service.refusals import as_response, overloaded

KEY_VARIABLE = "AGGREXP_API_KEY"
MAX_BODY_BYTES = 2_000_000
MAX_REQUESTS = 256
"""At once. With the limit on a body, this bounds the memory that requests can take."""
_OPEN_PATHS = ("/", "/health", "/docs", "/openapi.json", "/$discovery/rest")
_OPEN_FOLDERS = ("/page/", "/static-offline-docs/")


class Gate:
    def __init__(self, app: ASGIApp, key: str | None, metrics: ServiceMetrics) -> None:
        self._app, self._key, self._metrics = app, key, metrics
        self._posts_in_hand = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = time.perf_counter()

        async def send_and_count(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "other")
                self._metrics.answered(route, message["status"], time.perf_counter() - started)
            await send(message)

        try:
            await self._admit(Request(scope), _limited(receive), send_and_count)
        except HTTPException as refusal:
            await as_response(refusal)(scope, receive, send_and_count)
        except Exception as error:
            # An error's own message may quote a comment.
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.error("A request failed with %s, at:\n%s", type(error).__name__, frames)
            failure = HTTPException(500, "The request failed. The service's log says where.")
            await as_response(failure)(scope, receive, send_and_count)

    async def _admit(self, request: Request, receive: Receive, send: Send) -> None:
        scope, path = request.scope, request.scope["path"]
        request.state.is_authorized = self._is_authorized(request)
        is_open = path in _OPEN_PATHS or path.startswith(_OPEN_FOLDERS)
        if not is_open and not request.state.is_authorized:
            message = "The API key is missing or wrong. Send it as Authorization: Bearer KEY."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        _check_size(int(request.headers.get("content-length", 0)))
        if request.method != "POST":
            return await self._app(scope, receive, send)
        if self._posts_in_hand >= MAX_REQUESTS:
            raise overloaded()
        # Perspective read any body as JSON, so its clients often declare another type, or none.
        others = [header for header in scope["headers"] if header[0] != b"content-type"]
        scope["headers"] = [*others, (b"content-type", b"application/json")]
        self._posts_in_hand += 1
        try:
            await self._app(scope, receive, send)
        finally:
            self._posts_in_hand -= 1

    def _is_authorized(self, request: Request) -> bool:
        if self._key is None:
            return True
        offered = (
            request.headers.get("authorization", "").partition(" ")[2],
            request.headers.get("x-goog-api-key", ""),
            request.query_params.get("key", ""),
        )
        return any(compare_digest(each.encode(), self._key.encode()) for each in offered)


def _limited(receive: Receive) -> Receive:
    """For a body with no length declared. FastAPI's own limit would answer in plain text."""
    size = 0

    async def receive_and_count() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        _check_size(size)
        return message

    return receive_and_count


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(
            413,
            f"A request takes at most {MAX_BODY_BYTES:,} bytes. "
            "Send smaller ones, or use `aggrexp predict --file`.",
        )
