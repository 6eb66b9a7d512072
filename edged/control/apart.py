"""Reads uploaded recordings in a child process.

A decoder that crashes on a strange file must not take the daemon with it, and the memory that a
48-megapixel photo needs is given back when the child ends.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from edged.config import Config
from edged.enrolment import SomeoneElseError, read_visits
from edged.errors import EdgedError
from edged.files import INSTALLED_IN
from edged.records.tracks import Visit
from edged.sources.cameras.tether import tethered

LIMIT_S = 900  # a Pi 4 reads a few minutes of video in this time
NICENESS = 10  # the live camera comes first


def read_visits_apart(paths: Sequence[Path], config: Config, *, force: bool) -> list[tuple[Visit, datetime]]:
    """Do what `read_visits` does. Messages name files without their folder, which is the daemon's own."""
    try:
        child = subprocess.run(
            tethered([sys.executable, "-m", __name__]),
            input=pickle.dumps(([path.absolute() for path in paths], config, force)),
            cwd=INSTALLED_IN,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # decoders quote file names, which often are people's names
            timeout=LIMIT_S,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise EdgedError("Reading those files took too long. Half a minute of video is enough.") from None
    except subprocess.CalledProcessError:
        raise EdgedError("Those files could not be read. Try smaller ones, as JPEG or MP4.") from None
    result: list[tuple[Visit, datetime]] | EdgedError = pickle.loads(child.stdout)  # noqa: S301 - our own child
    if isinstance(result, EdgedError):
        message = str(result)
        for path in paths:
            message = message.replace(str(path.absolute()), path.name)
        raise type(result)(message)
    return result


def _serve() -> None:
    os.nice(NICENESS)
    paths, config, force = pickle.load(sys.stdin.buffer)  # noqa: S301 - our own parent
    with os.fdopen(os.dup(1), "wb") as parent:
        os.dup2(2, 1)  # libraries print warnings on standard output
        try:
            pickle.dump(read_visits(paths, config, force=force), parent)
        except SomeoneElseError as error:
            pickle.dump(error, parent)
        except EdgedError as error:  # a subclass with arguments of its own could not be unpickled
            pickle.dump(EdgedError(str(error)), parent)


if __name__ == "__main__":
    _serve()
