"""A release's cases as one compressed file. Groups repeat their rivals, so it is very small."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

import zstandard

from longreach.core.case import Case
from longreach.core.manifest import Manifest
from longreach.errors import InvalidFileError
from longreach.formats.cases import case_line, hash_lines, parse_cases
from longreach.formats.files import fault, write_bytes

PACKED = "cases.jsonl.zst"
_MOST_BYTES = 1 << 30  # unpacked


def write_packed(folder: Path, manifest: Manifest, cases: Sequence[Case]) -> None:
    """A sound file stays, since another version of zstd would give other bytes."""
    with contextlib.suppress(InvalidFileError):
        read_packed(folder, manifest)
        return
    tight = zstandard.ZstdCompressionParameters.from_level(15, window_log=25, enable_ldm=True)
    lines = b"".join(map(case_line, cases))
    write_bytes(folder / PACKED, zstandard.ZstdCompressor(compression_params=tight).compress(lines))


def read_packed(folder: Path, manifest: Manifest) -> list[Case]:
    """The cases in the release's order. Raises `InvalidFileError` unless all match their hashes."""
    path = folder / PACKED
    try:
        packed = path.read_bytes()
        if not 0 <= zstandard.frame_content_size(packed) <= _MOST_BYTES:
            raise fault(path, "it does not state an unpacked size of 1 GB or less.")
        lines = zstandard.decompress(packed).splitlines(keepends=True)
        cases = parse_cases(lines)
    except (OSError, ValueError, TypeError, AttributeError, zstandard.ZstdError) as error:
        raise fault(path, "it is damaged. Run `leaderboard add` for the release again.") from error
    start = 0
    for file in manifest["files"]:
        if hash_lines(lines[start : (start := start + file["records"])]) != file["cases_sha256"]:
            raise fault(path, f"the cases of {file['path']} do not match the manifest's hash.")
    if start != len(cases):
        raise fault(path, f"it has {len(cases):,} cases, and the release {start:,}.")
    return cases
