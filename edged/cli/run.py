"""`edged run`."""

import typer

from edged.cli.context import config_of


def run(ctx: typer.Context) -> None:
    """Watch the camera, and publish who is in the room."""
    config = config_of(ctx)
    from edged.daemon import service

    service.run(config)
