"""One camera's folder: who holds it, whether it is paused, and the zones drawn on its picture."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from edged.config import Config
from edged.config.values import Polygon
from edged.errors import EdgedError
from edged.files import file_error, locked, make_folder, sync_folder, write_private

PAUSED_FILE = "paused"
ZONES_FILE = "zones.json"
MAX_ZONES = 32
MAX_CORNERS = 64


@contextmanager
def claimed(config: Config) -> Iterator[None]:
    """Hold the node for one daemon."""
    with ExitStack() as held:
        try:
            make_folder(config.node_dir)
            held.enter_context(locked(config.node_dir, wait=False))
        except BlockingIOError:
            raise EdgedError(
                f"A daemon already runs here as node {config.node}. "
                "Stop it, or give this camera a `node` of its own."
            ) from None
        except OSError as error:
            raise file_error("use", config.node_dir, error) from None
        yield


def is_paused(node_dir: Path) -> bool:
    """Tell whether the camera is to stay closed."""
    try:
        (node_dir / PAUSED_FILE).stat()
    except FileNotFoundError:
        return False
    except OSError as error:  # guessing could open a camera that was meant to stay closed
        raise file_error("read", node_dir, error) from None
    return True


def remember_pause(node_dir: Path, *, paused: bool) -> None:
    """Leave a note for the next start, or take it away."""
    path = node_dir / PAUSED_FILE
    try:
        if paused and not is_paused(node_dir):
            write_private(path, b"")
        elif not paused and is_paused(node_dir):
            path.unlink()
            sync_folder(node_dir)
    except OSError as error:
        raise file_error("change", path, error) from None


def check_zones(polygons: object) -> tuple[Polygon, ...]:
    """Take polygons as JSON gives them, or refuse them."""
    zone = Annotated[Polygon, Field(max_length=MAX_CORNERS)]
    zones: TypeAdapter[tuple[Polygon, ...]] = TypeAdapter(
        Annotated[tuple[zone, ...], Field(max_length=MAX_ZONES)]
    )
    try:
        return zones.validate_python(polygons)
    except ValidationError:
        raise EdgedError(
            f"Zones are at most {MAX_ZONES} polygons, each of 3 to {MAX_CORNERS} corners [x, y] from 0 to 1."
        ) from None


def read_zones(node_dir: Path) -> tuple[Polygon, ...]:
    """Give the zones that were drawn in the console."""
    path = node_dir / ZONES_FILE
    try:
        return check_zones(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return ()
    except (OSError, ValueError, EdgedError):
        raise EdgedError(f"Cannot read the ignore zones in {path}. Draw them again in the console.") from None


def write_zones(node_dir: Path, polygons: tuple[Polygon, ...]) -> None:
    """Replace the drawn zones."""
    write_private(node_dir / ZONES_FILE, json.dumps(polygons).encode())
