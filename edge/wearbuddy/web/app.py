"""The routes behind the guard, with every mistake as `{"detail": "one message"}`."""

import json
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from wearbuddy.errors import Busy, NotFound, StoreError, Unavailable, first_problem
from wearbuddy.runtime.live.service import Service
from wearbuddy.web.asking import asking_routes
from wearbuddy.web.bank import bank_routes
from wearbuddy.web.control import control_routes
from wearbuddy.web.guard import Guard
from wearbuddy.web.memory import memory_routes
from wearbuddy.web.uploads import Uploads
from wearbuddy_models.errors import ModelError, WearbuddyError

_PAGE = Path(__file__).with_name("page")
_STATUS = ((NotFound, 404), (Busy, 429), (Unavailable, 503), (ModelError, 503), (StoreError, 507))


def _explain(_request: Request, error: Exception) -> Response:
    status = next((status for kind, status in _STATUS if isinstance(error, kind)), 422)
    reason = f"{first_problem(error)}." if isinstance(error, ValidationError | RequestValidationError) else str(error)
    return Response(json.dumps({"detail": reason}), status, media_type="application/json")


def make_app(service: Service, token: str) -> ASGIApp:
    # FastAPI's own documentation pages load their scripts from the internet.
    app, uploads = FastAPI(title="wearbuddy", version=version("wearbuddy"), docs_url=None, redoc_url=None), Uploads()
    for router in (
        asking_routes(service, uploads),
        memory_routes(service),
        control_routes(service, uploads),
        bank_routes(service, uploads),
    ):
        app.include_router(router)
    app.mount("/page", StaticFiles(directory=_PAGE))
    app.get("/", include_in_schema=False)(lambda: FileResponse(_PAGE / "index.html"))
    for kind in (WearbuddyError, ValidationError, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _explain)
    app.openapi().setdefault("components", {})["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    app.openapi()["security"] = [{"token": []}]
    return Guard(app, token, service.settings.listen, uploads=("/frames", "/bank", "/transcribe"))
