"""Where converted networks lie in the models folder, and whether they are intact."""

import zlib
from pathlib import Path

from edged.models.catalogue import Spec

# Raise this when a conversion changes, so that files from an earlier release are converted again.
CONVERSION = 2
_CHUNK_BYTES = 1 << 18


def converted_path(models_dir: Path, spec: Spec, checksum: int) -> Path:
    """Name a converted file. The name holds its CRC-32, so that one rename publishes both."""
    return models_dir / f"{spec.name}.{CONVERSION}.{checksum:08x}.onnx"


def original_path(models_dir: Path, spec: Spec) -> Path:
    """Name the kept copy of the maker's file, from which upgrades and repairs convert with no network."""
    return models_dir / "originals" / spec.file


def converted_files(models_dir: Path, spec: Spec) -> list[Path]:
    """List the network's files from any release, damaged or not."""
    return sorted(models_dir.glob(f"{spec.name}.*.onnx"))


def find_converted(models_dir: Path, spec: Spec) -> Path | None:
    """Return the network's file if it is there, current and undamaged."""
    for path in converted_files(models_dir, spec):
        checksum = 0
        try:
            with path.open("rb") as stream:
                while chunk := stream.read(_CHUNK_BYTES):
                    checksum = zlib.crc32(chunk, checksum)
        except OSError:
            continue  # unreadable is as good as damaged: fetching replaces it, or says why it cannot
        if path == converted_path(models_dir, spec, checksum):
            return path
    return None
