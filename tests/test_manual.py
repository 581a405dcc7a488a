"""The manual's commands and its example are run, and its tables are held to the code."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from wearbuddy import Settings
from wearbuddy_tools.demo import sample_photo, write_walk

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_readmes_commands(real_bundle, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("WEARBUDDY_BUNDLE", str(real_bundle.folder))
    monkeypatch.setenv("WEARBUDDY_PORT", "0")
    write_walk(tmp_path / "walk.mp4", [("coffee", 4), ("chelsea", 3)])
    sample_photo("coffee").save(tmp_path / "mug.jpg")
    lines = [shlex.split(line, comments=True) for block in blocks("README.md", "sh") for line in block.splitlines()]
    for line in (line for line in lines if line[0] == "make"):
        subprocess.run([*line, "--dry-run"], cwd=ROOT, check=True)
    commands = [line[1:] for line in lines if line[0] == "wearbuddy"]
    assert len(commands) > 3
    for command in commands:
        if command[0] != "run":
            assert cli(*command, cwd=tmp_path).returncode == 0
            continue
        with subprocess.Popen([sys.executable, "-m", "wearbuddy_tools", *command], stdout=subprocess.PIPE) as service:
            ready = service.stdout.readline()
            service.terminate()
        assert ready.startswith(b"Ready")


def test_the_python_example(real_bundle):
    (example,) = blocks("docs/api.md", "python")
    env = os.environ | {"WEARBUDDY_BUNDLE": str(real_bundle.folder)}
    printed = subprocess.check_output([sys.executable, "-c", example], env=env, text=True)
    assert re.search(r"(?i)\bcat\b.*\[0\.0", printed)


def test_every_setting_is_described():
    assert [name for name in Settings.model_fields if f"`{name}`" not in (ROOT / "docs/commands.md").read_text()] == []


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    assert [link for link in re.findall(r"\]\(([^)#]+)", page.read_text()) if not (page.parent / link).exists()] == []
