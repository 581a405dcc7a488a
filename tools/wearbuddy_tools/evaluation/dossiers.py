"""Whether a question's dossier holds its evidence. That needs no capable model."""

from dataclasses import dataclass, field

from wearbuddy.engines.engine import Commission, Consultant
from wearbuddy.language.plan import Plan
from wearbuddy.reasoning.chores import Chore, Postponed, Product, Progress
from wearbuddy.reasoning.consulting.consulting import CONSULTED
from wearbuddy.reasoning.findings import Findings
from wearbuddy.reasoning.reasoner import Reasoner
from wearbuddy.reasoning.reasoning import Conclusion, Inquiry, OnNews
from wearbuddy.records.answers import QuestionId
from wearbuddy.skills.dossier import Dossier, Shot
from wearbuddy.store.frames import FrameRef
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.capacity import Capacity
from wearbuddy_models.served.server import PICTURE_TOKENS, PIXELS_PER_TOKEN

# Its context is large enough that only the `dossier_*` settings limit what it is given.
_CAPACITY = Capacity(
    context_tokens=1 << 20, picture_tokens=PICTURE_TOKENS, picture_pixels=PICTURE_TOKENS * PIXELS_PER_TOKEN
)
A_HOST = Consultant(_CAPACITY, thinks=True, is_a_host=True)


def dossier_for(reasoner: Reasoner, inquiry: Inquiry, plan: Plan, commission: Commission) -> Dossier | None:
    """What a host would be sent first, without leads from the device's own try. None if it would not be asked."""
    if plan.kind not in CONSULTED:
        return None
    case = reasoner.compiler.compile(inquiry, plan, Findings(), A_HOST, commission).case
    assert case is not None
    job, _ = reasoner.consultation.job_for(inquiry, case, may_look=True)
    return job.dossier


@dataclass
class Compiling:
    """A `Reasoning` that answers as ever, and notes the stream `times` of the frames in each question's dossier."""

    reasoner: Reasoner
    times: dict[QuestionId, list[float]] = field(default_factory=dict)

    def answer(self, inquiry: Inquiry, on_news: OnNews, cancel: Cancellation) -> Conclusion:
        commission = Commission(cancel)
        plan = self.reasoner.understander.understand(inquiry, commission)
        dossier = dossier_for(self.reasoner, inquiry, plan, commission)
        shots = [item for item in dossier.items if isinstance(item, Shot)] if dossier else []
        frames = self.reasoner.store.frames.kept(shot.picture.frame for shot in shots)
        self.times[inquiry.id] = [frame.t for frame in frames]
        return self.reasoner.answer(inquiry, on_news, cancel)

    def prepare(self, now: FrameRef, cancel: Cancellation) -> None:
        self.reasoner.prepare(now, cancel)

    def rehearse(self, inquiry: Inquiry, cancel: Cancellation) -> None:
        self.reasoner.rehearse(inquiry, cancel)

    def next_chore(self, progress: Progress, postponed: Postponed) -> Chore | None:
        return self.reasoner.next_chore(progress, postponed)

    def do(self, chore: Chore, cancel: Cancellation) -> Product:
        return self.reasoner.do(chore, cancel)

    def reset(self) -> None:
        self.reasoner.reset()

    def backends(self) -> dict[str, str]:
        return self.reasoner.backends()
