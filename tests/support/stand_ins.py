"""Stand-ins for a Jetson: JetPack 6's Python with its old packages, and an aarch64 Python under qemu-user.

They are made from conda-forge's Pythons and PyPI's wheels, and kept between runs.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from filelock import FileLock

from support.programs import program
from wearbuddy import Settings

ROOT = Path(__file__).parents[2]
LOCK = ROOT / ".ci" / "locked-numpy1.txt"
_KEPT = Settings().cache / "stand-ins"
_AARCH64_LIBRARIES = Path("/usr/aarch64-linux-gnu/lib")
# pip chooses dependencies by these, and wheels by the interpreter's own platform.
_LOOKS_LIKE_TEGRA = """
import platform, sys
if "pip" in sys.orig_argv:
    platform.machine = lambda: "aarch64"
    platform.release = lambda: "5.15.148-tegra"
"""


def _kept(name, make, *inputs):
    """The folder that `make` fills. It is made again when this file or any of `inputs` changes."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in (Path(__file__), *inputs))).hexdigest()[:12]
    folder = _KEPT / f"{name}-{digest}"
    _KEPT.mkdir(parents=True, exist_ok=True)
    with FileLock(_KEPT / f"{name}.lock"):
        if not (folder / "ready").exists():
            for outdated in _KEPT.glob(f"{name}-*"):
                shutil.rmtree(outdated)
            make(folder)
            (folder / "ready").touch()
    return folder


def _python_3_10(folder, *options):
    create = [program("micromamba"), "create", "-q", "-y", "-p", folder, "-c", "conda-forge", *options]
    subprocess.run([*create, "python=3.10", "pip"], check=True)


def jetpack_python():
    """Python 3.10 as Ubuntu 22.04 has it: a venv starts with pip 22.0.2, and the system's packages are as old."""

    def make(folder):
        _python_3_10(folder)
        pip = [folder / "bin/python", "-m", "pip", "-q"]
        ensurepip = folder / "lib/python3.10/ensurepip"
        old = ["pip==22.0.2", "setuptools==59.6.0"]
        subprocess.run([*pip, "download", "--no-deps", "-d", ensurepip / "_bundled", *old], check=True)
        source = (ensurepip / "__init__.py").read_text()
        source = re.sub(r"(?m)^_PIP_VERSION = .*", '_PIP_VERSION = "22.0.2"', source)
        source = re.sub(r"(?m)^_SETUPTOOLS_VERSION = .*", '_SETUPTOOLS_VERSION = "59.6.0"', source)
        (ensurepip / "__init__.py").write_text(source)
        subprocess.run([*pip, "install", *old, "packaging==21.3", "numpy==1.21.5", "wheel==0.37.1"], check=True)
        (folder / "lib/python3.10/sitecustomize.py").write_text(_LOOKS_LIKE_TEGRA)

    return _kept("jetpack-6", make) / "bin/python"


def empty_wheel(folder, name, version):
    """For a package that cannot be built without CUDA."""
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")


def aarch64_python():
    """A folder with Python 3.10 for aarch64, and the wheels that JetPack 6 would get."""

    def make(folder):
        _python_3_10(folder, "--platform", "linux-aarch64")
        wheels = ["numba", "onnxruntime", "pillow", "pydantic", "tokenizers"]
        install = [sys.executable, "-m", "uv", "pip", "install", "-q", "--system-certs", "--only-binary", ":all:"]
        install += ["--python", sys.executable, "--python-version", "3.10"]
        install += ["--python-platform", "aarch64-manylinux_2_35", "--target", folder / "wheels"]
        subprocess.run([*install, "--constraint", LOCK, *wheels], check=True)

    return _kept("aarch64", make, LOCK)


def on_aarch64(system, *arguments):
    """Runs that Python. A file under the folder `system` hides the one at the same path from the root."""
    qemu = program("qemu-aarch64")
    if not _AARCH64_LIBRARIES.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("libc6-arm64-cross is not installed")
    folder = aarch64_python()
    if not (system / "lib").exists():
        (system / "lib").symlink_to(_AARCH64_LIBRARIES)
    path = [folder / "wheels", ROOT / "edge", ROOT / "kernels", ROOT / "models"]
    env = {"PYTHONPATH": os.pathsep.join(map(str, path)), "NUMBA_CACHE_DIR": folder / "numba"}
    command = [qemu, "-cpu", "cortex-a76", "-L", system, folder / "bin/python3.10", *arguments]
    return subprocess.run(command, env=env, cwd=system, capture_output=True, text=True, check=False)
