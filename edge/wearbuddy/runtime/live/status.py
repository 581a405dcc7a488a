"""How the service is doing."""

import os

import psutil

from wearbuddy.clock import uptime
from wearbuddy.records import Record
from wearbuddy.runtime.live.service import Service
from wearbuddy.telemetry.summary import ModuleCost, module_costs
from wearbuddy.telemetry.trace import Trace
from wearbuddy_models.speech import voice_installed

_RECENT_SPANS = 2000


class ProcessStatus(Record):
    pid: int | None
    ready: bool
    restarts: int
    pss_mb: float


class View(Record):
    frame: int
    gaze: tuple[float, float] | None


class Offers(Record):
    """What a client may do here. `push_fps` is the rate at which pushed frames are wanted, or 0."""

    push_fps: float
    voice: bool
    people: bool


class Status(Record):
    """`recording` says that frames are being stored now. `problem` says why not, or what else needs a look."""

    ready: bool
    recording: bool
    paused: bool
    source: str
    problem: str
    host: str
    view: View | None
    offers: Offers
    t: float
    fps: float
    frames: int
    dropped: int
    thinned: int
    answered: int
    waiting: int
    stored_mb: float
    quota_mb: float
    memory_mb: float
    processes: dict[str, ProcessStatus]
    modules: dict[str, ModuleCost]


def pss_mb(pid: int | None) -> float:
    """Shared pages are split between the processes that map them, so that the figures add up."""
    try:
        return round(float(psutil.Process(pid).memory_full_info().pss) / 1e6, 1) if pid else 0.0
    except psutil.Error:
        return 0.0


def status_of(service: Service) -> Status:
    intake, t = service.intake, uptime() - service.intake.origin
    arrivals = [*intake.arrivals]
    recording = bool(arrivals) and t - arrivals[-1] <= service.settings.stale_seconds and not service.paused
    processes = {"parent": ProcessStatus(pid=os.getpid(), ready=True, restarts=0, pss_mb=pss_mb(os.getpid()))} | {
        each.name: ProcessStatus(pid=each.pid, ready=each.ready, restarts=each.restarts, pss_mb=pss_mb(each.pid))
        for each in service.workers
    }
    problems = [
        *(f"The {name} process is starting." for name, process in processes.items() if not process.ready),
        intake.disk_problem,
        "The board is hot, so sampling is slower." if service.heat.slowdown > 1 else "",
        f"No frames: {intake.source.reason}." if intake.source.reason and not service.paused else "",
    ]
    return Status(
        ready=service.ready,
        recording=recording,
        paused=service.paused,
        source=repr(service.source),
        problem=" ".join(filter(None, problems)),
        host=service.host,
        view=View(frame=now.id, gaze=now.gaze) if (now := service.store.newest_frame()) else None,
        offers=Offers(
            push_fps=service.settings.fps * (service.source.kind == "push"),
            voice=voice_installed(),
            people=service.settings.remember_people,
        ),
        t=round(t, 1),
        fps=round((len(arrivals) - 1) / (arrivals[-1] - arrivals[0]), 2) if recording and len(arrivals) > 1 else 0,
        frames=intake.stored,
        dropped=intake.dropped,
        thinned=intake.thinned,
        answered=service.conversation.answered,
        waiting=service.scheduler.waiting,
        stored_mb=round(service.store.bytes_used / 1e6, 1),
        quota_mb=1000 * service.settings.quota_gb,
        memory_mb=round(sum(process.pss_mb for process in processes.values()), 1),
        processes=processes,
        modules=module_costs(service.timer.spans()[-_RECENT_SPANS:], service.backends),
    )


def trace_of(service: Service) -> Trace:
    status = status_of(service)
    return Trace(
        spans=service.timer.spans(),
        backends=service.backends,
        gauges=dict(service.timer.gauges),
        memory_mb={name: process.pss_mb for name, process in status.processes.items()},
        frames=status.frames,
        dropped=status.dropped,
        answers=status.answered,
        answering_seconds=service.conversation.answering_seconds,
    )
