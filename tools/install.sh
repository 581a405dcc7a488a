#!/usr/bin/env bash
# Sets up $VENV with the locked versions and the extras named as arguments. Does nothing if that is done already.
set -euo pipefail
cd "$(dirname "$0")/.."
PYTHON=${PYTHON:-python3} VENV=${VENV:-.venv} LOCKED=${LOCKED:-.ci/locked.txt}

fail() { echo "wearbuddy: $*" >&2; exit 1; }
digest() { sha256sum | cut -c1-16; }

extras=$(IFS=,; echo "$*")
stamp=$VENV/.installed-$( (echo "$PWD $extras ${CMAKE_ARGS:-}"; cat pyproject.toml "$LOCKED" tools/install.sh) | digest)
[ -e "$stamp" ] && exit 0

"$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 10))' || fail "Python 3.10 or newer is needed. Set PYTHON to one."
[ -x "$VENV/bin/pip" ] || "$PYTHON" -m venv "$VENV" || fail "Cannot make a virtual environment. Install python3-venv."
pip() { "$VENV/bin/python" -m pip --disable-pip-version-check "$@" >&2; }

# llama.cpp is compiled for this processor, so its wheel is kept by version, processor and build flags.
llama=$(grep -m1 -o '^llama-cpp-python==[0-9.]*' "$LOCKED")
build=$( (echo "$llama ${CMAKE_ARGS:-}"; grep -m1 -E '^(flags|Features)' /proc/cpuinfo) | digest)
wheels=${XDG_CACHE_HOME:-$HOME/.cache}/wearbuddy/wheels/$build
if ! compgen -G "$wheels/*.whl" >/dev/null; then
  command -v c++ >/dev/null || fail "A C++ compiler is needed to build llama.cpp. Install build-essential."
  echo "Building llama.cpp, once. This takes about ten minutes on two cores." >&2
  CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)} pip wheel --no-deps --no-cache-dir -w "$wheels" "$llama"
fi
pip install --force-reinstall --no-deps "$wheels"/*.whl
pip install --constraint "$LOCKED" --editable ".[$extras]"
touch "$stamp"
