"""Teaching from files, and changing what was learnt."""

import io
import re
from contextlib import closing

import av
from PIL import Image
from playwright.sync_api import expect

from support.live import api, show, teach_from_the_view
from support.media import scene
from support.page import MARKUP, PHONE, button, go_to
from wearbuddy.records.subjects import MAX_DESCRIPTOR
from wearbuddy.runtime.local_runtime import LocalRuntime
from wearbuddy.store.spans import StreamSpan
from wearbuddy.store.stay_rows import NewStay
from wearbuddy.store.thing_rows import Whereabouts


def teach(page, name, files, kind="object"):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Kind").select_option(kind)
    page.get_by_label("Photos or videos").set_input_files(files)
    button(page, "Teach from the files").click()


def write_without_a_duration(path):
    with av.open(path, "w", options={"live": "1"}) as container:
        video = container.add_stream("libvpx", 4)
        video.width, video.height = scene(0).size
        for number in range(16):
            container.mux(video.encode(av.VideoFrame.from_image(scene(number // 4))))
        container.mux(video.encode())
    with av.open(path) as container:
        assert container.duration is None


def test_files_as_people_have_them_are_taught_and_setting_aside_is_undone(serve, visit, tmp_path):
    service = serve("push")
    page = visit(service)
    go_to(page, "Things")
    cut_out = Image.new("RGBA", (96, 64))
    cut_out.paste(scene(1).resize((48, 32)), (24, 16))
    cut_out.save(photo := tmp_path / "mug.png")
    teach(page, "my mug", [photo] * 33)
    expect(page.locator("#toast")).to_have_text("Choose up to 32 files at a time, not 33.")
    teach(page, "my mug", [photo])
    page.get_by_role("button", name="Set aside").click()
    expect(page.locator(".entry")).to_contain_text("not used")
    kept = Image.open(io.BytesIO(service.client.jpeg(service.client.subject("mug").clips[0].frames[0])))
    assert min(kept.getpixel((2, 2))) > 250

    teach(page, "my mug", [photo])
    expect(page.locator("#toast")).to_have_text("I have those pictures of mug already.")
    page.get_by_role("button", name="Use again").click()
    expect(page.get_by_role("button", name="Set aside")).to_be_visible()
    assert len(service.client.subject("mug").active) == 1

    write_without_a_duration(tmp_path / "tea.webm")
    page.locator("#teach-progress").evaluate(
        """bar => {
            window.shares = new Set();
            new MutationObserver(() => shares.add(bar.value)).observe(bar, { attributes: true });
        }"""
    )
    teach(page, "making tea", [tmp_path / "tea.webm"], "routine")
    expect(page.locator("#toast")).to_have_text("Studying making tea.")
    assert 3.5 < service.client.subject("making tea").clips[0].seconds < 4.5
    assert page.evaluate("shares.size") > 8


def test_places_and_where_things_were_left_and_the_model_are_shown(serve, visit, tiny_settings, tmp_path):
    service = serve("push")
    with api(service) as http:
        seen = show(http, scene(1))
        teach_from_the_view(http, "mug")
    for note in ("This is the office", "Remember that I owe Al a pound", "This is the office"):
        service.client.ask(note)
    service.process.terminate()
    service.process.wait()
    # The tiny models find nothing again.
    with closing(LocalRuntime(tiny_settings, tmp_path / "home")) as runtime:
        frame = runtime.store.frames.get(seen["frame"])
        where = {"frame": frame.id, "t": frame.t, "until_t": frame.t, "wall": frame.wall, "box": (0, 0, 0.5, 0.5)}
        for place in ("on the sink", f"on the {MARKUP}"):
            runtime.store.whereabouts.add(Whereabouts(subject="mug", place=place, put_down=True, **where))
        for start, place, room in ((100, None, "in a garden"), (200, 1, ""), (300, None, "")):
            span = StreamSpan(frame.recording, start, start + (30 if start < 300 else 5))
            runtime.store.stays.add(NewStay(span, place, room, ("plant", "tap"), "encoder", None))
    service = serve("push")
    page = visit(service, **PHONE)
    go_to(page, "Things")
    expect(page.locator("#places h3")).to_have_text(["the office", "In a garden"])
    expect(page.locator("#places > li").last).to_contain_text("Plant and tap in view. 2 visits, the last")
    expect(page.locator("#left-things > li")).to_contain_text([f"mugPut down on the {MARKUP}"])
    expect(page.locator("#left-things img")).to_have_attribute("src", re.compile(f"/frames/{frame.id}"))
    page.get_by_role("button", name="Edit: ").first.click()
    expect(page.locator("#editor-words")).to_have_attribute("maxlength", str(MAX_DESCRIPTOR))
    button(page, "Cancel").click()
    go_to(page, "Device")
    expect(page.locator("#model")).to_contain_text(" answers")
    expect(page.locator("#model")).not_to_contain_text("`")
    expect(page.locator("#figures")).to_contain_text(re.compile(r"Storage[\d.]+ MB of 20 GB"))
    service.client.forget(None, None, everything=True)
    expect(page.locator("#places > li, #left-things > li")).to_have_count(0)
