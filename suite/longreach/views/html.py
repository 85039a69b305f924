"""The report as one page, and the leaderboard as a site. Both work offline, from a file.

Results and samples travel in compressed chunks, which the page unpacks when they are first
needed. A report holds its chunks; a site has a file for each.
"""

import base64
import contextlib
import hashlib
from collections.abc import Sequence
from functools import cache
from importlib import metadata, resources

import jinja2

from longreach.analysis.result import Comparison, Failure, Result
from longreach.core.columns import STATUSES
from longreach.core.sample import MISSING, OVER_WINDOW, SCORED, Run
from longreach.formats.files import write_bytes
from longreach.paths import cache_folder
from longreach.views import charts
from longreach.views.escape import one_line
from longreach.views.page_data import Chunks, board_data
from longreach.views.page_tables import Section, across_suites
from longreach.views.results import Lineup
from longreach.views.standings import Board, boards_of
from longreach.views.wording import length_range, number, span

SITE_DATA = "data/{}.js"

_WEB = resources.files("longreach.views") / "web"
_SCRIPTS = "common address estimate pair sample samples figures drawing scores model compare page"


def render_report(
    runs: Sequence[Run] | Lineup,
    results: Sequence[Result],
    *,
    baseline: str | None = None,
    comparisons: Sequence[Comparison] = (),
    failures: Sequence[Failure] = (),
) -> str:
    """One page that holds everything. The other arguments are those of the report on `runs`."""
    chunks = Chunks()
    sections = [
        Section(board, chunks.add(board_data(board, chunks, failures)), baseline, comparisons)
        for board in boards_of(runs, results)
    ]
    return _render("Report", sections, chunks.packed)


def render_site(boards: Sequence[Board]) -> dict[str, str]:
    """The site's files by path. A visitor loads only the samples that they open."""
    chunks = Chunks()
    sections = [Section(board, chunks.add(board_data(board, chunks, ()))) for board in boards]
    files = {SITE_DATA.format(k): f'chunkLoaded("{k}", "{v}");\n' for k, v in chunks.packed.items()}
    return {**files, "index.html": _render("Leaderboard", sections, {})}


def _render(title: str, sections: Sequence[Section], chunks: dict[str, str]) -> str:
    constants = {
        "specs": charts.specs(),
        "themes": charts.THEMES,
        "colours": charts.COLOURS,
        "statuses": {"all": STATUSES, "scored": SCORED, "missing": MISSING, "over": OVER_WINDOW},
    }
    own = ((_WEB / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS.split())
    scripts = [_chart_library(), "\n".join(own)]
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "line": one_line,
        "number": number,
        "span": span,
        "length_range": length_range,
    }
    return environment.from_string((_WEB / "page.html").read_text(encoding="utf-8")).render(
        title=title,
        sections=sections,
        across=across_suites(sections),
        chunks=chunks,
        constants=constants,
        style=(_WEB / "page.css").read_text(encoding="utf-8"),
        scripts=scripts,
        hashes=[base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in scripts],
    )


@cache
def _chart_library() -> str:
    """Vega, Vega-Lite and Vega-Embed as one script. Bundling them takes seconds, so it is kept."""
    version = metadata.version("vl-convert-python")
    path = cache_folder("scripts") / f"vega-{version}.js"
    with contextlib.suppress(OSError):
        return path.read_text(encoding="utf-8")
    import vl_convert

    script = vl_convert.javascript_bundle()  # type: ignore[call-arg]  # the stub lacks a default
    with contextlib.suppress(OSError):
        write_bytes(path, script.encode())
    return script
