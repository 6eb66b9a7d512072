"""`edged models`: the pretrained networks and the scoring graph."""

from pathlib import Path
from typing import Annotated

import typer

from edged.cli.context import config_of

app = typer.Typer(help="Get the networks, or write the scoring graph.", no_args_is_help=True)


@app.command()
def fetch(
    ctx: typer.Context,
    folder: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Take any of the makers' files that this folder holds."),
    ] = None,
) -> None:
    """Get, check and convert every network, so that nothing needs the internet afterwards.

    The face network is optional when `identity.cues` leaves `face` out: it is then taken only from DIR.
    """
    from edged.models import catalogue, originals
    from edged.models.fetch import fetch as fetch_networks

    config = config_of(ctx)
    faces = "face" in config.identity.cues or (
        folder is not None and originals.find_in_folder(folder, catalogue.FACE_EMBEDDER) is not None
    )
    specs = catalogue.needed(faces=faces)
    fetch_networks(config.models_dir, specs, folder)
    typer.echo(f"{len(specs)} networks are ready in {config.models_dir}")


@app.command()
def export(
    ctx: typer.Context,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="The ONNX file to write, or - for standard output.")
    ],
) -> None:
    """Write the scoring graph as ONNX, with the enrolled people baked in. Guard it as you do the gallery."""
    from edged.files import write_private
    from edged.gallery.store import Gallery
    from edged.identity.export import export_graph
    from edged.identity.stored import load_household

    config = config_of(ctx)
    household = load_household(Gallery(config.gallery_path), config.identity)
    graph = export_graph(household)
    if str(file) == "-":
        typer.echo(graph, nl=False)
    else:
        write_private(file, graph)
        typer.echo(f"Wrote the `{config.identity.model}` graph for {len(household.ids)} enrolled to {file}")
