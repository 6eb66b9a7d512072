"""The recordings and galleries that the benchmarks run on."""

import os
from datetime import datetime, timezone
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measuring import cost_of
from edged.config import load_config
from edged.gallery.store import Gallery
from edged.identity.stored import keep_sums
from edged.records.observations import DEPTH_JOINTS, DEPTH_SENSOR
from edged.records.tracks import Series, Visit
from edged.simulator import skeletons
from tests.support.cli import write_config
from tests.support.models import models_dir

VIDEO_SETS = ("homes", "clips", "kth", "pets")


def data_folder() -> Path:
    """Find the recordings of real people."""
    if not Path(os.environ.get("EDGED_DATA") or os.devnull).is_dir():
        raise SystemExit("This part needs recordings of real people: set EDGED_DATA to their folder.")
    return Path(os.environ["EDGED_DATA"]).resolve()


def videos_of(name: str) -> list[Path]:
    """List one set's videos."""
    return sorted((data_folder() / name).rglob("*.mp4"))


def seconds_of(video: Path) -> float:
    """Give a video's length."""
    capture = cv2.VideoCapture(str(video))
    return capture.get(cv2.CAP_PROP_FRAME_COUNT) / capture.get(cv2.CAP_PROP_FPS)


def new_node(folder: Path) -> Path:
    """Write a configuration with default settings and an empty gallery, and return its path."""
    return write_config(folder, node="hall", models_dir=models_dir())


def enrol_five(config: Path) -> None:
    """Enrol five real people, by face, by body and by both. Most people in the sets are then strangers."""
    data = data_folder()
    visits = {
        "Woman": data / "clips/woman.mp4",
        "Man": data / "clips/man.mp4",
        "Resident": max(videos_of("homes"), key=lambda video: ("fall" not in video.name, seconds_of(video))),
        "Walker": videos_of("kth")[0],
        "Sitter": min(data.glob("frmdb/*/posed")),
    }
    for name, path in visits.items():
        cost_of("-c", config, "enroll", "--force", name, path)


def enrol_simulated(config: Path, people: range, visits: int = 3) -> None:
    """Enrol simulated depth-camera people, straight into the gallery, as `Person 0` and so on."""
    gallery, now = Gallery(load_config(config).gallery_path), datetime.now(timezone.utc)
    for person in people:
        walks = [skeletons.walk(person, visit).astype(np.float32) for visit in range(visits)]
        series = [Series(DEPTH_SENSOR, np.arange(len(walk)) / skeletons.FPS, walk) for walk in walks]
        gallery.enroll(f"Person {person}", [(Visit(body=each), now) for each in series])
    keep_sums(gallery)


def write_kgbd(folder: Path, people: int) -> list[list[tuple[Path, float]]]:
    """Write some KGBD people's walks as skeleton streams. Gives each person's paths, with their lengths."""
    from fitting.depth import read_kgbd

    def line(t: float, joints: np.ndarray) -> dict[str, object]:
        seen = {
            name: [round(side, 3) for side in point]
            for name, point in zip(DEPTH_JOINTS, joints.tolist(), strict=True)
            if np.isfinite(point).all()
        }
        return {"t": round(t, 3), "people": [{"id": 1, "joints": seen}]}

    return [
        [
            (
                skeletons.write_stream(
                    folder / f"{person}-{n}.jsonl", map(line, walk.t.tolist(), walk.values)
                ),
                float(walk.t[-1]),
            )
            for n, walk in enumerate(walks)
        ]
        for person, walks in list(read_kgbd(data_folder()).items())[:people]
    ]
