"""`edged console`."""

import getpass
import os
import socket
from typing import Annotated

import typer

from edged.cli.context import config_of


def console(
    ctx: typer.Context,
    *,
    new_token: Annotated[
        bool, typer.Option("--new-token", help="Make a new link, and log out everyone who has the old one.")
    ] = False,
) -> None:
    """Print the link to the web page."""
    from edged.console import access
    from edged.control.channel import NotRunningError, ask

    config = config_of(ctx)
    listen, port = access.address_of(config)
    if new_token:
        access.new_token(config.node_dir)
    first, *others = (access.link(config, host) for host in access.reachable_hosts(listen))
    typer.echo(first)

    notes = [f"or {other}" for other in others]
    if access.is_loopback(listen):
        user = os.environ.get("SUDO_USER") or getpass.getuser()
        place = f"{f'[{listen}]' if ':' in listen else listen}:{port}"
        notes += [
            "\nFrom another computer, run this there and then open the same link:",
            f"  ssh -N -L {place}:{place} {user}@{socket.gethostname()}",
            f"For a phone on the home network, set console.listen to 0.0.0.0:{port} and reload.",
        ]
    else:
        notes += ["", _qr_code(first)]
    notes.append("Whoever has this link can watch the camera. `edged console --new-token` replaces it.")
    try:
        ask(config.node_dir, {"action": "status"})
    except NotRunningError as error:
        notes.append(str(error))
    typer.echo("\n".join(notes), err=True)


def _qr_code(text: str) -> str:
    """Draw white on black whatever the terminal's theme, since not every phone reads an inverted code."""
    import io

    import segno

    drawing = io.StringIO()
    segno.make_qr(text).terminal(drawing, compact=True, border=2)
    return "".join(
        typer.style(row, "bright_white", "black") + "\n" for row in drawing.getvalue().splitlines()
    )
