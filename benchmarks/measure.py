"""What `measure` sends and pays to find a planted limit, over HTTP with a real prefix cache.

    python benchmarks/measure.py [--window 128K] [--shape cliff|slope] [--start]

The model is scripted. It bills a cached token at a tenth of the price. The folder and Longreach's
cache are empty at the start. --start stops at the first real request.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import lru_cache
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from longreach.corpus.tokenizer import load_tokenizer
from provider import Cache, Provider, reach_reader

PRICE = {"input": 1, "cached_input": 0.1, "output": 4}
SHAPES = {
    "cliff": lambda tokens: 0.97 if tokens <= 33_000 else 0.4,
    "slope": lambda tokens: 0.97 - 0.15 * (tokens / 40_000) ** 0.6,  # 85% of its base near 45K
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--window", default="128K")
    parser.add_argument("--shape", choices=SHAPES, default="cliff")
    parser.add_argument("--start", action="store_true")
    options = parser.parse_args()
    once = lru_cache(16)(load_tokenizer("o200k_base").count)

    def count(text: str) -> int:
        context, gap, question = text.rpartition("\n\n")
        return once(context + gap) + once.__wrapped__(question)

    provider = Provider(reach_reader(SHAPES[options.shape]), cache=Cache(), count=count)
    with provider, tempfile.TemporaryDirectory() as folder:
        profile = Path(folder, "model.yaml")
        profile.write_text(json.dumps({"model": "openai/scripted", "price": PRICE}))
        command = [sys.executable, "-m", "longreach", "measure", "-m", profile, "--format", "json"]
        command += ["--api-base", provider.url, "--window", options.window, "-o", f"{folder}/out"]
        env = os.environ | {"LONGREACH_CACHE": f"{folder}/cache"}
        start = time.monotonic()
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=env) as process:
            while not provider.requests and process.poll() is None:
                time.sleep(0.05)
            first = provider.requests[0].time - start
            print(f"first real request after {first:.1f} s; the goal is 10 s")
            if options.start:
                process.kill()
                return
            printed, _ = process.communicate()
        seconds, used = time.monotonic() - start, os.times()
    (result,) = json.loads(printed)["results"]
    sent = sum(say.prompt_tokens for _, say in provider.answered)
    billed = sent - 0.9 * sum(say.cached_tokens for _, say in provider.answered)
    print(f"effective: {result['effective']}")
    print(f"{len(provider.requests):,} requests with {sent:,} tokens")
    print(f"billed as {billed:,.0f} tokens, {billed / sent:.1%} of the uncached price")
    print(f"{seconds:.0f} s in all, with {used.children_user + used.children_system:.0f} s of CPU")


if __name__ == "__main__":
    main()
