"""Alerts from a running service: to its followers, a webhook, the speaker, and other agents."""

import asyncio
import json
import os
import subprocess
import sys
import time
from contextlib import closing

import pytest
from mcp import Client, StdioServerParameters

from support.chat_server import chat_server
from support.live import api, show, status_when, voice_of
from support.media import scene
from support.output import records
from support.programs import until
from wearbuddy import InputError, connect
from wearbuddy.records.watches import NewWatch
from wearbuddy.runtime.local_runtime import LocalRuntime
from wearbuddy.settings import Settings


def test_a_reminder_reaches_followers_and_the_speaker_even_while_paused(serve, tmp_path):
    service = serve("push")
    command = [sys.executable, "-m", "wearbuddy_tools", "alerts", "--follow", "--json"]
    with connect() as buddy, buddy.events(timeout=60) as events:
        buddy.pause()
        watch = buddy.watches.add(at="in 1 second", say="feed the okapi")
        event = next(event for event in events if event.kind == "alert")
        assert (event.alert.watch, buddy.alerts(), buddy.watches.list()) == (watch.id, [event.alert], [])
        voice_of(service, "tee", tmp_path / "said").announce([event])
        assert "feed the okapi" in (tmp_path / "said").read_text()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as follower:
            try:
                assert json.loads(follower.stdout.readline())["id"] == event.alert.id
                buddy.watches.add("remind me in 1 second to feed the quagga")
                assert "quagga" in json.loads(follower.stdout.readline())["text"]
            finally:
                follower.terminate()
        with pytest.raises(InputError, match="not a time to come"):
            buddy.watches.add(at="whenever")
        with pytest.raises(InputError, match="does not give"):
            buddy.watches.add("remind me about the rent some day")


def test_a_reminder_that_came_late_is_spoken_to_whoever_connects_next(serve, tmp_path):
    settings = Settings()
    with closing(LocalRuntime(settings, settings.home)) as stopped:
        stopped.alerting.add(NewWatch(kind="time", due=time.time() - 3600, say="feed the okapi"), time.time() - 7200)
    service = serve("push")
    until(service.client.alerts)
    voice_of(service, "tee", tmp_path / "said").announce([])
    assert "late" in (tmp_path / "said").read_text()


def test_a_watch_set_while_stopped_fires_at_the_start_and_a_webhook_is_retried_and_logged(serve, cli):
    posted = []
    (watch,) = records(cli("watch", "add", "--at", "in 1 second", "--say", "feed the okapi", "--json"))
    (other,) = records(cli("watch", "add", "my unicorn", "--expires", "in 2 hours", "--standing", "--json"))
    assert "whenever I see your unicorn, until" in cli("watch", "list").stdout
    cli("watch", "remove", other["id"])
    assert "No watch has the id" in cli("watch", "remove", other["id"]).stderr
    with chat_server(lambda body: posted.append(body) or ((500, "") if len(posted) == 1 else (204, ""))) as url:
        service = serve("push", webhook=f"{url}/secret")
        until(lambda: len(posted) == 2)
        status_when(service, lambda status: "webhook" not in status["problem"])
    (alert,) = records(cli("alerts", "--json"))
    brief = alert.pop("brief")
    assert posted == [alert | {"text": brief, "content": brief}] * 2
    assert "feed the okapi" in brief
    assert posted[0]["watch"] == watch["id"]
    sent = records(cli("memory", "sent", "--json"))
    assert [(each["job"], each["host"], each["alerts"]) for each in sent] == [("alert", "127.0.0.1", [1])] * 2
    assert "secret" not in service.log.read_text()


def test_no_retry_is_promised_for_an_alert_that_was_forgotten(serve):
    with chat_server(lambda _: (500, "")) as url:
        service = serve("push", webhook=url)
        service.client.add_watch(NewWatch(kind="time", due=time.time()))
        status_when(service, lambda status: "tried again" in status["problem"])
        service.client.forget(None, None, everything=True)
        status_when(service, lambda status: "webhook" not in status["problem"])


def test_a_bad_watch_gets_one_message(serve):
    with api(serve("push")) as http:
        for body in ({}, {"kind": "time"}, {"target": "x" * 999}, {"target": "a", "due": time.time()}, {"target": ""}):
            response = http.post("/watches", json=body)
            assert (response.status_code, isinstance(response.json()["detail"], str)) == (422, True)
        assert http.delete("/watches/9").status_code == 404


def with_an_agent(session, *flags):
    async def run():
        arguments = ["-m", "wearbuddy_tools", "mcp", *flags]
        async with Client(
            StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        ) as client:
            await session(client)

    asyncio.run(run())


def test_an_agent_can_look_and_ask_but_not_change_anything(serve):
    service = serve("push")
    with api(service) as http:
        frame = show(http, scene(1))["frame"]
    service.client.ask("Remember that the gate code is 4417")
    service.client.ask("Remember that the spare bulb is in the shed")
    service.client.ask("Remind me in an hour that the door code is 4417")

    async def session(client):
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} == {"ask", "search", "timeline", "notes", "frame", "watches", "alerts"}
        assert all(tool.annotations.read_only_hint for tool in tools)
        for asked, is_told in (("spare bulb", True), ("gate code", False)):
            question = f"Where is the {asked}?" if is_told else f"What is the {asked}?"
            calls = ("ask", {"question": question}), ("notes", {"source": "told"}), ("search", {"text": asked})
            for name, arguments in calls:
                reply = json.dumps((await client.call_tool(name, arguments)).structured_content)
                assert "is 4417" not in reply
                assert "shed" in reply or not is_told
        for name, arguments in (("watches", {}), ("ask", {"question": "List my reminders"})):
            assert "[hidden]" in json.dumps((await client.call_tool(name, arguments)).structured_content)
        assert (await client.call_tool("timeline", {})).structured_content["result"]
        assert (await client.call_tool("frame", {"frame": frame})).content[0].mime_type == "image/jpeg"
        assert "only the wearer" in (await client.call_tool("ask", {"question": "Forget everything"})).content[0].text
        for name, arguments, cause in (
            ("ask", {"question": "Stop recording"}, "may only ask"),
            ("notes", {"start": "the Ides of March"}, "is not a time"),
            ("add_watch", {"request": "my keys"}, "add_watch"),
        ):
            result = await client.call_tool(name, arguments)
            assert (result.is_error, cause in result.content[0].text) == (True, True), result.content[0].text

    with_an_agent(session)


def test_an_agent_that_is_allowed_sets_watches_with_no_service_running(cli):
    cli("watch", "add", "a dog")

    async def session(client):
        await client.call_tool("add_watch", {"request": "remind me in an hour to stretch"})
        await client.call_tool("remove_watch", {"watch": 1})
        assert [each["say"] for each in (await client.call_tool("watches", {})).structured_content["result"]] == [
            "stretch"
        ]
        reply = await client.call_tool("change_watch", {"watch": 2, "action": "move", "time": "in 3 hours"})
        assert "stretch" in reply.content[0].text
        (moved,) = (await client.call_tool("watches", {})).structured_content["result"]
        assert moved["due"] == pytest.approx(time.time() + 3 * 3600, abs=120)
        refused = await client.call_tool("change_watch", {"watch": 2, "action": "move", "time": "whenever"})
        assert (refused.is_error, "not a time to come" in refused.content[0].text) == (True, True)
        assert (await client.call_tool("change_watch", {"watch": 2, "action": "done"})).content[
            0
        ].text == "It has ended."

    with_an_agent(session, "--allow-changes")
