"""Puts the routes together, with the page, the health check and the metrics."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.exceptions import HTTPException

from aggrexp import __version__
from aggrexp.service import discovery, perspective, score_api
from aggrexp.service.gate import Gate
from aggrexp.service.metrics import ServiceMetrics
from aggrexp.service.refusals import on_invalid_request, on_refusal
from aggrexp.service.roster import Roster
from aggrexp.service.scheduling import Scheduler
from aggrexp.text.language import clear_language

_PAGE = Path(__file__).with_name("page")
_ONLY_OUR_FILES = {"Content-Security-Policy": "default-src 'self'; img-src data:"}


def create_app(roster: Roster, key: str | None) -> FastAPI:
    app = FastAPIOffline(
        title="aggrexp",
        summary="Scores comments for aggression.",
        version=__version__,
        redoc_url=None,
        # A trace or a log record could hold a key or a comment.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={HTTPException: on_refusal, RequestValidationError: on_invalid_request},
    )
    metrics = ServiceMetrics(roster)
    app.state.roster, app.state.metrics, app.state.scheduler = roster, metrics, Scheduler()
    app.add_middleware(Gate, key=key, metrics=metrics)
    for router in (score_api.router, perspective.router, discovery.router):
        app.include_router(router)
    app.mount("/page", StaticFiles(directory=_PAGE))
    clear_language("Damit wird die Spracherkennung geladen.")  # so that no request waits for it

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_PAGE / "index.html", headers=_ONLY_OUR_FILES)

    @app.head("/health", include_in_schema=False)  # Many uptime monitors ask that way.
    @app.get("/health")
    async def health(request: Request) -> dict[str, Any]:
        """It needs no key. For a caller who may score, it also names the models."""
        if not request.state.is_authorized:
            return {"status": "ok"}
        models = {attribute: model.facts for attribute, model in roster.models.items()}
        return {"status": "ok", "models": models}

    @app.get("/metrics", response_class=Response)
    async def prometheus_metrics() -> Response:
        """Requests, scores and models, in Prometheus's text format."""
        return Response(metrics.as_text(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    _offer_key_in_docs(app.openapi())
    return app


def _offer_key_in_docs(description: dict[str, Any]) -> None:
    """The gate checks keys, so FastAPI does not know of them."""
    description["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    description["security"] = [{"key": []}, {}]
