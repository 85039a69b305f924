"""The samples that went wrong, for a person to read."""

from itertools import chain, islice, zip_longest

from longreach.analysis.estimate import rounded
from longreach.analysis.result import Failure
from longreach.core.columns import TRIED, SampleTable
from longreach.core.sample import Run, Sample


def failed_samples(run: Run, most: int) -> list[Failure]:
    """Up to `most` samples that are not fully right, taken in turn from every task and length."""
    cells: dict[tuple[int, str], list[Sample]] = {}
    for sample in SampleTable.of(run.samples).where(TRIED) if most else ():
        if (sample.score or 0) < 1:
            cells.setdefault((sample.case.length, sample.case.task), []).append(sample)
    turns = zip_longest(*(cells[key] for key in sorted(cells, key=lambda key: -key[0])))
    return [
        {
            "model": run.model,
            "strategy": run.strategy,
            "release": run.manifest["digest"],
            "id": sample.case.id,
            "status": sample.status,
            "score": None if sample.score is None else rounded(100 * sample.score),
            "question": sample.case.question,
            "answers": sample.case.answers,
            "reply": sample.reply,
            "note": sample.note,
        }
        for sample in islice(filter(None, chain.from_iterable(turns)), min(most, len(run.samples)))
    ]
