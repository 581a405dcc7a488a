"""Routes for the personal bank."""

import io
import zipfile
from typing import Any

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from wearbuddy.bank.entries import Footage
from wearbuddy.bank.lessons import bank_jpeg, bank_name
from wearbuddy.capture.photo import read_photo
from wearbuddy.memory.archive import write_bank
from wearbuddy.runtime.live.service import Service
from wearbuddy.web.bodies import ClipBody, Edit, Teach
from wearbuddy.web.uploads import MAX_UPLOAD_PIXELS, Uploads


def _footage(clip: ClipBody, name: str) -> Footage:
    photos = (read_photo(io.BytesIO(data), name, MAX_UPLOAD_PIXELS) for data in clip.pictures)
    return Footage(tuple(map(bank_jpeg, photos)), clip.seconds)


def bank_routes(service: Service, uploads: Uploads) -> APIRouter:
    router, store = APIRouter(prefix="/bank", tags=["bank"]), service.store

    @router.get("")
    def subjects() -> list[dict[str, Any]]:
        return [subject.public() for subject in store.bank.subjects()]

    @router.post("", status_code=202)
    async def teach(body: Teach) -> dict[str, Any]:
        """The subject's `pending` falls to 0 as its entries are built."""

        def read_and_teach() -> dict[str, Any]:
            clips = [_footage(clip, f"Clip {number}") for number, clip in enumerate(body.clips, 1)]
            return service.teach(body.name, body.kind, clips, body.seconds).public()

        with uploads.slot():
            return await run_in_threadpool(read_and_teach)

    @router.get("/export", response_class=Response)
    def export() -> Response:
        with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
            write_bank(store, archive)
        return Response(data.getvalue(), media_type="application/zip")

    @router.get("/subject")
    def show(name: str) -> dict[str, Any]:
        return store.bank.subject(bank_name(name)).public()

    @router.delete("/subject", status_code=204)
    def delete(name: str) -> None:
        """Erases it as `forget` would."""
        name = store.bank.subject(bank_name(name)).name
        with service.erasing():
            store.forget_subject(name)

    @router.patch("/entries/{entry}", status_code=204)
    def edit(entry: str, body: Edit) -> None:
        store.bank.edit(entry, body.descriptor)

    @router.post("/entries/{entry}/retract", status_code=204)
    def retract(entry: str) -> None:
        store.bank.retract(entry)

    return router
