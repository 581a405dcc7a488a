"""Routes that take a file's frames in as a recording of their own. The client decodes the file."""

import io
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool

from wearbuddy.live.service import Service
from wearbuddy.records.memories import LARGEST_ID, Imported
from wearbuddy.runtime.companion import Companion
from wearbuddy.sources.photo import read_photo, shrink
from wearbuddy.sources.sound import Sound, read_sound
from wearbuddy.web.bodies import DigestsBody, ImportBody
from wearbuddy.web.uploads import MAX_UPLOAD_PIXELS, Uploads, takes

Recording = Annotated[int, Query(ge=1, le=LARGEST_ID)]
StreamTime = Annotated[float, Query(ge=0, le=1e9)]


def import_routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/imports", tags=["imports"])
    companion: Companion = service.runtime
    uploads = Uploads()  # of its own, so that an import never keeps a live frame out

    @router.post("")
    def begin(body: ImportBody) -> Imported:
        """Opens an import, or finds the one with that digest. Frames up to its `until_t` are stored already."""
        service.require_started()
        return companion.begin_import(body.source, body.digest, body.seconds, body.started)

    @router.post("/known")
    def known(body: DigestsBody) -> list[str]:
        """Those of the digests whose import has begun."""
        return companion.known_imports(body.digests)

    @router.post("/frames", status_code=204, openapi_extra=takes("image/*"))
    async def add(request: Request, recording: Recording, t: StreamTime) -> None:
        """The body is the picture at stream time `t`."""

        def store(data: bytes) -> None:
            image = shrink(read_photo(io.BytesIO(data), "The frame", MAX_UPLOAD_PIXELS))
            companion.import_frame(recording, t, image)

        with uploads.slot():
            await run_in_threadpool(store, await request.body())

    @router.post("/sound", status_code=204, openapi_extra=takes("audio/*"))
    async def add_sound(request: Request, recording: Recording, t: StreamTime, last: bool = False) -> None:
        """The body is the next piece of the file's sound, which begins at stream time `t`."""

        def hear(data: bytes) -> None:
            companion.import_sound(recording, Sound(t, read_sound(data, "The sound")), is_last=last)

        with uploads.slot():
            await run_in_threadpool(hear, await request.body())

    @router.post("/finish")
    def finish(recording: Recording) -> Imported:
        return companion.finish_import(recording)

    return router
