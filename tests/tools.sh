#!/usr/bin/env bash
# Installs the programs that some tests need: two browsers for the pages, and bubblewrap to isolate
# model-written code. It uses apt-get if it runs as root, and micromamba if there is one.
set -uo pipefail
cd "$(dirname "$0")/.."
PATH="$PATH:$PWD/.tools/bin"

has() { for name; do command -v "$name" >/dev/null && return; done; return 1; }

missing() {
  has chromium chromium-browser || echo chromium
  has firefox-esr firefox || echo firefox
  has geckodriver || echo geckodriver
  [ "$(uname)" != Linux ] || has bwrap || echo bubblewrap
}

from_debian=$(missing | grep -v geckodriver | sed s/firefox/firefox-esr/)
if [ -n "$from_debian" ] && [ "$(id -u)" = 0 ] && has apt-get; then
  apt-get update -qq && apt-get install -y -qq $from_debian >/dev/null
fi
from_conda=$(missing | grep -v chromium)
if [ -n "$from_conda" ] && has micromamba; then
  [ -d .tools/conda-meta ] && verb=install || verb=create
  micromamba $verb -q -y -p "$PWD/.tools" -c conda-forge $from_conda
fi
[ -z "$(missing)" ] || echo "Some tests will be skipped. To run them, install:" $(missing) >&2
