"""Every error has the shape of Google's, which Perspective's clients expect."""

import json
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

_STATUSES = {
    401: "UNAUTHENTICATED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    499: "CANCELLED",
    500: "INTERNAL",
}
_LONGEST_MESSAGE = 600
"""A message may quote a name from the request, which can be of any length."""


class RefusalDetail(BaseModel):
    code: int
    message: str
    status: str
    details: list[dict[str, Any]] = []


class Refusal(BaseModel):
    error: RefusalDetail


DOCUMENTED_REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "model": Refusal,
        "description": "400 for a faulty request, 401 without the key, 413 for too large a body, "
        "and 429 under overload.",
    }
}


class PerspectiveRefusal(HTTPException):
    """Perspective's clients tell these from other faults by `errorType` in the error's details."""

    def __init__(self, message: str, error_type: str, **fields: object) -> None:
        super().__init__(400, message)
        kind = "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"
        self.details = [{"@type": kind, "errorType": error_type, **fields}]


def overloaded() -> HTTPException:
    message = "The service has more work than it can take. Try again shortly."
    return HTTPException(429, message, {"Retry-After": "1"})


def as_response(refusal: HTTPException) -> Response:
    code = refusal.status_code
    error: dict[str, object] = {
        "code": code,
        "message": refusal.detail[:_LONGEST_MESSAGE],
        "status": _STATUSES.get(code, "INVALID_ARGUMENT"),
    }
    if isinstance(refusal, PerspectiveRefusal):
        error["details"] = refusal.details
    return Response(json.dumps({"error": error}), code, refusal.headers, "application/json")


async def on_refusal(request: Request, refusal: HTTPException) -> Response:
    return as_response(refusal)


async def on_invalid_request(request: Request, invalid: RequestValidationError) -> Response:
    """Names the first few faults. FastAPI's own answer would repeat the comments."""
    faults = [_described(fault) for fault in invalid.errors()[:3]]
    way_out = "/docs describes the request."
    if request.scope["path"] == "/v1/score":
        way_out = f'Send {{"comments": ["..."]}}. {way_out}'
    return as_response(HTTPException(400, " ".join([*faults, way_out])))


def _described(fault: dict[str, Any]) -> str:
    place = ".".join(map(str, fault["loc"][1:])) or "The body"
    if fault["type"] == "json_invalid":
        return f"The body is not JSON: {fault['ctx']['error']} at character {place}."
    return f"{place}: {fault['msg']}."
