"""`edged config`."""

import typer

from edged.cli.context import config_of

app = typer.Typer(help="Start, check or describe the configuration file.", no_args_is_help=True)


@app.command()
def init() -> None:
    """Print a commented file that holds every default."""
    from edged.config.reference import commented_file

    typer.echo(commented_file(), nl=False)


@app.command()
def check(ctx: typer.Context) -> None:
    """Validate the configuration, and the files that it names."""
    from edged.config.loading import check_named_files

    config = config_of(ctx)
    check_named_files(config)
    verdict = f"{config.path} is valid" if config.path else "No configuration file, so the defaults apply"
    typer.echo(f"{verdict}: node {config.node}, room {config.room}, gallery {config.gallery_path}")


@app.command()
def schema() -> None:
    """Print the JSON Schema, for editors."""
    import json

    from edged.config.reference import json_schema

    typer.echo(json.dumps(json_schema(), indent=2, ensure_ascii=False))
