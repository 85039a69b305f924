"""Installs PyTorch's CPU build on Linux without an NVIDIA GPU, where PyPI's has 3 GB of CUDA.

It leaves the choice to pip where pip has been pointed at packages of the user's own.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

PINS = Path(__file__).resolve().parents[1] / "constraints.txt"

if __name__ == "__main__" and sys.platform == "linux" and not shutil.which("nvidia-smi"):
    pip = [sys.executable, "-m", "pip"]
    settings = subprocess.check_output([*pip, "config", "list"], text=True)
    if not re.search("index-url|find-links", settings):
        index = ["--index-url", "https://download.pytorch.org/whl/cpu"]
        command = [*pip, "install", "--quiet", "--no-compile", "--no-deps", "-c", PINS, *index]
        if subprocess.run([*command, "torch"]).returncode:
            print("PyTorch's CPU build was not found, so PyPI's is taken.", file=sys.stderr)
