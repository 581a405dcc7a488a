"""A board, rehearsed: the real install script on a stand-in for JetPack 6, and the real aarch64 wheels under qemu."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import llama_cpp
import pytest

from support.jetson import jetson, with_cores, write_files
from support.stand_ins import LOCK, ROOT, empty_wheel, jetpack_python, on_aarch64
from wearbuddy import Settings

pytestmark = [pytest.mark.jetson, pytest.mark.network]

WHEELS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wearbuddy" / "wheels"
PROGRAM = ROOT / "tests" / "support" / "on_the_board.py"


def locked(package, lock):
    return re.search(rf"(?m)^{package}==(\S+)", lock.read_text())[1]


@pytest.fixture
def board(tmp_path):
    """The environment of a freshly flashed board. Only what needs CUDA or apt is pretended."""
    built = sorted(WHEELS.glob(f"*/llama_cpp_python-{llama_cpp.__version__}-*.whl"), key=os.path.getmtime)
    if not built:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("tools/install.sh has not built llama.cpp here")
    links = tmp_path / "links"
    links.mkdir()
    (links / built[-1].name).symlink_to(built[-1])
    empty_wheel(links, "pycuda", locked("pycuda", ROOT / ".ci" / "locked-cuda12.txt"))
    logs_its_call = f'#!/bin/sh\necho "$(basename "$0") $*" >> {tmp_path}/calls\n'
    programs = dict.fromkeys(("nvcc", "apt-get", "apt-cache"), logs_its_call)
    programs |= {"dpkg": "#!/bin/sh\nexit 1\n", "sudo": '#!/bin/sh\nexec "$@"\n'}
    for path in write_files(tmp_path / "bin", programs).iterdir():
        path.chmod(0o755)
    return {name: value for name, value in os.environ.items() if name not in ("LOCKED", "GPU", "CMAKE_ARGS")} | {
        "PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}",
        "PYTHON": str(jetpack_python()),
        "PYTHONUSERBASE": str(tmp_path / "user"),
        "PIP_FIND_LINKS": f"{links} {os.environ.get('PIP_FIND_LINKS', '')}",
        "PIP_CACHE_DIR": str(WHEELS.parents[1] / "pip"),
        "PIP_NO_COMPILE": "0",  # pip reads this variable inverted
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "VENV": str(tmp_path / "venv"),
        "WEARBUDDY_SYSTEM_ROOT": str(jetson(tmp_path / "root")),
    }


def test_the_install_script_sets_up_a_stock_jetpack_6_for_a_user_without_the_owners_packages(
    board, tiny_bundle, video, tmp_path
):
    owners = [board["PYTHON"], "-m", "pip", "install", "-q", "--user", f"msgpack=={locked('msgpack', LOCK)}"]
    subprocess.run(owners, env=board, check=True)

    installed = subprocess.run([ROOT / "tools/install.sh"], env=board, capture_output=True, text=True, check=False)
    assert installed.returncode == 0, installed.stderr[-3000:]
    assert re.search("apt-get install .*nvidia-l4t-gstreamer nvidia-l4t-dla-compiler", (tmp_path / "calls").read_text())
    packages = {path.name.split("-")[0] for path in (tmp_path / "venv").glob("lib/*/site-packages/*.dist-info")}
    assert packages & {"onnxruntime", "onnxruntime_gpu", "pycuda", "cuda_bindings"} == {
        "onnxruntime",
        "pycuda",
        "cuda_bindings",
    }

    ask = ["ask", "What is this?", "--video", video, "--at", "3", "--bundle", tiny_bundle.folder, "--json"]
    as_the_service = board | {"PYTHONUSERBASE": str(tmp_path / "nobody")}
    asked = subprocess.run(
        [tmp_path / "venv/bin/wearbuddy", *ask], env=as_the_service, capture_output=True, check=False
    )
    assert asked.returncode == 0, asked.stderr.decode()
    assert json.loads(asked.stdout)["evidence"]
    assert b"Qwen/Qwen3.5-2B is not in the bundle" in asked.stderr


def run_on_the_board(system, bundle):
    result = on_aarch64(system, PROGRAM, bundle.folder)
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout)
    assert found["machine"] == "aarch64"
    assert found["rings"] == [None] * 6 + [6, 7, 8, 9]
    first, _, _, second, _, noise = found["clusters"]
    assert (found["clusters"], first != second, noise) == ([first] * 3 + [second] * 2 + [noise], True, -1)
    return found["encoder"]


def test_with_cores_offline_nothing_aborts_and_the_power_mode_is_named(tiny_bundle, tmp_path):
    system = with_cores(jetson(tmp_path / "system"), present=12, online=8)
    assert on_aarch64(system, "-c", "import onnxruntime").returncode == -signal.SIGABRT
    assert "4 cores are offline. Choose a power mode that has every core: `sudo nvpmodel -m 1` (25W)." in (
        run_on_the_board(system, tiny_bundle)
    )


def test_with_cores_offline_the_services_unit_makes_everything_work(tiny_bundle, tmp_path):
    system = with_cores(jetson(tmp_path / "system"), present=12, online=8)
    unit = (ROOT / "tools/wearbuddy.service").read_text()
    source, target = re.search(r"(?m)^BindReadOnlyPaths=/(\S+):/(\S+)", unit).groups()
    (system / target).write_text((system / source).read_text())
    assert run_on_the_board(system, tiny_bundle) > 0.98


def test_the_doctor_names_the_power_mode_too(cli, tmp_path):
    system = with_cores(jetson(tmp_path / "system"), present=12, online=8)
    env = os.environ | Settings(system_root=system).as_variables()
    checks = {each["name"]: each for each in map(json.loads, cli("doctor", "--json", env=env).stdout.splitlines())}
    assert (checks["power mode"]["found"], checks["power mode"]["status"]) == ("15W, with 4 cores offline", "warn")
    assert "nvpmodel -m 1" in checks["power mode"]["remedy"]
