"""The list of commands."""

from pathlib import Path
from typing import Annotated

import typer

from edged import __version__
from edged.cli import config, console, demo, doctor, enroll, evaluate, identify, models, pause, people, run
from edged.cli.logs import start_logging

app = typer.Typer(
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # they can print local variables, and so passwords
    rich_markup_mode=None,  # rich would double the time that --help takes
)


def _print_version(asked: bool) -> None:  # noqa: FBT001
    if asked:
        typer.echo(f"edged {__version__}")
        raise typer.Exit


@app.callback()
def options(
    *,
    config: Annotated[  # noqa: ARG001
        Path | None,
        typer.Option(
            "--config",
            "-c",
            metavar="FILE",
            readable=False,  # load_config says more about a file that it cannot read
            help="The configuration; else $EDGED_CONFIG, else /etc/edged/config.yaml, else the defaults.",
        ),
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Log more.")] = False,
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Tell a home who is in the room: camera to name to MQTT."""
    start_logging(verbose=verbose)


app.command()(demo.demo)
app.command()(run.run)
app.command()(enroll.enroll)
app.command()(identify.identify)
app.command()(evaluate.evaluate)
app.command()(pause.pause)
app.command()(pause.resume)
app.command()(console.console)
app.command()(doctor.doctor)
app.add_typer(people.app, name="people")
app.add_typer(config.app, name="config")
app.add_typer(models.app, name="models")
