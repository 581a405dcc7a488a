"""Which Jetson this is, if any."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_JETPACKS = {(35,): "5.1", (36, 2): "6.0", (36, 3): "6.0", (36,): "6.1 or 6.2", (38,): "7.0 or 7.1", (39,): "7.2"}


@dataclass(frozen=True)
class Board:
    model: str
    l4t: tuple[int, ...]

    @property
    def jetpack(self) -> str:
        return _JETPACKS.get(self.l4t[:2]) or _JETPACKS.get(self.l4t[:1], "unknown")


def read_system_file(path: Path) -> str:
    with suppress(OSError):
        return path.read_text(errors="replace").strip("\0\n ")
    return ""


def detect_board(root: Path = Path("/")) -> Board | None:
    model = read_system_file(root / "sys/firmware/devicetree/base/model")
    release = re.search(
        r"R(\d+) \(release\), REVISION: (\d+(?:\.\d+)*)", read_system_file(root / "etc/nv_tegra_release")
    )
    if not release and "Orin" not in model:
        return None
    return Board(model or "Jetson", (int(release[1]), *map(int, release[2].split("."))) if release else ())
