"""`edged doctor`."""

import dataclasses
import json
from pathlib import Path
from typing import Annotated

import typer

from edged.cli.context import config_of

COLOURS = {"ok": "green", "warn": "yellow", "fail": "red", "skip": None}
NAME_WIDTH = 12


def doctor(
    ctx: typer.Context,
    *,
    snapshot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", readable=False, help="Save one annotated picture, to aim the camera."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON line for each check.")] = False,
) -> None:
    """Check the camera, models, broker, permissions and speed, and say how to fix each."""
    if snapshot and snapshot.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise typer.BadParameter("it must end in .jpg or .png", param_hint="--snapshot")
    config = config_of(ctx)
    from edged.doctor.examination import Examination

    failed = False
    for finding in Examination(config, snapshot):
        failed |= finding.level == "fail"
        if as_json:
            typer.echo(json.dumps(dataclasses.asdict(finding), ensure_ascii=False))
            continue
        lead = f"{finding.level:<6}{finding.check:<{NAME_WIDTH}}"
        text = finding.text.replace("\n", "\n" + " " * len(lead))
        typer.echo(typer.style(lead, fg=COLOURS[finding.level]) + text)
    if failed:
        raise typer.Exit(1)
