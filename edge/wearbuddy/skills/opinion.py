"""The reply that a capable model is asked for, and how it is read: as it streams, and whatever rules it breaks."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any, Literal, TypeAlias, get_args

from pydantic import Field, TypeAdapter, ValidationError
from pydantic_core import from_json

from wearbuddy.records.record import Record, one_line
from wearbuddy.skills.calls import Call
from wearbuddy.skills.dossier import MAX_ITEMS, Garbled, LookAgain
from wearbuddy.skills.pointing import GRID, to_box
from wearbuddy_models.prompt import Schema

Seen: TypeAlias = Literal["yes", "no", "not_needed"]
Sureness: TypeAlias = Literal["sure", "likely", "guess", "unknown"]

_MOST_STEPS = 6
_MOST_CITED = 4
_MOST_WORDS = 200  # of an answer. A model that says more has lost its way.
_A_CIRCLE_WORDS = 12  # in a row, that it has said before
_LONGEST_TEXT = 200  # a grammar nests once for each character, and llama.cpp allows a depth of 256
_LABEL = r"[A-Z]\d+"
_BRACKETED_LABELS = r" ?[(\[][BPNE]\d+([BPNE\d, ]*)([)\]]|$)"  # also while the bracket is still open
_LOOK: TypeAdapter[LookAgain] = TypeAdapter(LookAgain)


class Opinion(Record):
    """What a model made of a dossier, apart from its spoken answer. Items are named by their places in the dossier.

    If it wants to `look` again, it has not answered. `seen` and `sureness` are None if it did not say, as when
    its reply `is_prose` from a server that ignores schemas.
    """

    shown: tuple[int, ...] = Field(max_length=MAX_ITEMS)
    cited: tuple[int, ...] = Field((), max_length=_MOST_CITED)
    question: str = Field("", max_length=_LONGEST_TEXT)
    look: LookAgain | None = None
    seen: Seen | None = None
    sureness: Sureness | None = None
    is_prose: bool = False
    calls: tuple[Call, ...] = ()


@dataclass(frozen=True)
class Wanted:
    """Which parts a reply is to have. Their names are in alphabetical order, since Ollama sorts a schema's."""

    thinks: bool
    rewrites: bool
    may_look: bool
    choices: Sequence[str]

    @property
    def lettered(self) -> dict[str, str]:
        return dict(zip(ascii_uppercase, self.choices, strict=False))

    def instructions(self) -> str:
        return "\n".join(f'"{name}": {words}' for name, (words, _) in self._fields(()).items())

    def schema(self, labels: Sequence[str]) -> Schema:
        return _object({name: schema for name, (_, schema) in self._fields(labels).items()})

    def _fields(self, labels: Sequence[str]) -> dict[str, tuple[str, Schema]]:
        fields: dict[str, tuple[str, Schema]] = {}
        if self.thinks:
            fields["analysis"] = "a list of the short steps of your reasoning.", _list_of(_text(), _MOST_STEPS)
        if self.rewrites:
            fields["clear_question"] = _REWRITE, _text()
        if self.may_look:
            fields["look_again"] = _LOOK_AGAIN, _looks(labels)
        cited = _list_of({"enum": list(labels)}, _MOST_CITED) if labels else _list_of(_text(), 0)
        fields["relied_on"] = "a list of the labels that your answer rests on, the most telling first.", cited
        fields["seen"] = _SEEN, {"enum": list(get_args(Seen))}
        if self.choices:
            fields["spoken_answer"] = "the letter of the best choice.", {"enum": list(self.lettered)}
        else:
            fields["spoken_answer"] = _ANSWER, {"type": "string"}
        fields["sureness"] = _SURENESS, {"enum": list(get_args(Sureness))}
        return fields


_REWRITE = (
    'my question, with each word such as "this", "it" or "there" replaced by the name of what I mean. Go by my gaze, '
    "my hands and what we said earlier."
)
_LOOK_AGAIN = (
    "null if you can answer. If you need to see more first, one of these, and then leave the answer empty:\n"
    '  {"action": "search", "query": a few words, "since": a time or null, "until": a time or null}\n'
    '  {"action": "fetch", "time": a time, written as above}\n'
    '  {"action": "zoom", "picture": its label, "region": [left, top, right, bottom] in it}'
)
_SEEN = (
    '"yes" if the material shows what I ask about, "no" if it does not, and "not_needed" if general knowledge alone '
    "answers me."
)
_ANSWER = (
    'what I will hear, in my language, calling me "you". Give the answer first, in as few words as the question needs. '
    "Name no label. Say when only if I ask. If it was not seen, say so. Give no figure that is not plain to read."
)
_SURENESS = '"sure", "likely", "guess", or "unknown" if you cannot tell.'


def _text(longest: int = _LONGEST_TEXT) -> Schema:
    return {"type": "string", "maxLength": longest}


def _list_of(item: Schema, most: int) -> Schema:
    return {"type": "array", "items": item, "maxItems": most}


def _object(properties: Mapping[str, Schema]) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _looks(labels: Sequence[str]) -> Schema:
    null = {"type": "null"}
    any_time = {"anyOf": [null, _text(40)]}
    looks = [
        null,
        _object({"action": {"const": "search"}, "query": _text(80), "since": any_time, "until": any_time}),
        _object({"action": {"const": "fetch"}, "time": _text(40)}),
    ]
    if shots := [label for label in labels if label.startswith("P")]:
        region = {"type": "array", "items": {"type": "integer"}, "minItems": 4, "maxItems": 4}
        looks.append(_object({"action": {"const": "zoom"}, "picture": {"enum": shots}, "region": region}))
    return {"anyOf": looks}


