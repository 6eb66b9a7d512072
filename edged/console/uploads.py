"""Enrolment from uploaded photos and videos, which last only as long as the request."""

import asyncio
import re
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError

from edged.control.actions import Control
from edged.errors import EdgedError
from edged.files import file_error

MAX_BYTES = 100_000_000  # most of a minute of a phone's video; under systemd the temporary folder is memory
MAX_FILES = 50
CHUNK_BYTES = 256 * 1024
SILENCE_S = 30.0  # a sender who stalls for this long loses the upload, so that it cannot lie about
NAME_CHARACTERS = 60  # of up to four bytes each, within a file system's 255


class TooLargeError(EdgedError):
    """An upload is past a limit."""

    def __init__(self) -> None:
        super().__init__(
            f"An upload holds at most {MAX_FILES} files and {MAX_BYTES // 10**6} MB. "
            "Send fewer photos or a shorter video."
        )


def require_consent(*, given: bool) -> None:
    """Refuse to enrol someone who has not agreed."""
    if not given:
        raise EdgedError("Confirm that the person has agreed to be enrolled.")


def plain_name(filename: str) -> str:
    """Keep enough of a file's name to know its kind, and to name it in a message."""
    base = re.split(r"[/\\]", filename)[-1]
    return re.sub(r"[^\w .()+-]", "_", base)[-NAME_CHARACTERS:].lstrip(".") or "upload"


async def _receive(request: web.Request, folder: Path) -> list[Path]:
    paths: list[Path] = []
    reader = await request.multipart()
    while isinstance(part := await asyncio.wait_for(reader.next(), SILENCE_S), BodyPartReader):
        if len(paths) == MAX_FILES:
            raise TooLargeError
        path = folder / str(len(paths)) / plain_name(part.filename or "")  # phones call every photo image.jpg
        path.parent.mkdir()
        paths.append(path)
        with path.open("wb") as file:
            while chunk := await asyncio.wait_for(part.read_chunk(CHUNK_BYTES), SILENCE_S):
                if request.content.total_bytes > MAX_BYTES:
                    raise TooLargeError
                file.write(chunk)
    return paths


async def _abandonable(work: Callable[[], object]) -> object:
    """Do long work on a thread of its own. Python waits for a pool's threads before it exits."""
    result: Future[object] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(work())
        except Exception as failure:  # noqa: BLE001 - raised again in the request
            result.set_exception(failure)

    threading.Thread(target=run, name="upload", daemon=True).start()
    return await asyncio.wrap_future(result)


def routes(control: Control) -> list[web.RouteDef]:
    """List the route. The name and the consent are in the query, to be checked before any file is taken."""
    busy = asyncio.Lock()

    async def upload(request: web.Request) -> web.Response:
        require_consent(given=request.query.get("consent") == "true")
        if (request.content_length or 0) > MAX_BYTES:
            raise TooLargeError
        if request.content_type != "multipart/form-data":
            raise EdgedError("Send the files as multipart/form-data.")
        if busy.locked():
            raise EdgedError("Another upload is being read. Try again when it is done.")
        async with busy:
            with tempfile.TemporaryDirectory(prefix="edged-upload-") as folder:
                try:
                    paths = await _receive(request, Path(folder))
                except (ValueError, HttpProcessingError, ConnectionError, asyncio.TimeoutError):
                    raise EdgedError("The upload broke off. Try again.") from None
                except OSError as error:
                    raise file_error("hold the upload in", tempfile.gettempdir(), error) from None
                if not paths:
                    raise EdgedError("Choose at least one photo or video.")
                name, force = request.query.get("name", ""), request.query.get("force") == "true"
                enrolled = await _abandonable(lambda: control.enroll_files(name, paths, force=force))
                return web.json_response(enrolled)

    return [web.post("/api/uploads", upload)]
