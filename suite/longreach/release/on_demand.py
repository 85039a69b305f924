"""`reach`, the release that ships with Longreach. Its data files are built when first read."""

import logging
import shutil
import tempfile
import threading
from collections import deque
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import orjson
import zstandard
from filelock import FileLock

from longreach.core.case import Case
from longreach.core.manifest import FileInfo, Manifest
from longreach.corpus.tokenizer import DEFAULT
from longreach.errors import DefectError, InputError, suggest
from longreach.formats.cases import case_line, parse_cases
from longreach.formats.manifest import MANIFEST, digest_of, manifest_bytes
from longreach.paths import TASKS
from longreach.release.build import finish_release
from longreach.release.reader import Release
from longreach.release.recipe import from_manifest, from_suite
from longreach.release.workers import FileBuilder, FileKey
from longreach.release.writer import ReleaseWriter
from longreach.spec.load import load_suite

log = logging.getLogger("longreach")

FROZEN = TASKS / "reach" / "frozen"
_CASES = "cases.jsonl.zst"


def frozen_manifest() -> Manifest:
    """The tests check it against its schema, which would delay each first request."""
    manifest: Manifest = orjson.loads((FROZEN / MANIFEST).read_bytes())
    return manifest


def _packed_cases() -> bytes:
    return (FROZEN / _CASES).read_bytes()


def frozen_cases() -> list[Case]:
    """In the order of the manifest's files and their lines."""
    return parse_cases(zstandard.decompress(_packed_cases()))


class OnDemand(Release):
    """Keeps its data files under `folder`. Each is checked against the manifest before use."""

    def __init__(self, folder: Path, tasks: Collection[str] | None = None) -> None:
        """With only some `tasks`, it is the release that `build reach --tasks` makes."""
        self.folder, self._whole = folder, frozen_manifest()
        self.manifest = _part(self._whole, tasks) if tasks else self._whole
        self._checked: set[str] = set()
        self._lock = threading.Lock()

    @cached_property
    def cases(self) -> list[Case]:
        return [case for case in frozen_cases() if case.task in self.manifest["tasks"]]

    def stored_cases(self) -> list[Case] | bytes:
        """The cases for a reply store. Those of the whole release are compressed already."""
        return _packed_cases() if self.manifest is self._whole else self.cases

    def lines(self, file: FileInfo) -> Iterator[bytes]:
        with self._lock:
            if file["path"] not in self._checked:
                (self.folder / ".locks").mkdir(parents=True, exist_ok=True)
                with FileLock(self.folder / ".locks" / "data"):  # against other processes
                    if not self._is_sound(file):
                        self._build(file)
                self._checked.add(file["path"])
        return super().lines(file)

    def _is_sound(self, file: FileInfo) -> bool:
        if not (self.folder / file["path"]).exists():
            return False
        try:
            deque(super().lines(file), maxlen=0)
        except DefectError:
            log.warning("%s is not that of this release, and is built again.", file["path"])
            return False
        return True

    @cached_property
    def _builder(self) -> FileBuilder:
        recipe = from_manifest(self.manifest, {}, None)
        return FileBuilder(recipe, self.folder / ".unfinished", compress=True)

    def _build(self, file: FileInfo) -> None:
        scratch, target = self.folder / ".unfinished", self.folder / file["path"]
        try:
            built = self._builder.build(FileKey(file["task"], file["length"]), lambda items: None)
            if built.file != file:
                raise DefectError(
                    f"{file['path']} does not build to the bytes that the manifest of `reach` "
                    "describes, so its scores would not compare. Install Longreach again."
                )
            target.parent.mkdir(parents=True, exist_ok=True)
            (scratch / file["path"]).replace(target)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _part(whole: Manifest, tasks: Collection[str]) -> Manifest:
    for name in tasks:
        if name not in whole["tasks"]:
            raise InputError(f"`reach` has no task '{name}'. {suggest(name, whole['tasks'])}")
    kept = {name: task for name, task in whole["tasks"].items() if name in tasks}
    if kept.keys().isdisjoint(headline := whole["suite"]["headline"]):
        raise InputError(f"--tasks names no headline task. Add one of: {', '.join(headline)}.")
    if kept == whole["tasks"]:
        return whole
    read = {(task["spec"] or {}).get("items", {}).get("source") for task in kept.values()}
    part = whole.copy()
    part["name"], part["tasks"] = "-".join([whole["name"], *kept]), kept
    part["sources"] = {name: source for name, source in whole["sources"].items() if name in read}
    part["files"] = [file for file in whole["files"] if file["task"] in kept]
    part["digest"] = digest_of(part)
    return part


def freeze() -> None:
    """Compile `reach` from its task files, keeping only its manifest and cases."""
    suite = load_suite(TASKS / "reach")
    options: dict[str, Any] = {"lengths": None, "samples": None, "measure": None, "sources": {}}
    recipe = from_suite(suite, seed=0, tokenizer=DEFAULT, **options)
    builder = FileBuilder(recipe, None, compress=True)
    cases = builder.cases = {}
    keys = [
        FileKey(name, n) for name, order in sorted(recipe.orders.items()) for n in order.lengths
    ]
    built = [builder.build(key, lambda items: None) for key in keys]
    with tempfile.TemporaryDirectory() as scratch, ReleaseWriter(Path(scratch)) as writer:
        manifest = finish_release(writer, recipe, built, None, None, suite.version)
    lines = b"".join(case_line(case) for key in keys for case in cases[key])
    tight = zstandard.ZstdCompressionParameters.from_level(19, window_log=25)
    FROZEN.mkdir(exist_ok=True)
    (FROZEN / _CASES).write_bytes(
        zstandard.ZstdCompressor(compression_params=tight).compress(lines)
    )
    (FROZEN / MANIFEST).write_bytes(manifest_bytes(manifest))
