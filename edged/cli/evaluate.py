"""`edged evaluate`: measure accuracy on labelled recordings."""

import json
import logging
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from edged.cli.context import config_of
from edged.errors import EdgedError

log = logging.getLogger(__name__)

Item = TypeVar("Item")


def evaluate(  # noqa: PLR0913
    ctx: typer.Context,
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", readable=False, help="Recordings, as DIR/<person>/<visit>.")
    ],
    *,
    household: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="People enrolled at once; 5, or as many as DIR allows."),
    ] = None,
    visits: Annotated[
        int,
        typer.Option(
            min=1, metavar="N", help="Visits enrolled per person, at most. One is kept back to test."
        ),
    ] = 3,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Decides the draws.")] = 0,
    closed_set: Annotated[bool, typer.Option("--closed-set", help="Test enrolled people only.")] = False,
    draws: Annotated[int, typer.Option(min=1, max=10_000, metavar="N", help="Households to draw.")] = 40,
    strangers: Annotated[
        int, typer.Option(min=1, metavar="N", help="Strangers' visits to each household.")
    ] = 20,
    enroll: Annotated[
        str, typer.Option(metavar="PATTERN", help="Enrol only visits so named, such as 'posed*'.")
    ] = "*",
    test: Annotated[str, typer.Option(metavar="PATTERN", help="Test only visits so named.")] = "*",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a page with plots.")
    ] = None,
) -> None:
    """Measure accuracy on labelled recordings. The gallery is not touched."""
    from edged.evaluation.corpus import list_visits, perceive_all, promised
    from edged.evaluation.draws import Protocol, household_size
    from edged.evaluation.study import Study
    from edged.files import file_error
    from edged.models.networks import Networks
    from edged.sources.recordings import SKELETON_SUFFIXES

    config, paths = config_of(ctx), list_visits(folder)
    if report is not None and (report.is_dir() or not os.access(report.parent, os.W_OK)):
        raise EdgedError(
            f"Cannot write {report}. Name a file in a folder that exists, and that you may write to."
        )
    protocol = Protocol(household, visits, draws, strangers, closed_set, enroll, test, seed)
    household_size([promised(path) for path in paths], protocol)
    networks, cues = Networks(config.models_dir), config.identity.cues
    if any(path.suffix.lower() not in SKELETON_SUFFIXES for path in paths):
        networks.warm_up(faces="face" in cues)  # or each recording would be blamed for a missing network
    takes = list(perceive_all(_progress(paths, "Reading recordings"), networks, cues, config.camera.rotate))
    study = Study(takes, protocol, config.identity, _progress)
    trials = study.trials()
    summary = study.summary(trials) | {"unreadable": len(paths) - len(takes)}
    if as_json:
        typer.echo(json.dumps(summary, ensure_ascii=False, indent=2))
    else:
        _print(summary)
    if report is not None:
        from edged.evaluation.report import render

        page = render(folder.resolve().name, study, trials, summary)
        try:
            report.write_text(page, encoding="utf-8", errors="replace")
        except OSError as error:
            raise file_error("write", report, error) from None
        log.info("Wrote %s", report)


def _progress(items: Sequence[Item], doing: str) -> Iterable[Item]:
    from rich.console import Console
    from rich.progress import track

    if sys.stderr.isatty():
        return track(items, doing, console=Console(stderr=True), transient=True)
    log.info("%s (%d)", doing, len(items))
    return items


def _print(summary: Mapping[str, Any]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from edged.evaluation.tables import method, tables

    console = Console(markup=False, emoji=False, highlight=False)
    for line in method(summary):
        console.print(line, soft_wrap=True)
    for table in tables(summary):
        words, *figures = table.header
        columns = (Column(header, justify="right", overflow="fold") for header in figures)
        shown = Table(
            Column(words, overflow="fold"), *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False
        )
        for row in table.rows:
            shown.add_row(*row)
        console.print(f"\n{table.title}")
        console.print(shown)
