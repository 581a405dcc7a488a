"""Answers, for people and for programs."""

from wearbuddy.clock import format_time
from wearbuddy.records.answers import Answer
from wearbuddy_tools.console import say


def print_answer(answer: Answer, as_json: bool, *, with_question: bool = True) -> None:
    if as_json:
        print(answer.model_dump_json(), flush=True)
        return
    if with_question:
        say(f"[{format_time(answer.at)}] {answer.question} (id {answer.id})")
    if answer.rephrased != answer.question:
        say(f"  understood as: {answer.rephrased}")
    say(f"  {answer.answer}" if with_question else answer.answer)
    by = ", from the host" if answer.answered_by == "host" else ""
    evidence = ", ".join(f"{format_time(item.t)} ({item.tier})" for item in answer.evidence) or "none"
    say(f"  evidence: {evidence}; first word after {answer.first_token_ms / 1000:.2f} s{by}")
