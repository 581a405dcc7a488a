"""A backup as a download."""

import logging
import time
from contextlib import closing
from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from wearbuddy.store.backup import Overtaken, backup_stream

log = logging.getLogger(__name__)


def backup_route(home: Path) -> APIRouter:
    router = APIRouter(tags=["memory"])

    @router.get("/backup", response_class=StreamingResponse)
    def backup() -> StreamingResponse:
        """The whole memory, for `wearbuddy memory restore`. It is cut off if anything is forgotten meanwhile."""
        return _Backup(home)

    return router


class _Backup(StreamingResponse):
    def __init__(self, home: Path) -> None:
        self._chunks = backup_stream(home)
        name = time.strftime("wearbuddy-backup-%Y-%m-%d.zip")
        super().__init__(self._chunks, 200, {"content-disposition": f"attachment; filename={name}"}, "application/zip")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Removes the copy of the database, however the response ends."""
        with closing(self._chunks):
            try:
                await super().__call__(scope, receive, send)
            except Overtaken:
                log.warning("Something was forgotten during a backup, so its download was cut off. Start it again.")
