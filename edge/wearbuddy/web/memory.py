"""Routes that read the memory, or forget."""

import io
from collections import deque
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Response
from PIL import Image

from wearbuddy.bridge.sent_log import read_sent
from wearbuddy.capture.frame import to_jpeg
from wearbuddy.memory import browsing
from wearbuddy.records import Forgotten, Found, PastAnswer, Stretch, clean_text
from wearbuddy.runtime.live.service import Service
from wearbuddy.web.bodies import Forget

Start = Annotated[str | None, Query(alias="from")]
End = Annotated[str | None, Query(alias="to")]
Width = Annotated[int | None, Query(ge=16, le=4096)]


def jpeg_response(data: bytes, width: int | None) -> Response:
    if width:
        image = Image.open(io.BytesIO(data))
        image.thumbnail((width, 4 * width))
        data = to_jpeg(image, quality=80)
    return Response(data, media_type="image/jpeg")


def memory_routes(service: Service) -> APIRouter:
    router, store = APIRouter(tags=["memory"]), service.store

    @router.get("/history")
    def history(limit: Annotated[int, Query(ge=1, le=1000)] = 100) -> list[PastAnswer]:
        """The newest answers, oldest first."""
        return [exchange.record() for exchange in store.history(limit)]

    @router.get("/search")
    def search(
        q: str, limit: Annotated[int, Query(ge=1, le=browsing.MAX_RESULTS)] = 10, start: Start = None, end: End = None
    ) -> list[Found]:
        return service.search(clean_text(q, "search"), browsing.span_of(store, start, end), limit)

    @router.get("/timeline")
    def timeline(start: Start = None, end: End = None) -> list[Stretch]:
        return browsing.timeline(store, browsing.span_of(store, start, end), service.tiers)

    @router.get("/frames/{frame}", response_class=Response)
    def frame(frame: Annotated[int, Path(gt=-(1 << 63), lt=1 << 63)], width: Width = None) -> Response:
        """A frame that evidence, a search, the timeline or the bank names, as a JPEG."""
        return jpeg_response(store.jpeg(frame), width)

    @router.get("/sent")
    def sent(limit: Annotated[int, Query(ge=1, le=1000)] = 100) -> list[dict[str, Any]]:
        """What has left for a host, oldest first."""
        return list(deque(read_sent(service.settings.home), limit))

    @router.post("/forget")
    def forget(body: Forget) -> Forgotten:
        return service.forget(browsing.span_of(store, body.start, body.end))

    return router
