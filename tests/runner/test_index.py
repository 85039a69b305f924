import pytest

from longreach import build
from longreach.errors import DefectError
from longreach.release.reader import Release
from longreach.runner.index import Index
from longreach.runner.strategies import Strategy


@pytest.fixture(params=[False, True], ids=["plain", "compressed"])
def index(request, tmp_path):
    options = {"lengths": "256,512", "samples": 4, "progress": False}
    build("starter/needle", tmp_path / "release", compress=request.param, **options)
    return Index(Release(tmp_path / "release"), Strategy())


def test_records_are_read_in_any_order(index):
    release, order = index.release, [2, 7, 3, 0, 0, 4, 1]
    records = [record for file in release.manifest["files"] for record in release.records(file)]
    assert list(index.read(index.load(order))) == [records[position] for position in order]


@pytest.mark.parametrize("change", ["cut", "edited", "removed"])
def test_a_file_that_changes_after_it_was_indexed_is_not_read(index, change):
    path = index.release.folder / index.manifest["files"][0]["path"]
    content = path.read_bytes()
    path.write_bytes(content[:-200] + b"x" * 200 * (change == "edited"))
    if change == "removed":
        path.unlink()
    with pytest.raises(DefectError, match="changed after the build"):
        list(index.read(index.load([3])))
