"""How the CPU time of `report`, `samples` and the leaderboard grows at ten times the size.

python benchmarks/growth.py [items] [lengths] [models] [groups] [frontier]

The models all score alike, so that no pair of them can be ranked without a comparison.
"""

import os
import random
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import longreach
import longreach.leaderboard.commands
import longreach.views.report
import longreach.views.samples
from boards import cases_of
from longreach.cli.app import app
from longreach.release.reader import Release
from releases import make_release
from simulated import noisy, store_runs

COMMANDS = {
    "report": lambda at: longreach.report(at / "runs", output=at / "report.json"),
    "samples": lambda at: app(
        ["samples", f"{at}/runs", "-o", f"{at}/s.csv"], standalone_mode=False
    ),
    "leaderboard add": lambda at: longreach.leaderboard_add(at / "runs", at / "board"),
    "leaderboard build": lambda at: longreach.leaderboard_build(at / "board"),
}


def simulated(folder, items=100, lengths=4, models=10, group=None):
    def join(record):
        record["group"] = (
            group and f"{record['task']}/{int(record['item']) // group}/{record['depth']}"
        )

    sizes = [16 + n for n in range(lengths)]
    release = make_release(folder / "release", ["a", "b"], sizes, items, (0, 0.5, 1), edit=join)
    answers = {f"model-{n}": noisy(lambda case: 0.8, seed=n) for n in range(models)}
    store_runs(folder / "runs", (release.manifest, cases_of(release)), answers)


def frontier(folder, length):
    """The real tasks, whose answers grow with their prompts. A reply lacks some of its lines or
    words."""
    longreach.build("frontier", folder / "release", lengths=[length], samples=3)
    release = Release(folder / "release")
    records = (record for file in release.manifest["files"] for record in release.records(file))
    references = {record.id: record.reference for record in records}
    for model in range(10):
        draw = random.Random(model).random
        replies = [
            {"id": id, "reply": " ".join(word for word in text.split(" ") if draw() < 0.95)}
            for id, text in references.items()
        ]
        longreach.score(folder / "release", replies, folder / "runs", name=f"model-{model}")


AXES = {
    "items": ("100 items, and 1,000", lambda at, n: simulated(at, items=100 * n)),
    "lengths": ("4 lengths, and 40", lambda at, n: simulated(at, lengths=4 * n)),
    "models": ("10 models, and 100", lambda at, n: simulated(at, models=10 * n)),
    "groups": ("The same with groups", lambda at, n: simulated(at, models=10 * n, group=10)),
    "frontier": ("frontier at 4K, and 40K", lambda at, n: frontier(at, 4096 * n)),
}


def cpu_time(work, *arguments):
    """In a process of its own, which has the imports and none of the caches."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            start = time.process_time()
            work(*arguments)
            os.write(writing, str(time.process_time() - start).encode())
        except BaseException:
            sys.excepthook(*sys.exc_info())
        os._exit(0)
    os.close(writing)
    os.waitpid(child, 0)
    with os.fdopen(reading) as pipe:
        return float(pipe.read() or sys.exit("The work failed."))


def measured(write, scale):
    with tempfile.TemporaryDirectory() as scratch:
        cpu_time(write, Path(scratch), scale)
        return [cpu_time(command, Path(scratch)) for command in COMMANDS.values()]


def main(axes):
    print("| Times the CPU (goal: at most 11)", *COMMANDS, sep=" | ", end=" |\n")
    print("| ---" + " | ---:" * len(COMMANDS) + " |")
    for title, write in map(AXES.__getitem__, axes):
        pairs = zip(measured(write, 1), measured(write, 10), strict=True)
        ratios = (f"{large / small:.1f} ({large:.1f} s)" for small, large in pairs)
        print(f"| {title}", *ratios, sep=" | ", end=" |\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or AXES)
