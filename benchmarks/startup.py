"""How long the commands that do no heavy work take, against Python with nothing to do.

python benchmarks/startup.py
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

ROUNDS = 9
ONE_TASK = str(Path(__file__).parents[1] / "tasks/ruler/vt.yaml")
COMMANDS = {
    "--help": ["--help"],
    "list": ["list"],
    "validate FILE": ["validate", ONE_TASK],
    "validate": ["validate"],
}


def seconds(*words):
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        subprocess.run([sys.executable, *words], check=True, capture_output=True, env=env)
        times.append(time.perf_counter() - start)
    return median(times)


if __name__ == "__main__":
    bare = seconds("-c", "pass")
    print("| Command | Goal | Measured |\n| --- | --- | --- |")
    for label, words in COMMANDS.items():
        found = seconds("-m", "longreach", *words)
        goal = "none" if label == "validate" else "under 0.5 s"
        print(f"| `{label}` | {goal} | {found:.2f} s, {found / bare:.0f} times bare Python |")
