"""Saves what the answering model was given for each question, as a page that a person can read."""

import base64
import logging
import re
from collections.abc import Iterable
from importlib.resources import files
from itertools import count
from pathlib import Path

from jinja2 import Environment

from wearbuddy.engines.engine import Consultant
from wearbuddy.engines.host_engine import jpeg_to_send
from wearbuddy.files.private import write_private
from wearbuddy.records.answers import Answer
from wearbuddy.skills.calls import Call
from wearbuddy.store.tables import Tables
from wearbuddy_models.errors import WearbuddyError
from wearbuddy_models.prompt import Picture

log = logging.getLogger(__name__)

_NAME_CHARACTERS = 40


class DossierPages:
    """Without a `folder`, nothing is saved."""

    def __init__(self, folder: Path | None, store: Tables) -> None:
        self._folder = folder
        self._store = store
        self._calls: list[Call] = []

    def note(self, calls: Iterable[Call]) -> None:
        if self._folder:
            self._calls += calls

    def reset(self) -> None:
        self._calls = []

    def save(self, answer: Answer, consultant: Consultant | None) -> None:
        """Writes the calls that were noted for an answer. A page that cannot be written does not cost the answer."""
        if self._folder is None:
            return

        def source(picture: Picture) -> str:
            return "data:image/jpeg;base64," + base64.b64encode(jpeg_to_send(self._store, picture, consultant)).decode()

        template = Environment(autoescape=True).from_string(files(__package__).joinpath("dossier.html").read_text())
        try:
            page = template.render(answer=answer, calls=self._calls, source=source)
            write_private(_unused_name(self._folder, answer.question), page.encode(errors="replace"))
        except (WearbuddyError, OSError) as error:
            log.warning("The dossier was not saved. %s", error)
        self.reset()


def _unused_name(folder: Path, question: str) -> Path:
    """Numbered in the order of asking, after those of earlier runs."""
    words = "-".join(re.findall(r"\w+", question.lower()))[:_NAME_CHARACTERS]
    taken = {path.name.partition("-")[0] for path in folder.glob("*.html")}
    number = next(number for number in count(len(taken) + 1) if f"{number:04}" not in taken)
    return folder / f"{number:04}-{words}.html"
