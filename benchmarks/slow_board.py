"""Hold the real daemon to a tenth of one core, and compare whom it names with a replay at full speed.

Recordings play at their own pace, so it takes minutes: `python -m benchmarks.slow_board [PART...]`.
"""

import os
import signal
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from benchmarks import material
from benchmarks.measuring import cost_of, options, print_heading, table_line
from tests.support.broker import Broker, Subscriber
from tests.support.cli import json_lines
from tests.support.daemon import Daemon

SLICE_S = 0.01  # how long the daemon runs at a time
Events = list[dict[str, Any]]


class Trial(NamedTuple):
    """A recording, and who is in it: a name or None for a stranger, from left to right."""

    path: Path
    people: tuple[str | None, ...]


def _enrol(config: Path, name: str, *paths: Path) -> None:
    cost_of("-c", config, "enroll", "--force", name, *paths)


def clips(config: Path) -> list[Trial]:
    """Two enrolled people, and three scenes of strangers, one of them over two minutes long."""
    folder = material.data_folder() / "clips"
    _enrol(config, "Woman", folder / "woman.mp4")
    _enrol(config, "Man", folder / "man.mp4")
    strangers = [
        Trial(folder / f"{name}.mp4", (None,)) for name in ("two-strangers", "classroom", "one-by-one")
    ]
    return [Trial(folder / "woman-and-man.mp4", ("Woman", "Man")), *strangers]


def homes(config: Path) -> list[Trial]:
    """All but the last person are enrolled from half of their clips."""
    *residents, stranger = sorted(
        path for path in (material.data_folder() / "homes").iterdir() if path.is_dir()
    )
    trials = [Trial(video, (None,)) for video in sorted(stranger.glob("*.mp4"))]
    for person in residents:
        videos = sorted(person.glob("*.mp4"))
        _enrol(config, person.name, *videos[::2])
        trials += [Trial(video, (person.name,)) for video in videos[1::2]]
    return trials


def kgbd(config: Path) -> list[Trial]:
    """Five enrolled walkers and two strangers, a walk each."""
    trials = []
    for number, walks in enumerate(material.write_kgbd(config.parent, 7)):
        name = f"Person {number}" if number < 5 else None
        if name:
            _enrol(config, name, *(path for path, _ in walks[:3]))
        trials.append(Trial(walks[3][0], (name,)))
    return trials


def held_back(config: Path, source: Path, share: float) -> tuple[Events, list[float]]:
    """Play a recording to a daemon that runs only `share` of the time. Gives its events and delays."""
    with Broker() as broker, Subscriber(broker) as heard:
        daemon = Daemon(
            config.parent / "daemon",
            broker_port=broker.port,
            camera={"source": source},
            state_dir=config.parent / "state",
        )
        daemon.cli("pause")  # so that it starts at full speed, and the recording only once it is slow
        with daemon:
            heard.wait(daemon.topic("camera"), "paused")
            core = {min(os.sched_getaffinity(0))}
            for thread in psutil.Process(daemon.process.pid).threads():
                os.sched_setaffinity(thread.id, core)
            daemon.ask("resume")
            while daemon.process.poll() is None:
                daemon.process.send_signal(signal.SIGSTOP)
                time.sleep(SLICE_S * (1 / share - 1))
                daemon.process.send_signal(signal.SIGCONT)
                time.sleep(SLICE_S)
        heard.catch_up()
        messages = heard.messages(daemon.topic("event")) + heard.messages(daemon.topic("late"))
    return [each.value for each in messages], [each.age for each in messages]


class Tally:
    """What became of the people in some trials."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.named_at_s: list[float] = []

    def add(self, trial: Trial, events: Events) -> None:
        right: dict[str, float] = {}
        for event in events:
            self.counts["entered"] += event["event_type"] == "entered"
            if event["event_type"] == "identified":
                x, _, width, _ = event["box"] or (0, 0, 0, 0)
                if event["name"] == trial.people[int(min(x + width / 2, 0.99) * len(trial.people))]:
                    right.setdefault(event["name"], event["offset"])
                else:
                    self.counts["wrong"] += 1
        self.counts["residents"] += sum(name is not None for name in trial.people)
        self.named_at_s += right.values()

    def cells(self) -> list[object]:
        median = f"{statistics.median(self.named_at_s):.1f}" if self.named_at_s else "-"
        return [
            self.counts["entered"],
            f"{len(self.named_at_s)} of {self.counts['residents']}",
            self.counts["wrong"],
            median,
        ]


PARTS: dict[str, Callable[[Path], list[Trial]]] = {"clips": clips, "homes": homes, "kgbd": kgbd}


def main() -> int:
    """Exit with 1 if the slow daemon gives more wrong names than the fast replay."""
    parser = options(__doc__, PARTS)
    parser.add_argument("--share", type=float, default=0.1, help="of one core")
    parser.add_argument("--first", type=int, help="play only so many recordings of each part")
    given = parser.parse_args()
    print_heading(
        "set",
        "speed",
        "entered",
        "named",
        "wrong names",
        "median s to a name",
        "worst delay in s: first half, second half",
    )
    worse = False
    for name in given.parts:
        with tempfile.TemporaryDirectory() as folder:
            config = material.new_node(Path(folder))
            fast, slow, early, late = Tally(), Tally(), [], []
            for trial in PARTS[name](config)[: given.first]:
                fast.add(trial, json_lines(cost_of("-c", config, "identify", trial.path).output))
                events, delays = held_back(config, trial.path, given.share)
                slow.add(trial, events)
                early, late = early + delays[: len(delays) // 2], late + delays[len(delays) // 2 :]
        print(table_line(name, "full", *fast.cells(), ""))
        delay = f"{max(early, default=0):.1f}, {max(late, default=0):.1f}"
        print(table_line(name, f"{given.share:g} of a core", *slow.cells(), delay), flush=True)
        worse |= slow.counts["wrong"] > fast.counts["wrong"]
    return int(worse)


if __name__ == "__main__":
    sys.exit(main())
