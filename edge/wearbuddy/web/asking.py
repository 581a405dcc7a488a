"""Routes that ask."""

import asyncio
import json
from collections.abc import AsyncIterator

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from wearbuddy.records import Answer, Evidence, Feedback, PastAnswer, Question
from wearbuddy.runtime.live.service import Service
from wearbuddy.web.bodies import Ask, Verdict
from wearbuddy.web.uploads import Uploads, takes
from wearbuddy_models.errors import WearbuddyError


def asking_routes(service: Service, uploads: Uploads) -> APIRouter:
    router = APIRouter(tags=["asking"])

    @router.post("/ask", response_model=Answer)
    async def ask(body: Ask) -> Answer | StreamingResponse:
        """Hanging up on a stream cancels its question."""
        loop, events = asyncio.get_running_loop(), asyncio.Queue[str | Answer | WearbuddyError | None]()

        def hear(event: str | Answer | WearbuddyError | None) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(events.put_nowait, event)

        cancel = await run_in_threadpool(
            service.ask, Question(question=body.question, at=0, choices=body.choices), hear
        )

        async def lines() -> AsyncIterator[str]:
            try:
                while isinstance(event := await events.get(), str | None):
                    yield json.dumps({"restarted": True} if event is None else {"text": event}) + "\n"
                last = (
                    {"answer": event.model_dump(mode="json")} if isinstance(event, Answer) else {"detail": str(event)}
                )
                yield json.dumps(last) + "\n"
            finally:
                cancel.cancel()

        if body.stream:
            return StreamingResponse(lines(), media_type="application/x-ndjson")
        while not isinstance(event := await events.get(), Answer):
            if isinstance(event, WearbuddyError):
                raise event
        return event

    @router.post("/prepare")
    def prepare() -> Evidence:
        """Call it as the wearer starts to speak or type. The next question's "this" is the frame returned."""
        frame = service.prepare()
        return Evidence(t=frame.t, tier="active", frame=frame.id, wall=frame.wall)

    @router.post("/transcribe", openapi_extra=takes("audio/*"))
    async def transcribe(request: Request) -> dict[str, str]:
        """The body is a recording. `text` is empty if no one spoke."""
        with uploads.slot():
            return {"text": await run_in_threadpool(service.transcribe, await request.body())}

    @router.post("/feedback")
    def feedback(body: Verdict) -> PastAnswer:
        return service.store.add_feedback(body.id, Feedback(right=body.right, answer=body.answer)).record()

    return router
