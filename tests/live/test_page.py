"""The page in real Chromium, with its fake camera and microphone."""

import json
import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from support.chat_server import chat_server, stream
from support.media import scene
from support.programs import program, until
from support.speech import said, spoken
from support.world import opinion
from wearbuddy.engines.keys import Keys
from wearbuddy.sources.sound import to_wav
from wearbuddy_tools.running_host import running_host

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(1)>"
FAKE_DEVICES = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
expect.set_options(timeout=60_000)


@pytest.fixture
def visit():
    chromium, trouble = program("chromium", "chromium-browser", "google-chrome"), []
    with sync_playwright() as playwright, ExitStack() as stack:

        def open_link(service, *flags, **options):
            link = until(lambda: re.findall(r"Open (\S+)", service.log.read_text()))[-1]
            browser = stack.enter_context(
                playwright.chromium.launch(executable_path=chromium, args=[*FAKE_DEVICES, *flags])
            )
            page = browser.new_page(ignore_https_errors=True, **options)
            page.on("pageerror", trouble.append)
            page.on("dialog", trouble.append)
            page.on(
                "request",
                lambda request: request.url.startswith((link.split("/?")[0], "blob:")) or trouble.append(request),
            )
            response = page.goto(link)
            assert response.ok, f"{link} gave {response.status}: {response.text()}"
            expect(page.locator("#state")).not_to_have_text("Connecting")
            return page

        yield open_link
    assert trouble == []


def ask(page, question):
    before = page.get_by_role("button", name="Right").count()
    page.get_by_label("Question").fill(question)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Right")).to_have_count(before + 1)
    return page.locator("#conversation > li").last


def test_ask_correct_follow_up_open_evidence_and_forget(serve, visit, video):
    service = serve(video, "--loop")
    page = visit(service)
    assert "token" not in page.url
    expect(page.locator("#state")).to_have_text("Recording")
    with page.expect_response("**/expect") as expected:
        page.locator("#question").fill("What is ")
    assert (expected.value.status, expected.value.request.post_data_json) == (200, {"words": "What is "})
    page.locator("#question").fill("")
    with page.expect_request("**/prepare"):
        first = ask(page, "What is this?")
    first.get_by_role("button", name="Correct it").click()
    page.keyboard.type("A teapot.\n")
    expect(first).to_contain_text("You corrected it: A teapot.")

    follow_up = ask(page, "What colour was it?")
    expect(follow_up).to_contain_text("Follows “What is this?”Understood as “What colour was the teapot?”")
    follow_up.get_by_role("button", name="Right").click()
    until(lambda: service.client.http.get("/history")[-1]["feedback"] == {"right": True, "answer": None})
    follow_up.get_by_role("button", name="Open the frame").first.press("Enter")
    expect(page.locator("#viewer img")).to_have_js_property("naturalWidth", 96)
    page.keyboard.press("Escape")

    page.get_by_role("link", name="Timeline").click()
    expect(page.locator("#stretches .tier").first).to_have_text("active")
    page.get_by_label("Search the memory").fill("wall")
    page.keyboard.press("Enter")
    expect(page.locator("#found button").first).to_be_visible()
    page.get_by_role("link", name="Health").click()
    expect(page.get_by_role("rowheader", name="index encoder")).to_be_visible()

    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#state")).to_have_text("Paused")
    page.get_by_role("button", name="Forget").click()
    page.get_by_role("button", name="Erase").click()
    expect(page.locator("#conversation > li, #found button")).to_have_count(0)
    assert service.client.http.get("/status")["view"] is None


