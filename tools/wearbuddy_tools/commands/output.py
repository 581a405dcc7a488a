"""Answers, for people and for programs."""

from wearbuddy.clock import format_time
from wearbuddy.records.answers import Answer, Evidence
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
    evidence = ", ".join(map(_cited, answer.evidence)) or "none"
    say(f"  evidence: {evidence}; first word after {answer.first_token_ms / 1000:.2f} s{by}")


def _cited(evidence: Evidence) -> str:
    return f"{format_time(evidence.t)} ({evidence.tier if evidence.source == 'seen' else evidence.source})"
