"""Decisions put to the model as questions, under a JSON schema, as in the paper."""

from collections.abc import Sequence

from pydantic import Field

from wearbuddy.language.parse import Parse
from wearbuddy.language.states import States
from wearbuddy.search.sighting import Sighting
from wearbuddy.skills.decisions import Choice, Pair
from wearbuddy.skills.prompted_parse import prompted_parse
from wearbuddy.skills.structured import Reply, ask_for, quoted
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import LanguageModel, Picture

_PAIR_CHARACTERS = 200
_SURE = 0.9  # of the tagger's confidence


class _Base(Reply):
    follows: int | None


class _Rewritten(Reply):
    question: str = Field(min_length=1, max_length=200)


class _State(Reply):
    state: str = Field(max_length=20)


class _Visible(Reply):
    visible: bool


class PromptedDecisions:
    """Makes each decision by asking the model for a reply in JSON.

    An unusable reply counts as the cautious one: not chained, not rewritten, not visible.
    """

    def __init__(self, model: LanguageModel) -> None:
        self._model = model

    def choose_base(
        self, question: str, pairs: Sequence[Pair], view: Picture | None, cancel: Cancellation
    ) -> Choice | None:
        listed = "\n".join(
            f"{number}: {quoted([pair.question[:_PAIR_CHARACTERS], pair.answer[:_PAIR_CHARACTERS]])}"
            for number, pair in enumerate(pairs, 1)
        )
        shown: list[str | Picture] = [view, "That is what the wearer of a camera sees now. "] if view else []
        reply = ask_for(
            self._model,
            _Base,
            cancel,
            *shown,
            f"Earlier questions and answers, oldest first:\n{listed}\nNew question: {quoted(question)}\n"
            "Does the new question make sense only together with one of the earlier ones? Words that point at the "
            'present view do not count. Reply in JSON: "follows" is that exchange\'s number, or null.',
        )
        if reply and reply.follows and 1 <= reply.follows <= len(pairs):
            return Choice(reply.follows - 1, 0.0, sure=True)
        return None

    def read_ahead(self, pair: Pair, cancel: Cancellation) -> None:
        """The prompt starts with the view, so none of it can be read before the question."""

    def resolve(self, question: str, base: Pair, cancel: Cancellation) -> str:
        reply = ask_for(
            self._model,
            _Rewritten,
            cancel,
            f"Earlier question: {quoted(base.question)}\nIts answer: {quoted(base.answer)}\n"
            f"Follow-up: {quoted(question)}\nRewrite the follow-up so that it stands alone, naming whatever it points "
            'back to. Keep its tense and its words about time. Reply in JSON, with the new wording as "question".',
        )
        if reply is None:
            return question
        return " ".join(reply.question.split()) or question

    def review(self, tagged: Parse, cancel: Cancellation) -> Parse:
        """A plain command or thanks does not wait for the model. Nor can the model make a plain question into one."""
        is_plain = tagged.kind not in ("foreign", "unclear") and tagged.confidence >= _SURE
        if is_plain and not tagged.is_question:
            return tagged
        parse = prompted_parse(self._model, tagged, cancel)
        return tagged if is_plain and not (parse.is_question or parse.kind == "knowledge") else parse

    def tell_state(self, thing: str, states: States, sighting: Sighting, cancel: Cancellation) -> str | None:
        ask = (
            f'Look at this in the picture: {quoted(thing)}. Reply in JSON: "state" is "{states.active}" or '
            f'"{states.resting}", or "unclear" if the picture does not show which.'
        )
        reply = ask_for(self._model, _State, cancel, Picture(sighting.frame.id), ask)
        return reply.state if reply and reply.state in (states.active, states.resting) else None

    def goes_by_match(self, subject: str) -> bool:
        return False

    def confirm(self, subject: str, sightings: Sequence[Sighting], cancel: Cancellation) -> list[Sighting]:
        ask = f'Is this plainly visible in the picture: {quoted(subject)}? Reply in JSON: "visible" is true or false.'
        confirmed = []
        for sighting in sightings:
            reply = ask_for(self._model, _Visible, cancel, Picture(sighting.frame.id), ask)
            if reply and reply.visible:
                confirmed.append(sighting)
        return confirmed
