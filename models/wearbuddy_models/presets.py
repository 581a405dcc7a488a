"""Settings that suit a kind of machine. Any setting that is given wins over its preset."""

import re
from pathlib import Path
from typing import Literal

from wearbuddy_models.board import detect_board, read_system_file

PresetName = Literal["cpu", "orin-nano", "orin-nx", "agx-orin", "paper"]

_BOARDS: dict[PresetName, dict[str, object]] = {
    "cpu": {},
    "orin-nano": {"threads": 4, "kv_cache_mb": 256, "workspace_mb": 512, "hot_celsius": 85},
    "orin-nx": {"threads": 6, "kv_cache_mb": 1024, "workspace_mb": 1024, "hot_celsius": 85, "keyframe_gap_seconds": 2},
    "agx-orin": {"threads": 8, "kv_cache_mb": 2048, "workspace_mb": 2048, "hot_celsius": 85, "keyframe_gap_seconds": 1},
}
# MyBuddy filters and grounds with Qwen3.5-0.8B and summarises with 2B. Its answerer is too large for a device.
_PAPER = {
    "filter_model": "unsloth/Qwen3.5-0.8B-GGUF",
    **dict.fromkeys(("summary_model", "answer_model", "bank_model"), "unsloth/Qwen3.5-2B-GGUF"),
    "context_tokens": 4096,
}


def detect_preset(root: Path = Path("/")) -> PresetName:
    """By memory rather than by name: a dev kit's name is its carrier board's, and an 8 GB NX has a Nano's room."""
    if detect_board(root) is None:
        return "cpu"
    total = re.search(r"MemTotal:\s*(\d+)", read_system_file(root / "proc/meminfo"))
    gigabytes = int(total[1]) / 1e6 if total else 0
    return "agx-orin" if gigabytes > 24 else "orin-nx" if gigabytes > 12 else "orin-nano"


def preset_values(name: PresetName, root: Path = Path("/")) -> dict[str, object]:
    return _BOARDS[detect_preset(root)] | _PAPER if name == "paper" else _BOARDS[name]
