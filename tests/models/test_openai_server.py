import threading

import pytest

from support.chat_server import STALL, chat_server, delta, stream
from wearbuddy_models.cancellation import Cancellation, Cancelled
from wearbuddy_models.errors import ModelError, PromptTooLong
from wearbuddy_models.openai_server import OpenAiServer
from wearbuddy_models.prompt import Picture, chat


def generate(*replies, prompt="Hello", schema=None, cancel=None):
    bodies = []
    with chat_server(lambda body: bodies.append(body) or replies[len(bodies) - 1]) as url:
        server = OpenAiServer(url).seeing(lambda _: b"jpeg")
        return "".join(server.generate(chat(Picture(1), prompt), 16, cancel or Cancellation(), schema)), bodies


def test_null_content_usage_chunks_and_thoughts_are_not_the_answer():
    text, (body,) = generate([delta(reasoning="hm"), delta(reasoning_content="hm"), *stream("A red mug.")])
    assert text == "A red mug."
    assert (body["chat_template_kwargs"], body["reasoning_effort"]) == ({"enable_thinking": False}, "none")
    assert body["messages"][0]["content"][0]["image_url"]["url"] == "data:image/jpeg;base64,anBlZw=="


def test_a_server_that_is_loading_or_rejects_the_thinking_switch_is_asked_again():
    text, bodies = generate((503, "Loading model"), (400, "unknown field reasoning_effort"), stream("Yes."))
    assert (text, "reasoning_effort" in bodies[-1]) == ("Yes.", False)


def test_overflow_is_an_error_whether_the_server_says_so_or_would_drop_messages():
    with pytest.raises(PromptTooLong):
        generate((400, "the request exceeds the available context size"))
    with pytest.raises(PromptTooLong):
        generate(prompt="word " * 9000)


@pytest.mark.parametrize("events", [stream('{"a": ', "length"), [delta(content="{")]])
def test_a_truncated_reply_is_an_error_despite_its_200(events):
    with pytest.raises(ModelError, match="cut short"):
        generate(events, schema={"type": "object"})


def test_cancelling_hangs_up_on_a_stalled_server():
    cancel = Cancellation()
    threading.Timer(0.3, cancel.cancel).start()
    with pytest.raises(Cancelled):
        generate([delta(content="A"), STALL], cancel=cancel)
