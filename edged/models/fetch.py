"""Get each missing network, convert it once, and keep it.

Run as a program, it does so for a process that must stay small: the converters' memory goes when it ends.
"""

import errno
import logging
import os
import sys
import tempfile
import zlib
from collections.abc import Sequence
from pathlib import Path

from edged import files
from edged.errors import EdgedError
from edged.models import catalogue, originals, shelf
from edged.models.catalogue import Spec
from edged.models.convert.from_dlib import read_dlib
from edged.models.convert.from_tflite import read_tflite
from edged.models.convert.writer import write_onnx

log = logging.getLogger(__name__)


def fetch(models_dir: Path, specs: Sequence[Spec] = catalogue.ALL, folder: Path | None = None) -> None:
    """Make these networks ready, preferring the makers' files in `folder` to a download.

    If one cannot be had, the others are still kept, and then the first failure is raised.
    """
    if folder is not None and not folder.is_dir():
        raise EdgedError(f"{folder} is not a folder. Give --from the folder that holds the makers' files.")
    # A wrong file in the folder is refused before anything is changed or downloaded.
    supplied = {spec: originals.find_in_folder(folder, spec) for spec in specs} if folder else {}
    if all(shelf.find_converted(models_dir, spec) for spec in specs):
        return
    try:
        _make_readable_folder(models_dir)
        with files.locked(models_dir):
            if not os.access(models_dir, os.W_OK):  # better known before a download than after it
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
            for draft in models_dir.glob(".edged-*.partial"):  # left by a fetch that was killed
                draft.unlink()
            missing = [spec for spec in specs if not shelf.find_converted(models_dir, spec)]
            _fill(models_dir, missing, supplied)
    except OSError as error:
        raise EdgedError(
            f"Cannot keep the networks in {models_dir}: {error.strerror}.\n"
            "Run `edged models fetch` as a user who may write there, or set `models_dir` to another folder."
        ) from error


def convert(spec: Spec, content: bytes) -> bytes:
    """Turn a maker's file into ONNX."""
    read = read_tflite if spec in catalogue.MEDIAPIPE else read_dlib
    return write_onnx(spec, read(spec, content))


def _fill(models_dir: Path, missing: list[Spec], supplied: dict[Spec, bytes | None]) -> None:
    wanted = []
    for spec in missing:
        for path in shelf.converted_files(models_dir, spec):
            log.warning("%s has the wrong checksum or is out of date; converting it again", path)
        content = supplied.get(spec) or _kept_original(models_dir, spec)
        if content is None:
            wanted.append(spec)
        else:
            _keep(models_dir, spec, content)

    failure = None
    for download, specs in (
        (originals.download_wheel, [spec for spec in wanted if spec in catalogue.MEDIAPIPE]),
        (originals.download_embedder, [spec for spec in wanted if spec not in catalogue.MEDIAPIPE]),
    ):
        if not specs:
            continue
        try:
            with tempfile.TemporaryDirectory() as scratch:
                packed = download(Path(scratch))
                for spec in specs:
                    _keep(models_dir, spec, originals.read_verified(packed, spec))
        except EdgedError as error:
            failure = failure or error
    if failure is not None:
        raise failure


def _kept_original(models_dir: Path, spec: Spec) -> bytes | None:
    """Look in the models folder itself, which also finds a maker's file that was dropped there."""
    try:
        return originals.find_in_folder(models_dir, spec)
    except EdgedError:
        log.warning(
            "The copy of %s in %s has the wrong checksum; downloading it again", spec.file, models_dir
        )
        return None


def _keep(models_dir: Path, spec: Spec, content: bytes) -> None:
    log.info("Converting %s", spec.file)
    graph = convert(spec, content)
    path = shelf.converted_path(models_dir, spec, zlib.crc32(graph))
    _write(shelf.original_path(models_dir, spec), content)
    _write(path, graph)
    for stale in set(shelf.converted_files(models_dir, spec)) - {path}:
        stale.unlink()


def _write(path: Path, content: bytes) -> None:
    _make_readable_folder(path.parent)
    with files.replacing(path) as stream:
        os.fchmod(stream.fileno(), 0o644)
        stream.write(content)


def _make_readable_folder(folder: Path) -> None:
    """The networks are no secret, and the service must read them even in a folder that stays root's."""
    if not folder.is_dir():
        files.make_folder(folder)
        folder.chmod(0o755)


def _main(models_dir: str, *names: str) -> int:
    """Log to standard error, and answer a failure on standard output."""
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    try:
        fetch(Path(models_dir), [spec for spec in catalogue.ALL if spec.name in names])
    except EdgedError as error:
        sys.stdout.write(str(error))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
