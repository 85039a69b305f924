"""One release's folder in a leaderboard.

manifest.json          as in the release
cases/<task>.jsonl     the release without its prompts; with groups, one cases.jsonl.zst
exhibits.jsonl         excerpts of distractors and chat turns, for the site
results/<model>.json   one for each model and strategy
table.*, chart.svg     generated
"""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from longreach.analysis.result import Result
from longreach.core.columns import SampleTable
from longreach.core.manifest import Manifest
from longreach.core.sample import Run
from longreach.errors import DefectError, InvalidFileError, Problem
from longreach.formats.cases import cases_path, read_cases, write_cases
from longreach.formats.exhibits import EXHIBITS, read_exhibits
from longreach.formats.files import read_text, write_bytes
from longreach.formats.manifest import MANIFEST, manifest_bytes, parse_manifest
from longreach.formats.packed_cases import PACKED, read_packed, write_packed
from longreach.formats.results import read_stored_result
from longreach.leaderboard.proof import Prover

GENERATED = re.compile(r"table(-\d+)?\.(md|csv|json|tex)|chart(-\d+)?\.svg")


@dataclass
class Shelf:
    """What a release's folder holds: the runs that were proved, and the faults of the rest."""

    folder: Path
    runs: list[Run] = field(default_factory=list)
    checksums: list[dict[str, str]] = field(default_factory=list)  # for each run
    results: list[Result] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def release_folders(root: Path) -> list[Path]:
    marks = (MANIFEST, "cases", "results")
    return sorted({path.parent for mark in marks for path in root.glob(f"*/{mark}")})


def load_shelves(root: Path, *, run_code: bool = False) -> list[Shelf]:
    shelves = []
    digests: dict[str, Path] = {}
    for folder in release_folders(root):
        shelves.append(shelf := Shelf(folder))
        try:
            manifest = _manifest(folder)
            if (first := digests.setdefault(manifest["digest"], folder)) != folder:
                raise DefectError(f"the same release is in {first}. Move its results there.")
            shelf.problems += _strays(folder, manifest)
            _load_results(shelf, manifest, run_code)
        except InvalidFileError as error:
            shelf.problems += error.problems
        except DefectError as error:
            shelf.problems.append(Problem(str(folder), None, str(error)))
    return shelves


def folder_for(root: Path, manifest: Manifest) -> Path:
    """Where the release is, or else a new folder named after it."""
    for folder in release_folders(root):
        if (folder / MANIFEST).exists() and _manifest(folder)["digest"] == manifest["digest"]:
            return folder
    name = f"{manifest['name']}-{manifest['version']}"
    if (root / name / MANIFEST).exists():
        name += "-" + manifest["digest"].removeprefix("sha256:")[:8]
    return root / name


def result_path(folder: Path, run: Run) -> Path:
    """A run's file. A hash tells apart names that differ only in case or punctuation."""
    name = f"{run.model} {run.strategy or ''}"
    stem = "-".join(re.findall(r"[a-z0-9]+(?:\.[0-9][a-z0-9]*)*", name.lower()))[:100] or "model"
    plain = folder / "results" / f"{stem}.json"
    hashed = plain.with_stem(f"{stem}-{hashlib.sha256(name.encode()).hexdigest()[:8]}")
    if hashed.exists():
        return hashed
    try:
        there = read_stored_result(plain)
    except InvalidFileError:
        return plain
    return plain if (there["model"], there["strategy"]) == (run.model, run.strategy) else hashed


def store_release(folder: Path, run: Run) -> None:
    """Writes the cases, and the manifest if there is none: the first name and version stay."""
    cases = SampleTable.of(run.samples).cases
    if any(case.group for case in cases):
        write_packed(folder, run.manifest, cases)
    else:
        write_cases(folder, cases)
    if not (folder / MANIFEST).exists():
        write_bytes(folder / MANIFEST, manifest_bytes(run.manifest))


def _manifest(folder: Path) -> Manifest:
    return parse_manifest(read_text(folder / MANIFEST).encode(), str(folder / MANIFEST))


def _load_results(shelf: Shelf, manifest: Manifest, run_code: bool) -> None:
    read = read_packed if (shelf.folder / PACKED).exists() else read_cases
    prover = Prover(manifest, read(shelf.folder, manifest), run_code)
    exhibits = read_exhibits(shelf.folder / EXHIBITS)
    entrants: dict[tuple[str, str | None], Path] = {}
    for path in sorted(shelf.folder.glob("results/[!.]*.json")):
        try:
            run, results, checksums = prover.prove(path)
        except InvalidFileError as error:
            shelf.problems += error.problems
            continue
        if (first := entrants.setdefault((run.model, run.strategy), path)) != path:
            cause = f"'{run.model}' already has a result, in {first.name}. Remove one."
            shelf.problems.append(Problem(str(path), None, cause))
        shelf.runs.append(replace(run, exhibits=exhibits))
        shelf.checksums.append(checksums)
        shelf.results += results


def _strays(folder: Path, manifest: Manifest) -> Iterator[Problem]:
    plain = [cases_path(folder, task) for task in manifest["tasks"]]
    known = {folder / MANIFEST, *([folder / PACKED] if (folder / PACKED).exists() else plain)}
    known |= {folder / EXHIBITS, *folder.glob("results/*.json")}
    for path in sorted(folder.rglob("[!.]*")):
        generated = path.parent == folder and GENERATED.fullmatch(path.name)
        if not (path in known or generated or path.is_dir()):
            yield Problem(str(path), None, "the file is no part of a leaderboard. Remove it.")
