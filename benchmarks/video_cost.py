"""CPU for each second of video, beside MediaPipe Pose and face_recognition."""

import json
import math
import subprocess
import time
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from benchmarks.material import seconds_of, videos_of
from benchmarks.measuring import Row, cost_of
from edged.config import load_config
from edged.gallery.store import Gallery
from edged.identity.stored import load_household
from edged.pipeline import Pipeline
from edged.sources.recordings import open_recording
from tests.support.cli import json_lines
from tests.support.models import networks

PEER_SAMPLE_S = 110.0  # of each set: all of `homes` and `pets`, and stretches of the longer ones
SHARE_OF_PEER = {"mediapipe": 0.25, "face_recognition": 0.1}
ONLY_REPORTED = "pets"  # a crowd, of which MediaPipe follows one person
UNNAMED_SAMPLE_S = 300.0
MOVING_PER_S = 0.05  # of the picture's size


@cache
def peer_cost(python: Path, peer: str, name: str, scale: float) -> dict[str, float]:
    """Time a peer on stretches spread evenly over one set."""
    videos = videos_of(name)
    every = max(1, round(sum(map(seconds_of, videos)) / (scale * PEER_SAMPLE_S)))
    command = [python, Path(__file__).with_name("peers.py"), peer, str(every), *videos]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode:
        raise SystemExit(f"{peer} failed in {python}; `make bench` installs the peers.\n{run.stderr}")
    return json.loads(run.stdout)


def whole_sets(config: Path, sets: Sequence[str], python: Path, scale: float) -> Iterator[Row]:
    """Run `edged identify` over all of each set, start-up included."""
    for name in sets:
        videos = videos_of(name)
        video_s = sum(map(seconds_of, videos))
        cost = cost_of("-c", config, "identify", *videos)
        tracks = sum(event["event_type"] == "entered" for event in json_lines(cost.output))
        ours = cost.cpu_s / video_s
        yield Row(
            f"{name}: CPU per second of video",
            1000 * ours,
            "ms",
            note=f"all {video_s:.0f} s; {tracks} tracks",
        )
        for peer, share in SHARE_OF_PEER.items():
            timed = peer_cost(python, peer, name, scale)
            theirs = timed["cpu_s"] / timed["video_s"]
            yield Row(
                f"{name}: share of {peer}",
                ours / theirs,
                at_most=None if name == ONLY_REPORTED else share,
                note=f"it takes {1000 * theirs:.0f} ms, timed on {timed['video_s']:.0f} s",
            )


def while_unnamed(config_path: Path, sets: Sequence[str], python: Path, scale: float) -> Iterator[Row]:
    """Time only the frames in which one person moves who is neither named nor known to be a stranger."""
    config = load_config(config_path)
    household = load_household(Gallery(config.gallery_path), config.identity)
    networks().warm_up()
    for name in (name for name in sets if name != ONLY_REPORTED):
        videos = videos_of(name)
        cpu_s = video_s = 0.0
        for video in videos[:: math.ceil(sum(map(seconds_of, videos)) / UNNAMED_SAMPLE_S)]:
            for spent_s, passed_s in _unnamed_frames(Pipeline(config, household, networks()), video):
                cpu_s, video_s = cpu_s + spent_s, video_s + passed_s
        timed = peer_cost(python, "mediapipe", name, scale)
        ours, theirs = (
            cpu_s / (video_s or math.nan),
            timed["person_cpu_s"] / (timed["person_video_s"] or math.nan),
        )
        yield Row(
            f"{name}: share of mediapipe while one unnamed person moves",
            ours / theirs,
            at_most=0.5,
            note=f"{1000 * ours:.0f} ms over {video_s:.0f} s; it takes {1000 * theirs:.0f} ms on a person",
        )


def _unnamed_frames(pipeline: Pipeline, video: Path) -> Iterator[tuple[float, float]]:
    """Give the CPU and video seconds of each such frame, with its decoding."""
    clock, t, counts = time.process_time(), 0.0, False
    for frame in open_recording(video):
        sightings = pipeline.step(frame).snapshot.sightings
        now = time.process_time()
        if counts:
            yield now - clock, frame.t - t
        moving = {track.id for track in pipeline.tracks if math.hypot(*track.velocity) > MOVING_PER_S}
        counts = len(sightings) == 1 and sightings[0].probability is None and sightings[0].track in moving
        clock, t = now, frame.t