class OpinionReader:
    """Reads a reply piece by piece, and says its answer as it comes. `places` gives the item of each label."""

    def __init__(self, wanted: Wanted, places: Mapping[str, int], say: Callable[[str], None]) -> None:
        self._wanted = wanted
        self._places = places
        self._say = say
        self._text = ""
        self._fields: dict[str, Any] = {}
        self._said = ""

    @property
    def has_spoken(self) -> bool:
        return bool(self._said)

    @property
    def has_enough(self) -> bool:
        """Whether the rest of the reply can be done without."""
        has_asked = self._look() is not None and list(self._fields)[-1] != "look_again"
        return has_asked or self._answer() != _until_it_rambles(self._answer())

    def feed(self, piece: str) -> None:
        self._text += re.sub(r"\s", " ", piece)  # JSON forbids a line break in a string, and models write them
        _, brace, rest = self._text.partition("{")
        try:
            self._fields = from_json(brace + rest, allow_partial="trailing-strings")
        except ValueError:  # it has not begun, or has gone wrong after what was read
            return
        is_answering = not self._wanted.may_look or self._fields.get("look_again", "undecided") is None
        if is_answering and not self._wanted.choices:
            self._speak(_capitalised(_until_it_rambles(self._answer()).rpartition(" ")[0]))

    def conclude(self) -> Opinion:
        """Says what is left of the answer, if there is one."""
        shown = tuple(self._places.values())
        question = _text_in(self._fields.get("clear_question"))[:_LONGEST_TEXT] if self._wanted.rewrites else ""
        if look := self._look():
            return Opinion(shown=shown, question=question, look=look)
        is_prose = not re.search(r'{\s*["{]|^\W*{', self._text)
        answer = one_line(self._text) if is_prose else self._answer()
        if not answer and self._wanted.may_look and self._fields.get("look_again"):
            return Opinion(shown=shown, question=question, look=Garbled())
        self._speak(self._choice_in(answer) if self._wanted.choices else _as_a_sentence(answer))
        return Opinion(
            shown=shown,
            cited=self._cited(),
            question=question,
            seen=self._one_of("seen", get_args(Seen)),
            sureness=self._one_of("sureness", get_args(Sureness)),
            is_prose=is_prose,
        )

    def _speak(self, so_far: str) -> None:
        if so_far.startswith(self._said) and so_far != self._said:
            self._say(so_far[len(self._said) :])
            self._said = so_far

    def _answer(self) -> str:
        """The spoken answer so far, without labels in brackets. A "(B12)" that is no label here stays."""

        def unless_labels(found: re.Match[str]) -> str:
            is_open = not found[0].endswith((")", "]"))
            return "" if is_open or self._places.keys() >= set(re.findall(_LABEL, found[0])) else found[0]

        return re.sub(_BRACKETED_LABELS, unless_labels, _text_in(self._fields.get("spoken_answer")))

    def _choice_in(self, answer: str) -> str:
        by_letter = self._wanted.lettered.get(re.split(r"[.):]", answer)[0].strip("(\"' "))
        return by_letter or next((each for each in self._wanted.choices if each.casefold() == answer.casefold()), "")

    def _cited(self) -> tuple[int, ...]:
        labels = re.findall(_LABEL, str(self._fields.get("relied_on")).upper())
        return tuple(self._places[label] for label in dict.fromkeys(labels) if label in self._places)[:_MOST_CITED]

    def _one_of(self, name: str, allowed: Sequence[str]) -> Any:
        value = _text_in(self._fields.get(name)).lower()
        return value if value in allowed else None

    def _look(self) -> LookAgain | None:
        """What it asks to see, if it may, and that makes sense."""
        asked = self._fields.get("look_again")
        if not self._wanted.may_look or not isinstance(asked, dict):
            return None
        try:
            if asked.get("action") == "zoom":
                region = TypeAdapter(tuple[float, float, float, float]).validate_python(asked.get("region"))
                asked = asked | {"item": self._places.get(str(asked.get("picture"))), "box": to_box(_on_grid(region))}
            return _LOOK.validate_python(asked)
        except ValidationError:
            return None


def _on_grid(edges: Sequence[float]) -> list[int]:
    """A region may come in fractions, or by any two opposite corners."""
    scale = GRID if max(edges) <= 1 else 1
    x0, y0, x1, y1 = (round(min(GRID, max(0, scale * edge))) for edge in edges)
    return [min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)]


def _text_in(value: object) -> str:
    return one_line(value) if isinstance(value, str) else ""


def _as_a_sentence(answer: str) -> str:
    words = _capitalised(_until_it_rambles(answer))
    return f"{words}." if words[-1:].isalnum() else words


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _until_it_rambles(answer: str) -> str:
    """An answer as far as it neither goes round in a circle nor runs on for ever."""
    words = answer.split()[:_MOST_WORDS]
    runs = [" ".join(words[start : start + _A_CIRCLE_WORDS]) for start in range(len(words) - _A_CIRCLE_WORDS + 1)]
    again = next((start for start, run in enumerate(runs) if runs.index(run) < start), None)
    return " ".join(words if again is None else words[: again + _A_CIRCLE_WORDS])
