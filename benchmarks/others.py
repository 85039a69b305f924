"""The generators of lm-eval and needlehaystack beside `build`, on the same kinds of prompt.

    pip install --no-deps lm-eval==0.4.13 needlehaystack==0.1.0 && pip install nltk wonderwords
    LONGREACH_TEST_DATA=FOLDER python benchmarks/others.py

Only their generators are loaded: the rest of the two packages cannot share an environment.

Each generator is a function called in this process, with its modules and the tokenizer loaded.
Longreach's also reads its task and corpus, and hashes and writes its files. The last column is
Longreach's whole command, for which the others have no counterpart here.
"""

import asyncio
import importlib
import importlib.util
import logging
import os
import runpy
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean, median
from types import SimpleNamespace

import tiktoken
from build import ROUNDS, build, cpu, one_pass, sources

import longreach
from longreach.corpus.tokenizer import load_tokenizer
from longreach.release.reader import Release

os.environ["TQDM_DISABLE"] = "1"
LENGTH = 32768
count = load_tokenizer().count  # also lets tiktoken find its vocabulary offline
ENCODING = tiktoken.get_encoding("o200k_base")


def folder_of(package):
    return Path(importlib.util.find_spec(package).origin).parent


def lm_eval(haystack):
    with tempfile.TemporaryDirectory() as scratch:
        # Or it downloads a sentence splitter, which these haystacks do not use.
        Path(scratch, "tokenizers/punkt_tab").mkdir(parents=True)
        os.environ["NLTK_DATA"] = scratch
        importlib.import_module("nltk").data.path.append(scratch)
        niah = runpy.run_path(str(folder_of("lm_eval") / "tasks/ruler/prepare_niah.py"))

    def generate():
        samples = niah["generate_samples"](
            niah["get_haystack"](haystack),
            lambda text: SimpleNamespace(input_ids=ENCODING.encode_ordinary(text)),
            max_seq_length=LENGTH,
            template="Find the {type_needle_v}.\n{context}\nWhich belong to {query}?",
            type_haystack=haystack,
            type_needle_k="words",
            type_needle_v="numbers",
        )
        return [sample["input"] for sample in samples]

    return generate


def needlehaystack():
    sys.modules["needlehaystack.evaluators"] = SimpleNamespace(Evaluator=object)
    sys.modules["needlehaystack.providers"] = SimpleNamespace(ModelProvider=object)
    model = SimpleNamespace(
        model_name="none",
        encode_text_to_tokens=ENCODING.encode_ordinary,
        decode_tokens=lambda tokens, length=None: ENCODING.decode(tokens[:length]),
    )
    tester = importlib.import_module("needlehaystack").LLMNeedleHaystackTester(
        model,
        needle="The code is 4821379.",
        retrieval_question="What is the code?",
        context_lengths=[LENGTH],
    )
    # It shares no work between prompts, so 50 cost as much each as 500.
    return lambda: [asyncio.run(tester.generate_context(LENGTH, 2 * n)) for n in range(50)]


def passes(generate):
    start = time.process_time()
    prompts = generate()
    middle = time.process_time()
    return (middle - start) / len(prompts) / fmean(cpu(count, each) for each in prompts[::5])


def ours(task, samples=500):
    with tempfile.TemporaryDirectory() as out:
        options = {"lengths": [LENGTH], "samples": samples, "sources": sources()}
        seconds = cpu(longreach.build, f"ruler/{task}", out, progress=False, **options)
        return seconds / one_pass(Release(Path(out)))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    ours("vt", samples=1)  # loads Longreach's modules
    print("| A needle at 32K, in tiktoken passes | Longreach | Other | Ahead | The command |")
    print("| --- | --- | --- | --- | --- |")
    for label, task, name, generate in (
        ("In repeated sentences", "niah_single_1", "lm-eval", lm_eval("repeat")),
        ("Among lookalikes", "niah_multikey_2", "lm-eval", lm_eval("needle")),
        ("In prose", "niah_single_2", "needlehaystack", needlehaystack()),
    ):
        own, other = median(ours(task) for _ in range(ROUNDS)), passes(generate)
        command = build("32K", 500, tasks=[task], recount=True)
        whole = command.cpu / command.one_pass
        row = [label, f"{own:.2f}", f"{name}: {other:.2f}", f"{other / own:.1f} times"]
        print("|", " | ".join(row), f"| {whole:.2f} |", flush=True)
