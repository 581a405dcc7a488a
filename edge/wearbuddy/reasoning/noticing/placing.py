"""Where a thing is, in words: what it lies on, what it is by, and the room."""

import re
from dataclasses import dataclass

from wearbuddy.bank.likeness import noun_of
from wearbuddy.engines.engine import Commission, Engine
from wearbuddy.engines.jobs import AnswerJob
from wearbuddy.language.alerts import thing_in
from wearbuddy.language.reference import mentions
from wearbuddy.language.voicing import to_wearer
from wearbuddy.language.words import singular
from wearbuddy.reasoning.measuring import Measuring
from wearbuddy.records.subjects import Subject
from wearbuddy.search.scenery import Scenery
from wearbuddy.skills.answerer import Brief
from wearbuddy.store.frames import FrameRef
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Box, Picture

_MOST_WORDS = 25
_A_PLACE = r"(?i)\b(?:on top of|next to|in front of|on|in|inside|under|by|at|beside|near|behind) [^.,!?]{1,60}"


@dataclass(frozen=True)
class Placing:
    engine: Engine
    scenery: Scenery
    measuring: Measuring | None

    def place_of(self, subject: Subject, frame: FrameRef, box: Box, cancel: Cancellation, *, is_held: bool) -> str:
        """Such as "on the desk by the window in the office". Any part may be missing."""
        noun = thing_in(noun_of(subject))
        picture = Picture(frame.id)
        parts = []
        if not is_held:
            commission = Commission(cancel, on_device=True)  # nobody asked, so nothing leaves for it
            question = f"Where is the {noun}?"
            self.engine.run(AnswerJob(brief=Brief(question, (picture,), subject=noun)), commission)
            surfaces = re.findall(_A_PLACE, "".join(to_wearer([commission.utterance.reply], _MOST_WORDS, question)))
            parts += [surface[0].lower() + surface[1:] for surface in surfaces[:1]]
        if self.measuring and not is_held:
            landmark = self.measuring.landmark(f"{noun} {' '.join(parts)}", box, picture, cancel)
            parts += [f"by the {landmark}"] if landmark else []
        room = self.scenery.place([frame])
        if room and not mentions(" ".join(parts), singular(room.split()[-1])):
            parts.append(room)
        return " ".join(parts)
