#!/usr/bin/env bash
# Install trainlets and its workflow into .venv (or $VENV), at the tested versions.
# More extras may be named: ./install.sh dev,gpu
set -euo pipefail
cd "$(dirname "$0")"
venv=${VENV:-.venv}
# The tested version, where the machine has it.
python=$(command -v "python$(cat .python-version)" || echo python3)

# MediaPipe links to four graphics libraries, which servers and containers often lack.
probe='import ctypes; [*map(ctypes.CDLL, "libEGL.so.1 libGLESv2.so.2 libGL.so.1 libglib-2.0.so.0".split())]'
if command -v apt-get >/dev/null && ! "$python" -c "$probe" 2>/dev/null; then
    packages="libegl1 libgles2 libgl1 libglib2.0-0"
    echo "Installing $packages with apt-get"
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo sh -c "apt-get update -qq && apt-get install -y -qq --no-install-recommends $packages" ||
        echo "That failed: face detection needs $packages" >&2
fi

[ -x "$venv/bin/pip" ] || "$python" -m venv "$venv"
"$venv/bin/pip" install --quiet --constraint constraints.txt --editable ".[workflow${1:+,$1}]"
