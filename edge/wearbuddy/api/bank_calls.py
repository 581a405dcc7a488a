"""`buddy.bank`: the calls of `wearbuddy bank`."""

from collections.abc import Callable, Sequence
from pathlib import Path

from wearbuddy.api.arguments import PathLike, checked, to_path
from wearbuddy.files.archive import save_archive
from wearbuddy.records.subjects import Subject
from wearbuddy.records.watches import Proposal
from wearbuddy.runtime.companion import Companion


class BankCalls:
    def __init__(self, companion: Callable[[], Companion]) -> None:
        self._companion = companion

    @checked
    def list(self) -> list[Subject]:
        """All that has been taught."""
        return self._companion().subjects()

    @checked
    def show(self, name: str) -> Subject:
        """A subject with its entries, each with its evidence and history."""
        return self._companion().subject(name)

    @checked
    def edit(self, entry: str, descriptor: str) -> None:
        """Rewords the entry with that id."""
        self._companion().edit_entry(entry, descriptor)

    @checked
    def retract(self, entry: str) -> None:
        """Stops using an entry. It stays visible, with its history."""
        self._companion().retract_entry(entry)

    @checked
    def restore(self, entry: str) -> None:
        """Uses a retracted entry again."""
        self._companion().restore_entry(entry)

    @checked
    def move(self, entry: str, step: int) -> None:
        """Gives a routine's phase another place, counted from 1."""
        self._companion().move_entry(entry, step)

    @checked
    def proposals(self) -> Sequence[Proposal]:
        """Things that are often in the wearer's hands, and have no name yet."""
        return self._companion().proposals()

    @checked
    def accept(self, proposal: int, name: str) -> Subject:
        """Teaches a proposed thing under a name."""
        return self._companion().accept_proposal(proposal, name)

    @checked
    def dismiss(self, proposal: int) -> None:
        """That thing is not proposed again."""
        self._companion().dismiss_proposal(proposal)

    @checked
    def delete(self, name: str) -> None:
        """Erases a subject with its pictures. This cannot be undone."""
        self._companion().delete_subject(name)

    @checked
    def export(self, file: PathLike) -> Path:
        """Writes the bank to a new ZIP file of JPEGs and JSON Lines."""
        path = to_path(file)
        save_archive(path, self._companion().export("bank"))
        return path
