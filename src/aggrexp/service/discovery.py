"""The document from which Google's clients learn Perspective's one method, and its address."""

from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel

from aggrexp.service.perspective import ANALYZE_PATH
from aggrexp.service.perspective_messages import AnalyzeCommentRequest, AnalyzeCommentResponse

_QUERY_PARAMETERS = (
    "key", "$.xgafv", "access_token", "alt", "callback", "fields", "oauth_token", "prettyPrint",
    "quotaUser", "uploadType", "upload_protocol",
)  # fmt: skip
"""Google's clients refuse to send one that the document lacks. Only `key` has an effect."""

router = APIRouter()


@router.get("/$discovery/rest")
async def discovery_document(request: Request) -> dict[str, Any]:
    """For Google's clients. Its `rootUrl` is the address at which it was fetched."""
    asked, answered = AnalyzeCommentRequest, AnalyzeCommentResponse
    analyze = {
        "id": "commentanalyzer.comments.analyze",
        "description": "Scores one comment.",
        "httpMethod": "POST",
        "path": ANALYZE_PATH,
        "flatPath": ANALYZE_PATH,
        "parameters": {},
        "parameterOrder": [],
        "request": {"$ref": asked.__name__},
        "response": {"$ref": answered.__name__},
    }
    return {
        "kind": "discovery#restDescription",
        "discoveryVersion": "v1",
        "id": "commentanalyzer:v1alpha1",
        "name": "commentanalyzer",
        "version": "v1alpha1",
        "title": "aggrexp, in the protocol of the Perspective API",
        "protocol": "rest",
        "rootUrl": str(request.base_url),
        "baseUrl": str(request.base_url),
        "servicePath": "",
        "basePath": "",
        "parameters": {name: {"type": "string", "location": "query"} for name in _QUERY_PARAMETERS},
        "schemas": {message.__name__: _schema(message) for message in (asked, answered)},
        "resources": {"comments": {"methods": {"analyze": analyze}}},
    }


def _schema(message: type[BaseModel]) -> dict[str, Any]:
    """Only the fields' names. /openapi.json has their types."""
    properties = {field.alias: {"type": "any"} for field in message.model_fields.values()}
    return {"id": message.__name__, "type": "object", "properties": properties}
