"""Scores stored runs one task at a time, so that memory does not grow with their number."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from longreach.core.case import Case
from longreach.core.manifest import Manifest
from longreach.core.sample import Run
from longreach.formats.cases import parse_cases
from longreach.heap import collector_paused
from longreach.scoring.stored import Scores, scored_run
from longreach.store.merging import RunPart, RunsReader, merge
from longreach.store.replies import Store
from longreach.store.rereading import current_table


@dataclass(frozen=True)
class StreamedRun:
    name: str
    parts: list[RunPart]

    @property
    def manifest(self) -> Manifest:
        return self.parts[0].manifest

    def tasks(self, wanted: Collection[str]) -> Iterator[Run]:
        """The run in pieces, each with the samples of one task."""
        with ExitStack() as stack:
            stores = [stack.enter_context(Store(part.folder)) for part in self.parts]
            end = 0
            for task, files in groupby(stores[0].case_lines(self.manifest), lambda own: own[0]):
                lines = [line for _, own in files for line in own]
                start, end = end, end + len(lines)
                if task in wanted:
                    with collector_paused():
                        run = self._scored(stores, start, parse_cases(lines))
                    yield run

    def _scored(self, stores: list[Store], start: int, cases: list[Case]) -> Run:
        parts = [
            part._replace(outcomes=current_table(store, part.run, self.manifest, cases, start))
            for store, part in zip(stores, self.parts, strict=True)
        ]
        return scored_run(merge(self.name, parts, cases, {}), Scores())


def streamed_runs(folders: Iterable[str | Path]) -> list[StreamedRun]:
    """The runs of `load_runs`, under the same names, with none of their samples held yet."""
    with RunsReader(folders) as reader:
        return [StreamedRun(name, parts) for name, parts in reader.named_parts(keep=False)]
