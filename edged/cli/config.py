"""`edged config`."""

import logging
import os
from pathlib import Path
from typing import Annotated

import typer

from edged.cli.context import config_path

log = logging.getLogger(__name__)

app = typer.Typer(help="Start, check or describe the configuration file.", no_args_is_help=True)


@app.command()
def init() -> None:
    """Print a commented file that holds every default."""
    from edged.config.reference import commented_file

    typer.echo(commented_file(), nl=False)


@app.command()
def check(
    ctx: typer.Context,
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", readable=False, help="In place of the usual file.")
    ] = None,
) -> None:
    """Validate the configuration, and the files that it names."""
    from edged.config.loading import check_named_files, load_config
    from edged.config.values import CAMERA

    config = load_config(file or config_path(ctx))
    check_named_files(config)
    source = config.camera.source
    if source != "-" and not CAMERA.fullmatch(source) and not os.path.lexists(source):
        log.warning("camera.source is %s, which does not exist.", source)
    verdict = f"{config.path} is valid" if config.path else "No configuration file, so the defaults apply"
    typer.echo(f"{verdict}: node {config.node}, room {config.room}, gallery {config.gallery_path}")


@app.command()
def schema() -> None:
    """Print the JSON Schema, for editors."""
    import json

    from edged.config.reference import json_schema

    typer.echo(json.dumps(json_schema(), indent=2, ensure_ascii=False))
