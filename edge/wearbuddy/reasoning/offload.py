"""The heavy steps, which a host may take over. Each is given the device's own way of doing it."""

from collections.abc import Callable

from wearbuddy.bank.entries import Clip, Merge, Subject
from wearbuddy.bank.queries import BankQuery, Judgement
from wearbuddy.reasoning.answering import Brief
from wearbuddy.reasoning.asking import Asking
from wearbuddy.reasoning.decisions import Pair
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.manifest import Form
from wearbuddy_models.prompt import Picture


class Offload:
    """This one keeps everything on the device."""

    @property
    def form(self) -> Form | None:
        """The host's, while there is one."""
        return None

    @property
    def can_build(self) -> bool:
        return True

    def rephrase(self, asking: Asking, base: Pair, local: Callable[[], str]) -> str:
        return local()

    def answer(self, asking: Asking, brief: Brief, local: Callable[[], None]) -> None:
        local()

    def judge(self, asking: Asking, query: BankQuery, local: Callable[[], Judgement]) -> Judgement:
        return local()

    def build(self, subject: Subject, clip: Clip, local: Callable[[], Merge | None]) -> Merge | None:
        return local()

    def describe(self, picture: Picture, cancel: Cancellation, local: Callable[[], str]) -> str:
        return local()

    def forget(self) -> None:
        """Calls off whatever is under way."""

    def close(self) -> None:
        """Nothing is held."""
