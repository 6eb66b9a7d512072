"""Time the commands on small and on large inputs, to show what grows faster than it should.

All inputs are simulated: `python -m benchmarks.scaling [PART...]`.
"""

import itertools
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2

from benchmarks import material
from benchmarks.measuring import Cost, cost_of, options, print_heading, table_line
from edged.simulator import skeletons
from edged.simulator.cast import HOUSEHOLD, MIDDLING
from edged.simulator.play import Play, Walk
from tests.support.cli import json_lines

CLIP_S = 10
Line = tuple[str, Cost]


def _pacing(people: int, seconds: float) -> list[Walk]:
    """Have each figure walk to and fro on a patch of floor of its own."""
    walks = []
    for number, figure in zip(range(people), itertools.cycle((MIDDLING, *HOUSEHOLD)), strict=False):
        x, z = 4.8 * (number + 0.5) / people - 2.4, -0.7 + 0.8 * (number % 2)
        stops = tuple(
            (t, x + 0.2 * (t // 2 % 2), z + 0.5 * (t // 2 % 2)) for t in range(0, int(seconds) + 2, 2)
        )
        walks.append(Walk(replace(figure, name=str(number)), stops))
    return walks


def _clip(folder: Path, people: int = 1, size: tuple[int, int] = (1280, 720)) -> Path:
    return Play(_pacing(people, CLIP_S), CLIP_S, *size).write_video(folder / f"{people}-{size[1]}.mp4")


def _five(folder: Path) -> Path:
    config = material.new_node(folder)
    material.enrol_simulated(config, range(4))
    cost_of(
        "-c",
        config,
        "enroll",
        "Figure",
        Play([Walk.through(HOUSEHOLD[0], [(-2, 0), (2, 0), (-2, 1)])], 8).write_video(folder / "enrol.mp4"),
    )
    return config


def _identify(config: Path, label: str, path: Path) -> Line:
    cost = cost_of("-c", config, "identify", path)
    tracks = sum(event["event_type"] == "entered" for event in json_lines(cost.output))
    return f"identify {label}: {tracks} entered", cost


def in_view(folder: Path) -> Iterator[Line]:
    """From 1 to 12 people."""
    config = _five(folder)
    for people in (1, 2, 4, 8, 12):
        yield _identify(config, f"{CLIP_S} s of 720p, {people} in view", _clip(folder, people))
    for people in (1, 12):
        stream = skeletons.write_stream(folder / "crowd.jsonl", skeletons.records(range(people), 9, 60))
        yield _identify(config, f"60 s of skeletons, {people} in view", stream)


def picture_size(folder: Path) -> Iterator[Line]:
    """From 480p to 4K."""
    config = _five(folder)
    for size in ((640, 480), (1280, 720), (1920, 1080), (3840, 2160)):
        clip = _clip(folder, size=size)
        yield _identify(config, f"{CLIP_S} s of {size[1]}p", clip)
        yield (
            f"enroll from {CLIP_S} s of {size[1]}p",
            cost_of("-c", config, "enroll", "--force", "New", clip),
        )


def enrolled(folder: Path) -> Iterator[Line]:
    """From 5 to 1,000 people of three visits each."""
    config = material.new_node(folder)
    walk, export = skeletons.write_walk(folder / "walk.jsonl", 5000), folder / "people.edged"
    for fewer, people in itertools.pairwise((0, 5, 100, 1000)):
        material.enrol_simulated(config, range(fewer, people))
        yield _identify(config, f"12 s of skeletons, {people} enrolled", walk)
        for label, arguments in {
            "enroll": ("--force", "New", walk),
            "people list": (),
            "people show": ("New",),
            "people rename": ("New", "Newer"),
            "people forget": ("Newer",),
            "people export": (export,),
            "models export": (folder / "graph.onnx",),
        }.items():
            yield f"{label}, {people} enrolled", cost_of("-c", config, *label.split(), *arguments)
        empty = material.new_node(folder / f"empty-{people}")
        yield f"people import, {people} people", cost_of("-c", empty, "people", "import", export)


def length(folder: Path) -> Iterator[Line]:
    """From 10 s to an hour, with one person in view throughout."""
    config = _five(folder)
    lap = [frame.image for frame in Play(_pacing(1, 4), 4, 640, 480)]
    for seconds in (10, 100, 3600):
        stream = skeletons.write_walk(folder / "long.jsonl", 0, 9, seconds)
        yield _identify(config, f"{seconds} s of skeletons", stream)
        yield f"enroll from {seconds} s of skeletons", cost_of("-c", config, "enroll", "Person 0", stream)
        writer = cv2.VideoWriter(str(folder / "long.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 15, (640, 480))
        for image in itertools.islice(itertools.cycle(lap), 15 * seconds):
            writer.write(image)
        writer.release()
        yield _identify(config, f"{seconds} s of 480p", folder / "long.mp4")


PARTS = {"people": in_view, "size": picture_size, "enrolled": enrolled, "length": length}


def main() -> None:
    """Print one line for each command and input. Every figure includes starting up."""
    given = options(__doc__, PARTS).parse_args()
    print_heading("command and input", "CPU s", "wall s", "peak MB")
    for name in given.parts:
        with tempfile.TemporaryDirectory() as folder:
            for label, cost in PARTS[name](Path(folder)):
                print(
                    table_line(label, f"{cost.cpu_s:.2f}", f"{cost.wall_s:.2f}", f"{cost.peak_mb:.0f}"),
                    flush=True,
                )


if __name__ == "__main__":
    main()
