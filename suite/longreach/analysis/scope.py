"""Which runs and lengths a report sets side by side."""

import hashlib
from dataclasses import replace

import numpy as np
import orjson

from longreach.core.columns import SampleTable
from longreach.core.lengths import format_length
from longreach.core.manifest import Manifest
from longreach.core.sample import Run
from longreach.errors import InputError


def design_of(manifest: Manifest) -> str:
    """A hash that releases share if only their tokenizers differ."""
    if not all(info["spec"] for info in manifest["tasks"].values()):
        return manifest["digest"]  # imported prompts: nothing says how they were made
    design = {
        **{key: manifest.get(key) for key in ("compiler", "seed", "suite", "tasks")},
        "sources": {name: source["sha256"] for name, source in manifest.get("sources", {}).items()},
        "files": [(file["task"], file["length"], file["records"]) for file in manifest["files"]],
    }
    return "sha256:" + hashlib.sha256(orjson.dumps(design)).hexdigest()


def cut_to(run: Run, longest: int) -> Run:
    """The run without its longer lengths. Its cost is that of the samples that are left."""
    whole = SampleTable.of(run.samples)
    samples = whole.take(np.flatnonzero([case.length <= longest for case in whole.cases]))
    if len(samples) == len(whole):
        return run
    manifest = run.manifest.copy()
    manifest["files"] = [file for file in manifest["files"] if file["length"] <= longest]
    manifest["tasks"] = {
        name: info | {"lengths": lengths}
        for name, info in manifest["tasks"].items()
        if (lengths := [length for length in info["lengths"] if length <= longest])
    }
    if not samples:
        shortest = format_length(min(case.length for case in whole.cases))
        raise InputError(
            f"--up-to {format_length(longest)} leaves nothing of {manifest['name']}, "
            f"whose shortest length is {shortest}."
        )
    cost = None if run.cost is None else round(sum(filter(None, samples.values("cost"))), 9)
    return replace(run, manifest=manifest, samples=samples, cost=cost)
