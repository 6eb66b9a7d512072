"""`edged people`. These work on the gallery's file, which a running daemon follows."""

import json
import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from edged.cli.context import config_of
from edged.errors import EdgedError
from edged.records.times import timestamp

if TYPE_CHECKING:
    from edged.gallery.ledger import Summary
    from edged.gallery.store import Gallery

log = logging.getLogger(__name__)

app = typer.Typer(help="List, rename, forget, export or import enrolled people.", no_args_is_help=True)

VERIFIED_BYTES = 10_000_000  # `list` checks a gallery up to this size, which takes no noticeable time

Who = Annotated[str, typer.Argument(metavar="NAME", help="A name, or a person id.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]


def _gallery(ctx: typer.Context) -> "Gallery":
    from edged.gallery.store import Gallery

    return Gallery(config_of(ctx).gallery_path)


def _confirm(question: str, *, yes: bool) -> None:
    if not yes and sys.stdin.isatty():
        typer.confirm(question, abort=True, err=True)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _print_table(rows: list[tuple[str, ...]]) -> None:
    """Put names last in a row, since their width on screen is not their length."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for *cells, last in rows:
        typer.echo("  ".join([*map(str.ljust, cells, widths), last]))


def _as_json(person: "Summary") -> dict[str, Any]:
    visits = [
        {
            "id": visit.id,
            "date": timestamp(visit.date),
            "cues": list(visit.looks),
            "looks": visit.looks,
        }
        for visit in person.visits
    ]
    return {"person": person.id, "uid": person.entry.uid, "name": person.name, "visits": visits}


@app.command("list")
def list_people(ctx: typer.Context, *, as_json: AsJson = False) -> None:
    """List everyone who is enrolled."""
    from edged.gallery.ledger import clashes, describe_clash

    gallery = _gallery(ctx)
    people = gallery.summaries()
    if as_json:
        typer.echo(json.dumps([_as_json(person) for person in people], ensure_ascii=False))
    elif people:
        rows = [
            (
                person.id,
                str(len(person.visits)),
                ",".join(sorted({cue for visit in person.visits for cue in visit.looks})) or "-",
                str(person.visits[-1].date.date()) if person.visits else "-",
                person.name,
            )
            for person in people
        ]
        _print_table([("PERSON", "VISITS", "CUES", "LATEST", "NAME"), *rows])
    else:
        log.info("Nobody is enrolled in %s. `edged enroll NAME` adds someone.", gallery.path)
    for namesakes in clashes(people):
        log.warning("%s", describe_clash(namesakes))
    if gallery.revision() and gallery.path.stat().st_size <= VERIFIED_BYTES:
        gallery.verify()


@app.command()
def show(ctx: typer.Context, name: Who, *, as_json: AsJson = False) -> None:
    """Show one person's visits, and how to make their enrolment stronger."""
    from edged.enrolment import strength_of

    gallery = _gallery(ctx)
    person = gallery.get(name)
    stored = [one.visit for each in gallery.people(lazy=True) if each.id == person.id for one in each.visits]
    strength = strength_of(stored)
    if as_json:
        typer.echo(json.dumps({**_as_json(person), "strength": strength}, ensure_ascii=False))
        return
    typer.echo(f"{person.name} (person {person.id}), {_counted(len(person.visits), 'visit')}\n")
    rows = [
        (visit.id, f"{visit.date:%Y-%m-%d %H:%M}", ", ".join(f"{n} {cue}" for cue, n in visit.looks.items()))
        for visit in person.visits
    ]
    _print_table([("VISIT", "DATE (UTC)", "LOOKS"), *rows])
    typer.echo()
    cues = [(cue, f"{each['level']:.0%}", each["advice"]) for cue, each in strength.items()]
    _print_table([("CUE", "STRENGTH", "ADVICE"), *cues])


@app.command()
def forget(
    ctx: typer.Context,
    name: Who,
    *,
    visit: Annotated[str | None, typer.Option(metavar="ID", help="Forget only this visit.")] = None,
    yes: Yes = False,
) -> None:
    """Erase a person, or one of their visits, for good."""
    from edged.gallery.store import find_visit

    gallery = _gallery(ctx)
    person = gallery.get(name)
    doomed = None if visit is None else find_visit(person, visit)
    if doomed and len(person.visits) > 1:
        what = f"the visit of {doomed.date.date()} by {person.name}"
    else:
        what = f"{person.name} ({person.id}), with {_counted(len(person.visits), 'visit')}"
    _confirm(f"Forget {what}? No import can undo this.", yes=yes)
    gallery.forget(name, visit)
    typer.echo(f"Forgot {what}.")


@app.command()
def rename(
    ctx: typer.Context,
    old: Annotated[str, typer.Argument(metavar="OLD", help="A name, or a person id.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The new name.")],
) -> None:
    """Change a name. The person id, and so every topic, stays."""
    person = _gallery(ctx).rename(old, new)
    typer.echo(f"{person.name} is now called {new.strip()}; the person id is still {person.id}.")


@app.command()
def join(
    ctx: typer.Context,
    name: Who,
    double: Annotated[str, typer.Argument(metavar="DOUBLE", help="The same person's other name or id.")],
    *,
    yes: Yes = False,
) -> None:
    """Make one of a person who was enrolled twice."""
    gallery = _gallery(ctx)
    person, other = gallery.get(name), gallery.get(double)
    move = f"the visits of {other.name} ({other.id}) to {person.name} ({person.id})"
    _confirm(f"Move {move}, and forget {other.id}?", yes=yes)
    gallery.join(name, double)
    typer.echo(f"Moved {move}.")


@app.command()
def export(
    ctx: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", readable=False, help="- is standard output.")],
    *,
    yes: Yes = False,
) -> None:
    """Write the gallery to a file. It holds biometric data: keep it private."""
    from edged.files import replacing

    gallery = _gallery(ctx)
    if str(file) in ("-", "/dev/stdout"):
        gallery.export(sys.stdout.buffer)
        return
    if file.exists() and not file.is_file():  # a pipe or a device is to be written to, not replaced
        with file.open("wb") as stream:
            gallery.export(stream)
        return
    if file.resolve() == gallery.path.resolve():
        raise EdgedError(f"{file} is the gallery itself. Choose another file.")
    if file.exists():
        _confirm(f"Overwrite {file}?", yes=yes)
    with replacing(file) as stream:
        gallery.export(stream)
    log.info("Wrote %s. It holds biometric data: keep it private.", file)


@app.command("import")
def import_people(
    ctx: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", readable=False, help="- is standard input.")],
) -> None:
    """Merge an export into the gallery, with its renames and its forgetting."""
    from edged.files import file_error
    from edged.identity.stored import keep_sums

    gallery = _gallery(ctx)
    try:
        stream = sys.stdin.buffer if str(file) == "-" else file.open("rb")
    except OSError as error:
        raise file_error("read", file, error) from None
    with stream:
        report = gallery.merge(stream)
    keep_sums(gallery)
    typer.echo(report)
    if count := report.people_left_out:
        log.info("Left out %d who had been forgotten here. Only a new enrolment brings someone back.", count)
    for warning in report.warnings:
        log.warning("%s", warning)


@app.command()
def digest(ctx: typer.Context) -> None:
    """Print the digest, which is the same on boards that hold the same people and visits."""
    typer.echo(_gallery(ctx).digest())
