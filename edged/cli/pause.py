"""`edged pause` and `edged resume`."""

import typer

from edged.cli.context import config_of


def pause(ctx: typer.Context) -> None:
    """Close the camera until it is resumed, across restarts."""
    running = _switch(ctx, "pause")
    typer.echo(
        "Paused: the camera is closed." if running else "Paused: the daemon will start without the camera."
    )


def resume(ctx: typer.Context) -> None:
    """Open the camera again after a pause."""
    running = _switch(ctx, "resume")
    typer.echo("Resumed." if running else "Resumed, but the daemon is not running.")


def _switch(ctx: typer.Context, action: str) -> bool:
    """Tell the daemon, or else leave a note for its next start. Return whether it is running."""
    from edged.control.channel import NotRunningError, ask
    from edged.control.node import remember_pause

    config = config_of(ctx)
    try:
        ask(config.node_dir, {"action": action})
    except NotRunningError:
        remember_pause(config.node_dir, paused=action == "pause")
        return False
    return True