def test_a_phone_is_the_camera_over_https_and_teaches_and_markup_stays_text(serve, visit, tmp_path):
    def respond(body):
        is_a_question = "spoken_answer" in json.dumps(body)
        return stream(json.dumps(opinion(MARKUP, "P1") if is_a_question else {"descriptor": "<b>bold</b>"}))

    with chat_server(respond) as url, running_host(tmp_path / "host", "--server", url) as host:
        (keys := Keys(tmp_path / "home")).pair(host.pairing)
        host.keys.allow("wearer", keys.own("device")[0])
        page = visit(serve("browser", "--https"), viewport={"width": 360, "height": 740})
        assert page.url.startswith("https:")
        expect(page.locator("#state")).to_have_text("Not recording")
        page.get_by_role("button", name="Use this camera").click()
        expect(page.locator("#state")).to_have_text("Recording")
        expect(ask(page, f"What colour is this {MARKUP}").locator(".answer")).to_contain_text(MARKUP)
        expect(page.locator("#conversation")).to_contain_text("By the host")

        page.get_by_role("link", name="Bank").click()
        scene(1).save(tmp_path / "a.png")
        for name, files in ((MARKUP, []), ("mug", [tmp_path / "a.png"])):
            page.get_by_label("Name").fill(name)
            page.get_by_label("Photos or videos").set_input_files(files)
            page.get_by_role("button", name="Teach from the " + ("files" if files else "live view")).click()
            expect(page.locator("#subjects > li").last).to_contain_text(f"{name} object")
            expect(page.locator("#subjects > li").last).to_contain_text("<b>bold</b>")
        page.get_by_role("button", name="Edit e1", exact=True).click()
        page.get_by_label("Description").fill(MARKUP)
        page.keyboard.press("Enter")
        expect(page.locator(".descriptor").first).to_have_text(MARKUP)
        assert page.locator("main script, main b, img[src=x]").count() == 0
        assert page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth")


def test_push_to_talk_goes_through_the_real_recogniser(real_speech, serve, visit, video, tmp_path):
    sound = spoken(tmp_path / "q.wav", "What color is this?")
    page = visit(serve(video, "--loop"), f"--use-file-for-fake-audio-capture={sound}")
    talk = page.get_by_role("button", name="Talk")
    with page.expect_request("**/prepare"):
        talk.press("Enter")
    expect(talk).to_have_attribute("aria-pressed", "true")
    page.wait_for_timeout(3500)  # the length of the recording
    talk.press("Enter")
    expect(page.locator(".question")).to_contain_text("color is this")


def test_the_page_speaks_only_with_a_voice_that_works_offline(serve, visit, video):
    page = visit(serve(video, "--loop"))
    page.get_by_label("Speak the answers").check()
    spoken_by = page.evaluate(
        """async () => {
            const used = [];
            window.SpeechSynthesisUtterance = class {};
            speechSynthesis.speak = ({ voice }) => used.push(voice.name);
            const { takeTheFloor } = await import("/page/speech.js");
            const online = { name: "online", lang: "en", localService: false };
            for (const voices of [[online], [online, { name: "offline", lang: "en", localService: true }]]) {
                speechSynthesis.getVoices = () => voices;
                takeTheFloor()("A mug.");
            }
            return used;
        }"""
    )
    assert spoken_by == ["offline"]


def test_the_page_listens_says_so_and_stops_at_a_pause(real_speech, serve, visit, video, tmp_path):
    (tmp_path / "room.wav").write_bytes(to_wav(said(tmp_path, "Hey buddy, what can you do?")))
    page = visit(
        serve(video, "--loop", wake_phrase="hey buddy"), f"--use-file-for-fake-audio-capture={tmp_path / 'room.wav'}"
    )
    expect(page.locator("#listening")).to_be_hidden()
    page.get_by_role("button", name="Listen with this microphone").click()
    expect(page.locator("#listening")).to_be_visible()
    expect(page.locator("#conversation")).to_contain_text("I am wearbuddy")
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#listening")).to_be_hidden()
    expect(page.locator("#listen")).to_have_attribute("aria-pressed", "false")


def test_a_reminder_is_set_on_the_page_and_its_alert_shows_and_is_forgotten(serve, visit, video):
    service = serve(video, "--loop")
    page = visit(service, viewport={"width": 360, "height": 740})
    page.get_by_role("link", name="Watches").click()
    page.get_by_label("What to watch for").fill(MARKUP)
    page.get_by_role("button", name="Watch", exact=True).click()
    expect(page.locator("#watch-list")).to_contain_text(MARKUP)
    page.get_by_role("button", name="Remove").click()
    expect(page.locator("#watch-list > li")).to_have_count(0)
    service.client.ask("Remind me in two seconds to feed the okapi")
    expect(page.locator("#toast")).to_contain_text("feed the okapi")
    expect(page.locator("#alert-list")).to_contain_text("feed the okapi")
    assert page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth")
    service.client.forget(None, None, everything=True)
    expect(page.locator("#alert-list > li")).to_have_count(0)
