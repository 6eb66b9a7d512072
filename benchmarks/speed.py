"""Measure every speed target in one run, and print each figure beside its target.

Run it on a quiet machine, from the repository's root: `python -m benchmarks.speed [PART...]`.
"""

import argparse
import math
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from benchmarks import daemon_cost, material, video_cost
from benchmarks.measuring import Row, cost_of, options, print_heading
from benchmarks.scoring import CAMERAS, scoring_ms
from tests.support.cli import json_lines

REPEATS = 7
PARTS = (
    "video",
    "unnamed",
    "idle",
    "scoring",
    "gallery",
    "memory",
    "start",
    "commands",
    "skeletons",
    "naming",
)


def light_commands(config: Path) -> Iterator[Row]:
    """Time the commands that should feel instant."""
    for command in ("--help", "people list", "config check"):
        wall_s = statistics.median(cost_of("-c", config, *command.split()).wall_s for _ in range(REPEATS))
        yield Row(f"`edged {command}`", wall_s, "s", at_most=0.3, note=f"median of {REPEATS}")


def skeleton_streams(folder: Path) -> Iterator[Row]:
    """Replay the walks of ten people, five of them enrolled from three other walks."""
    config = material.new_node(folder)
    people = material.write_kgbd(folder, 10)
    for number, walks in enumerate(people[:5]):
        cost_of("-c", config, "enroll", "--force", f"Person {number}", *(path for path, _ in walks[:3]))
    paths, lengths_s = zip(
        *(walk for number, walks in enumerate(people) for walk in walks[3 * (number < 5) :]), strict=True
    )
    cost = cost_of("-c", config, "identify", *paths)
    note = f"{sum(lengths_s):.0f} s of KGBD walks, start-up included"
    yield Row("skeleton streams", sum(lengths_s) / cost.cpu_s, "times real time", at_least=100, note=note)


def time_to_name(config: Path) -> Iterator[Row]:
    """Find when both people of the clip have their names."""
    events = json_lines(
        cost_of("-c", config, "identify", material.data_folder() / "clips/woman-and-man.mp4").output
    )
    for name in ("Woman", "Man"):
        offsets = [
            event["offset"]
            for event in events
            if (event["event_type"], event["name"]) == ("identified", name)
        ]
        yield Row(
            f"time to name {name} in woman-and-man", min(offsets, default=math.inf), "s of video", at_most=1
        )


def scoring() -> Iterator[Row]:
    """Time the scoring graph."""
    for label, blocks in CAMERAS.items():
        yield Row(
            f"scoring 8 tracks against 100 people, {label}", scoring_ms(8, 100, blocks), "ms", at_most=0.5
        )


def parts(folder: Path, given: argparse.Namespace) -> dict[str, Callable[[], Iterator[Row]]]:
    """Give each part by its name. The gallery of five is made when the first part needs it."""

    @cache
    def five() -> Path:
        config = material.new_node(folder / "five")
        material.enrol_five(config)
        return config

    beside_peers = (given.sets, given.peers, given.peer_sample)
    return {
        "video": lambda: video_cost.whole_sets(five(), *beside_peers),
        "unnamed": lambda: video_cost.while_unnamed(five(), *beside_peers),
        "idle": lambda: daemon_cost.at_rest(five()),
        "scoring": scoring,
        "gallery": lambda: daemon_cost.gallery_change(folder / "hundred"),
        "memory": lambda: daemon_cost.memory(five()),
        "start": lambda: daemon_cost.start(five()),
        "commands": lambda: light_commands(five()),
        "skeletons": lambda: skeleton_streams(folder / "kgbd"),
        "naming": lambda: time_to_name(five()),
    }


def main() -> int:
    """Exit with 1 if a target is missed."""
    parser = options(__doc__, PARTS)
    parser.add_argument("--sets", nargs="+", choices=material.VIDEO_SETS, default=material.VIDEO_SETS)
    parser.add_argument(
        "--peers", type=Path, default=Path(".venv-peers/bin/python"), help="the peers' Python"
    )
    parser.add_argument(
        "--peer-sample", type=float, default=1.0, help="time the peers on this many times as much"
    )
    given = parser.parse_args()
    print_heading("measure", "figure", "target", "verdict", "note")
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        by_name = parts(Path(folder), given)
        for row in (row for name in given.parts for row in by_name[name]()):
            print(row, flush=True)
            missed |= row.missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
