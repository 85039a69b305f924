"""Views of the `release` that a module of tests builds."""

from collections import defaultdict

import pytest

from building import read_records
from longreach.core.case import Case
from longreach.metrics.scorers import score_reply
from longreach.release.reader import Release


@pytest.fixture(scope="module")
def records(release):
    by_task = defaultdict(list)
    for record in read_records(release):
        by_task[record["task"]].append(record)
    return by_task


@pytest.fixture(scope="module")
def scores(release):
    """From a record and a reply to the published and the strict score."""
    opened = Release(release)
    files = opened.manifest["files"]
    cases = {record.id: Case.of(record) for file in files for record in opened.records(file)}
    tasks = opened.manifest["tasks"]
    return lambda r, reply: score_reply(tasks[r["task"]]["score"], reply, cases[r["id"]])
