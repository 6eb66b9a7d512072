"""What `edged run` costs: at rest, in memory, to start, and to follow a change in the gallery."""

import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache
from pathlib import Path

from benchmarks.material import data_folder, enrol_simulated, new_node
from benchmarks.measuring import Row, cost_of, cpu_s, family
from edged.config import CameraConfig
from edged.control.health import FRESH_S
from edged.simulator import skeletons
from edged.simulator.play import Play
from edged.sources.live import open_live
from edged.vision.pace import IDLE_S
from tests.support.broker import Broker, Subscriber
from tests.support.cameras import RtspCamera
from tests.support.daemon import Daemon
from tests.support.waiting import wait_for

FPS = 15
SETTLE_S = 8.0  # the first search of the room is over by then
WATCH_S = 20.0
STARTS = 5


@cache
def _empty_room(folder: Path) -> dict[str, object]:
    video = Play([], 10, 1280, 720, FPS, noise=2.0).write_video(folder / "empty.mp4")
    return {"source": video, "loop": True}


def _daemon(config: Path, broker: Broker, camera: dict[str, object]) -> Daemon:
    """Set up a daemon on this gallery with everything on, as it is by default."""
    state = config.parent / "state"
    return Daemon(
        config.parent / "daemon", broker_port=broker.port, console=True, camera=camera, state_dir=state
    )


def at_rest(config: Path) -> Iterator[Row]:
    """Watch an empty room, and take away what it costs only to read and decode the same frames."""
    camera = _empty_room(config.parent)
    with Broker() as broker, _daemon(config, broker, camera) as daemon:
        time.sleep(SETTLE_S)
        before = cpu_s(daemon.process.pid)
        time.sleep(WATCH_S)
        whole = (cpu_s(daemon.process.pid) - before) / WATCH_S
    capture = _capture_alone(camera)
    note = f"{whole:.1%} of a core in all, of which {capture:.1%} is capture and decoding"
    yield Row(
        "empty 720p room, beyond capture and decoding",
        100 * (whole - capture),
        "% of a core",
        at_most=2,
        note=note,
    )
    yield Row(f"the same, for each of {FPS} frames a second", 1000 * (whole - capture) / FPS, "ms", at_most=1)


def _capture_alone(camera: dict[str, object]) -> float:
    with closing(open_live(CameraConfig(source=str(camera["source"]), loop=True))) as source:
        began, next_t = time.process_time(), 0.0
        while next_t < WATCH_S:
            if frame := source.read(1.0, next_t):
                _ = frame.image
                next_t = frame.t + IDLE_S
        return (time.process_time() - began) / next_t


def memory(config: Path) -> Iterator[Row]:
    """Take the peak while two people are followed at 720p and their faces are read."""
    clip = data_folder() / "clips/woman-and-man.mp4"
    stream = RtspCamera(config.parent, "bench")
    try:
        stream.start(clip)
        for label, camera in {
            "a video file": {"source": clip, "loop": True},
            "a 720p RTSP camera": {"source": stream.url("viewer:bench")},
        }.items():
            with Broker() as broker, _daemon(config, broker, camera) as daemon:
                peak = 0.0
                for _ in range(20):
                    time.sleep(0.5)
                    peak = max(peak, _pss_alone_mb(daemon.process.pid))
            yield Row(f"memory of all processes (PSS), on {label}", peak, "MB", at_most=200)
    finally:
        stream.stop()


def _pss_alone_mb(pid: int) -> float:
    """Give what PSS would be if no other process, such as this one, shared the daemon's libraries."""
    private, files = 0, Counter[str]()
    for mapping in (each for process in family(pid) for each in process.memory_maps()):
        private += mapping.anonymous
        files[mapping.path] = max(files[mapping.path], mapping.rss - mapping.anonymous)
    return (private + files.total()) / 1e6


def start(config: Path) -> Iterator[Row]:
    """Time from starting the process until it tells systemd that it is ready."""
    times = []
    with Broker() as broker:
        for _ in range(STARTS):
            daemon = _daemon(config, broker, _empty_room(config.parent))
            began = time.perf_counter()
            with daemon:
                times.append(time.perf_counter() - began)
    yield Row("start to READY", statistics.median(times), "s", at_most=2, note=f"median of {STARTS}")


def gallery_change(folder: Path) -> Iterator[Row]:
    """Time from starting a command until the daemon publishes the changed gallery of 100 people."""
    config = new_node(folder)
    enrol_simulated(config, range(99))
    walk = skeletons.write_walk(folder / "walk.jsonl", 99)
    with (
        Broker() as broker,
        Subscriber(broker) as heard,
        _daemon(config, broker, _empty_room(folder)) as daemon,
    ):

        def dropped() -> int:
            time.sleep(FRESH_S)
            return daemon.ask("status")["health"]["dropped_frames"]

        def counts(count: int) -> Callable[[], bool]:
            return lambda: heard.values(daemon.topic("gallery"))[-1]["count"] == count

        time.sleep(SETTLE_S)
        before = dropped()
        for verb, command, count in (
            ("enrolling", ("enroll", "--force", "New", walk), 100),
            ("forgetting", ("people", "forget", "New"), 99),
        ):
            began = time.perf_counter()
            cost = cost_of("-c", config, *command)
            wait_for(counts(count))
            note = f"from the start of the command, which itself takes {cost.wall_s:.2f} s"
            yield Row(
                f"{verb} one among 100, until the daemon uses it",
                time.perf_counter() - began,
                "s",
                at_most=1,
                note=note,
            )
        yield Row("frames dropped meanwhile", dropped() - before, at_most=0)
