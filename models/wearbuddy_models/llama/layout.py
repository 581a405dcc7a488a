"""A prompt laid out as runs of token ids and pictures."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import TypeAlias

from wearbuddy_models.manifest import ChatFormat
from wearbuddy_models.prompt import Picture, Prompt

Run: TypeAlias = tuple[int, ...] | Picture


@dataclass(frozen=True)
class Layout:
    """`prefix` is worth caching: the exchanges before the last, and everything up to the last picture."""

    prefix: tuple[Run, ...]
    tail: tuple[int, ...]


def lay_out(
    prompt: Prompt, chat: ChatFormat, control: Callable[[str], list[int]], text: Callable[[str], list[int]]
) -> Layout:
    prefix: list[Run] = []
    tokens = control(chat.begin)
    last_exchange = max((number for number, turn in enumerate(prompt) if turn.role == "user"), default=0)
    for number, turn in enumerate(prompt):
        if number == last_exchange > 0:
            prefix.append(tuple(tokens))
            tokens = []
        tokens += control(_opening(chat, prompt, number))
        for place, (is_text, parts) in enumerate(groupby(turn.parts, lambda part: isinstance(part, str))):
            if is_text:
                tokens += text(("" if place else chat.before_text) + "".join(map(str, parts)))
                continue
            for picture in parts:
                assert isinstance(picture, Picture)
                prefix += [(*tokens, *control(chat.before_picture)), picture]
                tokens = control(chat.after_picture)
        if number < len(prompt) - 1:
            tokens += control(chat.end_turn)
    return Layout(tuple(prefix), tuple(tokens))


def _opening(chat: ChatFormat, prompt: Prompt, number: int) -> str:
    """The control text that begins a turn."""
    if prompt[number].role == "user":
        return chat.first_user if number == 0 and chat.first_user is not None else chat.user
    is_over = number < len(prompt) - 1
    return chat.earlier_assistant if is_over and chat.earlier_assistant is not None else chat.assistant
