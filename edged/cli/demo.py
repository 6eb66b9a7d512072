"""`edged demo`."""

from typing import Annotated

import typer

from edged.cli.context import config_of


def demo(
    ctx: typer.Context,
    *,
    source: Annotated[
        str | None,
        typer.Option(
            "--source", metavar="SOURCE", help="Watch a camera (0, picam, rtsp://...) or a recording instead."
        ),
    ] = None,
    loop: Annotated[
        bool, typer.Option("--loop", help="Keep going until Ctrl-C, and serve the web page.")
    ] = False,
) -> None:
    """See it work, with no camera and no broker. Your own gallery is left alone."""
    from edged.demo import stage

    config = config_of(ctx)
    if source is None:
        stage.simulate(config, typer.echo, loop=loop)
    else:
        stage.watch(config, source, typer.echo, loop=loop)
