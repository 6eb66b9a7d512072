"""`edged enroll`."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

from edged.cli.context import config_of
from edged.errors import EdgedError

if TYPE_CHECKING:
    from edged.config import Config

Ask: TypeAlias = Callable[[dict[str, Any]], Any]

POLL_S = 0.2


def enroll(
    ctx: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Who it is. Ask for their consent first.")],
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="PATH",
            readable=False,  # the readers say more about a file that they cannot read
            help="Videos, skeleton streams, photos or folders of photos; without any, the live camera.",
        ),
    ] = None,
    *,
    replace: Annotated[bool, typer.Option("--replace", help="Drop the person's earlier visits.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Enrol even what looks like someone else.")] = False,
) -> None:
    """Add visits to a person, from recordings or from the camera."""
    from edged.gallery.names import clean_name

    _refuse_slips(name, paths or [])
    config, name = config_of(ctx), clean_name(name)
    if paths:
        enrolled = _from_files(config, name, paths, replace=replace, force=force)
    else:
        with _camera(config) as ask:
            enrolled = _live(ask, name, replace=replace, force=force)
    _report(enrolled)


def _refuse_slips(name: str, paths: list[Path]) -> None:
    """Catch a name that was left out, or split by the shell. A folder may well be named after its person."""
    if ("/" in name and os.path.lexists(name)) or ("." in name and os.path.isfile(name)):  # noqa: PTH113
        raise typer.BadParameter(f"{name} is a path. The name comes first: edged enroll NAME PATH...")
    if paths and str(paths[0]).isalpha() and not os.path.lexists(paths[0]):
        raise EdgedError(f'{paths[0]} does not exist. If it is part of the name, write "{name} {paths[0]}".')


def _from_files(
    config: "Config", name: str, paths: list[Path], *, replace: bool, force: bool
) -> dict[str, Any]:
    from dataclasses import asdict

    from rich.console import Console
    from rich.text import Text

    from edged import enrolment
    from edged.control import channel
    from edged.gallery.store import Gallery
    from edged.identity.stored import load_household

    gallery = Gallery(config.gallery_path)
    gallery.summaries()  # so that a gallery which cannot be read is reported before the long part
    with Console(stderr=True).status("") as status:
        visits = enrolment.read_visits(
            paths, config, force=force, on_start=lambda label: status.update(Text(f"Reading {label}"))
        )
    household = load_household(gallery, config.identity)
    enrolled = enrolment.enroll(gallery, household, name, visits, replace=replace, force=force)
    with suppress(EdgedError):  # a running daemon would notice by itself, only later
        channel.ask(config.node_dir, {"action": "follow"})
    return asdict(enrolled)


@contextmanager
def _camera(config: "Config") -> Iterator[Ask]:
    """Reach the camera through the daemon if it runs, or else open it here."""
    from functools import partial

    from edged.control import channel

    try:
        channel.ask(config.node_dir, {"action": "status"})
    except channel.NotRunningError:
        pass
    else:
        yield partial(channel.ask, config.node_dir)
        return
    from edged.daemon.alone import camera_alone

    with camera_alone(config) as ask:
        yield ask


def _live(ask: Ask, name: str, *, replace: bool, force: bool) -> dict[str, Any]:
    progress = ask({"action": "start_enrolment", "name": name, "replace": replace})
    this = {"id": progress["id"]}
    try:
        with _meters() as show:
            while progress is not None:
                show(progress)
                if progress["state"] in ("ready", "ended"):
                    break
                time.sleep(POLL_S)
                progress = ask({"action": "enrolment", **this})
        enrolled: dict[str, Any] = ask({"action": "finish_enrolment", "force": force, **this})
        return enrolled
    finally:
        with suppress(EdgedError):
            ask({"action": "cancel_enrolment", **this})


@contextmanager
def _meters() -> Iterator[Callable[[dict[str, Any]], None]]:
    """Show a bar for each cue, with each new prompt above them. Away from a terminal only prompts show."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn

    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    columns = ("{task.description}", BarColumn(), TaskProgressColumn())
    with Progress(*columns, console=console, disable=not console.is_terminal) as bars:
        said = None

        def show(progress: dict[str, Any]) -> None:
            nonlocal said
            if progress["prompt"] != said:
                said = progress["prompt"]
                console.print(said)
            tasks = {task.description: task.id for task in bars.tasks}
            for cue, task in tasks.items():
                bars.update(task, completed=progress["cues"].get(cue), visible=cue in progress["cues"])
            for cue in progress["cues"].keys() - tasks.keys():
                bars.add_task(cue, total=1)

        yield show


def _report(enrolled: dict[str, Any]) -> None:
    added, visits = enrolled["added"], enrolled["visits"]
    news = f"{added} visit{'s' * (added != 1)} added" if added else "nothing new, as that was enrolled before"
    typer.echo(f"{enrolled['name']}: {news}; {visits} in all.")
    for cue, strength in enrolled["strength"].items():
        typer.echo(f"  {cue}: {strength['advice']}")
    for warning in enrolled["warnings"]:
        typer.echo(f"Warning: {warning}", err=True)
