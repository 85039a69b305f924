"""The frozen `reach`. `make check-reach` rebuilds all of it."""

import pytest

import longreach
from longreach.errors import DefectError
from longreach.formats.cases import hash_cases
from longreach.formats.manifest import read_manifest
from longreach.formats.records import parse_record, record_line
from longreach.release.on_demand import FROZEN, OnDemand, frozen_cases, frozen_manifest


def shortest(release, task):
    return next(file for file in release.manifest["files"] if file["task"] == task)


def test_the_task_files_still_give_the_frozen_release(tmp_path):
    frozen, built = (
        frozen_manifest(),
        longreach.build("reach", tmp_path, lengths="2K", compress=True),
    )
    assert built["files"] == [file for file in frozen["files"] if file["length"] == 2048]
    assert (built["version"], built["sources"]) == (frozen["version"], frozen["sources"])
    for name, task in built["tasks"].items():
        assert task["spec"] == frozen["tasks"][name]["spec"]
        assert task["spec"]["lengths"] == frozen["tasks"][name]["lengths"]


def test_the_manifest_follows_its_schema_and_matches_its_digest():
    assert read_manifest(FROZEN / "manifest.json") == frozen_manifest()


def test_the_cases_match_the_manifest_and_a_family_shares_its_contexts():
    cases, groups = iter(frozen_cases()), {}
    for file in frozen_manifest()["files"]:
        own = [next(cases) for _ in range(file["records"])]
        assert hash_cases(own) == file["cases_sha256"]
        groups.setdefault(file["task"], set()).update(
            (case.item, case.group, case.depth) for case in own
        )
    assert next(cases, None) is None
    assert groups["one_hop"] == groups["two_hop"] == groups["direct"]
    assert len(groups["one_hop"]) >= 400


def test_a_file_is_built_once_when_read_and_again_if_damaged(tmp_path):
    release = OnDemand(tmp_path)
    file = shortest(release, "lookup")
    lines = list(release.lines(file))
    assert [path.name for path in tmp_path.glob("data/*/*")] == ["2048.jsonl.zst"]
    assert all(record_line(parse_record(line)) == line for line in lines)
    path = tmp_path / file["path"]
    stamp = path.stat().st_mtime_ns
    assert list(OnDemand(tmp_path).lines(file)) == lines and path.stat().st_mtime_ns == stamp
    path.write_bytes(path.read_bytes()[:-100])
    assert list(OnDemand(tmp_path).lines(file)) == lines


def test_a_file_that_builds_to_other_bytes_is_not_kept(tmp_path):
    release = OnDemand(tmp_path)
    with pytest.raises(DefectError, match="would not compare"):
        release.lines(shortest(release, "lookup") | {"sha256": "0" * 64})
    assert not list(tmp_path.rglob("*.zst"))
