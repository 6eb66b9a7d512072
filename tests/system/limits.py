"""Shows that input past each limit is refused under a cap, and that below them cost grows with the job.

Run as `python -m tests.system.limits`. Costs are CPU seconds and peak memory of the real command.
"""

import json
import os
import resource
import struct
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from edged.gallery.store import Gallery
from edged.simulator.play import Play
from edged.simulator.skeletons import records, write_stream
from tests.support.cli import COMMAND, write_config
from tests.support.galleries import noise_visit
from tests.support.models import models_dir

CAP_CPU_S, CAP_BYTES = 20, 1024**3
REFUSAL_CPU_S, REFUSAL_MB = 5.0, 300
GROWTH = 10  # the larger job is this many times the usual one, and may cost this many times as much


class Cost(NamedTuple):
    status: int
    cpu_s: float
    peak_mb: float
    complaint: str

    def __str__(self) -> str:
        return f"{self.cpu_s:5.1f} s {self.peak_mb:5.0f} MB"


def _cap() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (CAP_CPU_S, CAP_CPU_S))
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))


def measure(arguments: list, *, capped: bool = False) -> Cost:
    """Go through a small parent, since a child's peak memory starts at its parent's."""
    parent = (
        "import resource, subprocess, sys\n"
        "status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)\n"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN)\n"
        "print([status, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024])"
    )
    command = [sys.executable, "-c", parent, *COMMAND, *map(os.fspath, arguments)]
    result = subprocess.run(
        command, capture_output=True, text=True, check=True, preexec_fn=_cap if capped else None
    )
    return Cost(*json.loads(result.stdout), result.stderr)


def _huge(path: Path, start: bytes) -> Path:
    path.write_bytes(start)
    os.truncate(path, 8 * 1024**3)  # sparse, so it takes no disk
    return path


def _png(path: Path, side: int) -> Path:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0))
    rows = chunk(b"IDAT" + zlib.compress(bytes(side * (side // 8 + 1))))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + rows + chunk(b"IEND"))
    return path


def _wide_video(path: Path) -> Path:
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 1, (8000, 5000))
    writer.write(np.zeros((5000, 8000, 3), np.uint8))
    writer.release()
    return path


def oversized(folder: Path) -> Iterator[tuple[str, list, str]]:
    """Give each case's name, its command, and words that the refusal must hold."""
    base = ["-c", write_config(folder, models_dir=models_dir())]
    aliases = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(12))
    (folder / "aliases.yaml").write_text(aliases)
    crowd = write_stream(folder / "crowd.jsonl", [{"t": 0, "people": [{"id": n} for n in range(50_000)]}])
    header = b'{"edged_gallery": 1}\n'
    yield "8 GB of YAML", ["-c", _huge(folder / "a.yaml", b""), "config", "check"], "128 KiB"
    yield "a trillion YAML aliases", ["-c", folder / "aliases.yaml", "config", "check"], "aliases"
    yield "an 8 GB skeleton line", [*base, "identify", _huge(folder / "a.jsonl", b'{"t": 0')], "longer than"
    yield "50,000 people in view", [*base, "identify", crowd], "limit is 64"
    yield "a 900-megapixel PNG", [*base, "identify", _png(folder / "a.png", 30_000)], "megapixels"
    yield "an 8 GB JPEG", [*base, "identify", _huge(folder / "a.jpg", b"\xff\xd8\xff")], "limit"
    yield "a 40-megapixel video", [*base, "identify", _wide_video(folder / "a.mp4")], "8K"
    yield "an 8 GB import", [*base, "people", "import", _huge(folder / "a.export", header)], "limit"


def _identify(folder: Path, path: Path) -> list:
    return ["-c", write_config(folder, models_dir=models_dir()), "identify", path]


def _long_stream(folder: Path, scale: int) -> list:
    return _identify(folder, write_stream(folder / "a.jsonl", records([1], 0, 60 * scale)))


def _crowded_stream(folder: Path, scale: int) -> list:
    return _identify(folder, write_stream(folder / "a.jsonl", records(range(4 * scale), 0, 10)))


def _long_video(folder: Path, scale: int) -> list:
    return _identify(folder, Play([], 10 * scale, 640, 360).write_video(folder / "a.mp4"))


def _large_photo(folder: Path, scale: int) -> list:
    cv2.imwrite(str(folder / "a.jpg"), cv2.resize(Play([], 1).picture(0), (4000, 3000 * scale)))
    return _identify(folder, folder / "a.jpg")


def _large_import(folder: Path, scale: int) -> list:
    source = Gallery(folder / "source.sqlite")
    for person in range(10 * scale):
        source.enroll(f"Person {person}", [noise_visit(5 * person + n, looks=600) for n in range(5)])
    with (folder / "export").open("wb") as stream:
        source.export(stream)
    return ["-c", write_config(folder), "people", "import", folder / "export"]


JOBS: dict[str, Callable[[Path, int], list]] = {
    "a minute of skeletons": _long_stream,
    "4 skeletons in view": _crowded_stream,
    "10 s of video": _long_video,
    "a 12-megapixel JPEG": _large_photo,
    "an import of 10 people": _large_import,
}


def main(root: Path) -> int:
    failures = 0
    for name, arguments, words in oversized(root):
        cost = measure(arguments, capped=True)
        refused = cost.status in (1, 78) and words in cost.complaint and "Traceback" not in cost.complaint
        passed = refused and cost.cpu_s < REFUSAL_CPU_S and cost.peak_mb < REFUSAL_MB
        print(
            f"{'ok' if passed else 'FAILED':<7}{name:<26}refused in {cost}", "" if passed else cost.complaint
        )
        failures += not passed
    for name, job in JOBS.items():
        usual, large = (measure(job(Path(tempfile.mkdtemp(dir=root)), scale)) for scale in (1, GROWTH))
        passed = usual.status == large.status == 0
        passed &= large.cpu_s < GROWTH * usual.cpu_s and large.peak_mb < GROWTH * usual.peak_mb
        print(f"{'ok' if passed else 'FAILED':<7}{name:<26}{usual}; ten times that, {large}")
        failures += not passed
    return int(failures > 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(temporary)))
