"""`longreach measure`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from longreach.cli import options
from longreach.cli.run import describe, resumable


def measure(
    models: options.Models,
    more: options.MoreModels = None,
    out: Annotated[
        Path, typer.Option(*options.OUT, metavar="DIR", help="For the replies, data and page.")
    ] = Path("longreach-measure"),
    name: options.Name = None,
    api_base: options.ApiBase = None,
    window: options.Window = None,
    mode: options.Mode = None,
    reasoning_tokens: options.ReasoningTokens = None,
    params: options.Params = None,
    concurrency: options.Concurrency = None,
    max_retries: options.MaxRetries = 6,
    max_cost: options.MaxCost = None,
    max_samples: Annotated[
        int | None,
        typer.Option(metavar="N", help="End each model's search before it passes N samples."),
    ] = None,
    tasks: Annotated[
        str | None,
        typer.Option(
            metavar="A,B", help="Only these tasks. The result is not that of all `reach`."
        ),
    ] = None,
    fresh: options.Fresh = False,
    retry: options.Retry = None,
    format: Annotated[
        str, typer.Option(metavar="table|json|jsonl|csv|md|html", help="As for `report`.")
    ] = "table",
) -> None:
    """Find a model's effective length, and where it loses points. Run it again to resume."""
    given: dict[str, Any] = options.arguments(locals()) | {"out": out.expanduser()}
    from longreach import measuring
    from longreach.terminal import printable, stderr, stdout
    from longreach.views.summary import effective_line

    with resumable():
        report, summaries, page = measuring.measure(**given)
    console = stdout if format.lower() == "table" else stderr
    for summary in summaries:
        console.print(describe(summary, ("skipped", "overflow", "pending")), soft_wrap=True)
    for result in report["results"]:
        console.print(printable(f"{result['model']}: {effective_line(result)}"), soft_wrap=True)
    console.print(printable(f"Page: {page}"), soft_wrap=True)
    if not all(summary.complete for summary in summaries):
        stderr.print("The search is incomplete. Running it again sends only what is missing.")
        raise typer.Exit(1)
