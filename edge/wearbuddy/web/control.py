"""Routes that feed the service, pause it, or say how it is."""

import io

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import PlainTextResponse

from wearbuddy.capture.photo import read_photo, shrink
from wearbuddy.clock import uptime
from wearbuddy.runtime.live.service import Service
from wearbuddy.runtime.live.status import Status, status_of, trace_of
from wearbuddy.telemetry.trace import Trace
from wearbuddy.web.bodies import Gaze
from wearbuddy.web.metrics import prometheus
from wearbuddy.web.uploads import MAX_UPLOAD_PIXELS, Uploads, takes


def control_routes(service: Service, uploads: Uploads) -> APIRouter:
    router = APIRouter(tags=["control"])

    @router.post("/frames", status_code=202, openapi_extra=takes("image/jpeg"))
    async def push(request: Request) -> dict[str, bool]:
        """The body is one picture. `sampled` is false if it came too soon after the last, or during a pause."""
        captured = uptime()
        with uploads.slot():
            data = io.BytesIO(await request.body())
            image = await run_in_threadpool(lambda: shrink(read_photo(data, "The frame", MAX_UPLOAD_PIXELS)))
            return {"sampled": await run_in_threadpool(service.push, image, captured)}

    @router.post("/gaze", status_code=204)
    def gaze(body: Gaze) -> None:
        """Where the wearer looks now. It holds for a second."""
        service.intake.add_gaze((body.x, body.y))

    @router.post("/pause")
    def pause() -> Status:
        service.set_paused(True)
        return status_of(service)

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
        """Needs no token. 200 when ready, else 503."""
        response.status_code = 200 if service.ready else 503
        return {"ready": service.ready}

    @router.get("/metrics", response_class=PlainTextResponse)
    def metrics() -> PlainTextResponse:
        return PlainTextResponse(prometheus(status_of(service), service.timer), media_type="text/plain; version=0.0.4")

    return router
