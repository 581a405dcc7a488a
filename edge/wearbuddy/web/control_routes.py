"""Routes that feed the service, pause it, or say how it is."""

import asyncio
import io
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import PlainTextResponse

from wearbuddy.errors import InputError
from wearbuddy.live.health import status_of, trace_of
from wearbuddy.live.service import Service
from wearbuddy.records.status import Status
from wearbuddy.sources.photo import read_photo, shrink
from wearbuddy.telemetry.trace import Trace
from wearbuddy.web.bodies import GazeBody
from wearbuddy.web.metrics import prometheus
from wearbuddy.web.uploads import MAX_UPLOAD_PIXELS, Captured, Uploads, takes
from wearbuddy.web.whole_bodies import began

Keep = Annotated[bool, Query(description="store it however soon it comes, and reply only once it is stored")]
GazeFraction = Annotated[float | None, Query(ge=0, le=1, description="where the wearer looked in it")]


def control_routes(service: Service, uploads: Uploads) -> APIRouter:
    router = APIRouter(tags=["control"])

    @router.post("/frames", status_code=202, openapi_extra=takes("image/jpeg"))
    async def push(
        request: Request, keep: Keep = False, x: GazeFraction = None, y: GazeFraction = None, captured: Captured = None
    ) -> dict[str, bool]:
        """The body is one picture. `sampled` is false if it came too soon after the last, or during a pause."""
        taken = _taken(service, request, captured)
        gaze = None if x is None or y is None else (x, y)
        if (x is not None or y is not None) and not gaze:
            raise InputError("A frame's gaze needs both `x` and `y`.")

        def take(data: bytes) -> bool:
            service.require_started()
            service.require_pushed_source()
            image = shrink(read_photo(io.BytesIO(data), "The frame", MAX_UPLOAD_PIXELS))
            if not keep:
                return service.push(image, taken, gaze)
            service.keep(image, taken, gaze, is_timed=captured is not None)
            return True

        with uploads.slot():
            return {"sampled": await run_in_threadpool(take, await request.body())}

    @router.post("/gaze", status_code=204)
    def gaze(request: Request, body: GazeBody) -> None:
        """Where the wearer looks now, or looked when it was `captured`. It holds for a second."""
        service.intake.add_gaze((body.x, body.y), _taken(service, request, body.captured))

    @router.post("/pause")
    async def pause() -> Status:
        """It is saved before anything else, and works while the service is still starting."""
        await asyncio.to_thread(service.set_paused, True)  # not in the routes' threads, which may all be taken
        return await asyncio.to_thread(status_of, service)

    @router.post("/resume")
    def resume() -> Status:
        service.set_paused(False)
        return status_of(service)

    @router.get("/status")
    def status() -> Status:
        return status_of(service)

    @router.get("/trace")
    def trace() -> Trace:
        """The newest timings, for `wearbuddy profile`."""
        return trace_of(service)

    @router.get("/healthz")
    async def health(response: Response) -> dict[str, bool]:
        """Needs no token. 200 when it is ready and frames can be stored, else 503."""
        ready = service.healthy
        response.status_code = 200 if ready else 503
        return {"ready": ready}

    @router.get("/metrics", response_class=PlainTextResponse)
    def metrics() -> PlainTextResponse:
        text = prometheus(status_of(service), service.runtime.timer)
        return PlainTextResponse(text, media_type="text/plain; version=0.0.4")

    return router


def _taken(service: Service, request: Request, captured: float | None) -> float:
    """The uptime of the capture, which is no later than the request."""
    return began(request) if captured is None else min(began(request), service.uptime_of(captured))
