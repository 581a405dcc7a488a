"""The control text of any GGUF, found by running its chat template on placeholders."""

import re
from contextlib import suppress
from typing import Any

import llama_cpp
from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from wearbuddy_models.errors import ModelError
from wearbuddy_models.llama.context import Context
from wearbuddy_models.manifest import ChatFormat

_MARK = "WEARBUDDYTURN"


def chat_format(context: Context) -> ChatFormat:
    """Users' text never meets the template, so it can be tokenised apart from the control text."""
    vocabulary = context.vocabulary
    special = {
        name: llama_cpp.llama_vocab_get_text(vocabulary, token).decode() if token >= 0 else ""
        for name, token in (
            ("bos_token", llama_cpp.llama_vocab_bos(vocabulary)),
            ("eos_token", llama_cpp.llama_vocab_eos(vocabulary)),
        )
    }
    source = re.sub(r"{%-?\s*(end)?generation\s*-?%}", "", context.metadata("tokenizer.chat_template"))
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    contents: list[Any] = [_MARK, [{"type": "text", "text": _MARK}]]
    for content in contents:
        with suppress(TemplateError, TypeError, ValueError):
            text = environment.from_string(source).render(
                messages=[{"role": role, "content": content} for role in ("user", "assistant", "user")],
                add_generation_prompt=True,
                enable_thinking=False,
                strftime_now=lambda _: "",
                **special,
            )
            first, earlier_assistant, user, assistant = text.split(_MARK)
            lacks_bos = llama_cpp.llama_vocab_get_add_bos(vocabulary) and not first.startswith(special["bos_token"])
            # A space belongs to the word after it.
            space = " " if first.endswith(" ") and user.endswith(" ") else ""
            return ChatFormat(
                begin=special["bos_token"] if lacks_bos else "",
                first_user=first.removesuffix(space),
                user=user.removesuffix(space),
                assistant=assistant,
                earlier_assistant=earlier_assistant.removesuffix(space),
                before_text=space,
                end_turn="",
                before_picture="",
                after_picture="",
            )
    raise ModelError("The model has no chat template that can be used. Choose an instruction-tuned GGUF.")
