"""Hands a command the configuration that was chosen before it, with `-c`."""

from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from edged.config import Config


def config_path(ctx: typer.Context) -> Path | None:
    """Give the file named with `-c`, if any."""
    named = ctx.find_root().params.get("config")
    return None if named is None else Path(named)


def config_of(ctx: typer.Context) -> "Config":
    """Load the configuration."""
    from edged.config import load_config

    return load_config(config_path(ctx))
