"""What one viewer of the console costs the daemon, and whether a stalled one delays events."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.daemon_cost import SETTLE_S
from benchmarks.material import seconds_of
from benchmarks.measuring import Row, cpu_s, family, options, print_heading
from edged.simulator.cast import HOUSEHOLD
from edged.simulator.play import Play, Walk
from tests.support.broker import Broker, Subscriber
from tests.support.console import Client
from tests.support.daemon import Daemon

LEAST_VIEWS = 5  # a second; a viewer who is shown less would be cheap for the wrong reason


def empty(folder: Path) -> Path:
    """Give a 720p room in which nothing happens, where every picture is decoded for the viewer alone."""
    return Play([], 20, 1280, 720, noise=2.0).write_video(folder / "empty.mp4")


def people(folder: Path) -> Path:
    """Give a 720p room that drawn figures cross one after another, so that there are events to time."""
    walks = [Walk.through(figure, [(-3.3, 0), (3.3, 0)], 10 * n) for n, figure in enumerate(HOUSEHOLD)]
    return Play(walks, 10 * len(walks), 1280, 720, noise=2.0).write_video(folder / "people.mp4")


PARTS = {"empty": empty, "people": people}


def _memory_mb(daemon: Daemon) -> float:
    return sum(process.memory_info().rss for process in family(daemon.process.pid)) / 1e6


def _watch(client: Client, seconds: float) -> int:
    """Ask as the page does, for each view in turn and for the status once a second. Count the pictures."""
    began, serial, statuses, pictures = time.monotonic(), -1, 0, 0
    while (watched_s := time.monotonic() - began) < seconds:
        view, jpeg = client.view(serial)
        serial, pictures = view["serial"], pictures + bool(jpeg)
        if watched_s > statuses:
            client.call("GET", "status")
            statuses += 1
    return pictures


def viewer(part: str) -> Iterator[Row]:
    """Play a video once unwatched, once watched, and once to a viewer who asks and never reads."""
    with tempfile.TemporaryDirectory() as scratch, Broker() as broker, Subscriber(broker) as heard:
        video = PARTS[part](Path(scratch))
        seconds, camera = seconds_of(video), {"source": video, "loop": True}
        with Daemon(scratch, broker_port=broker.port, console=True, camera=camera) as daemon:
            client = Client(daemon)
            time.sleep(SETTLE_S)
            start = cpu_s(daemon.process.pid)
            time.sleep(seconds)
            alone_s, unwatched = cpu_s(daemon.process.pid) - start, heard.messages(daemon.topic("event"))

            before_mb = _memory_mb(daemon)
            client.call("GET", "status")  # loads the web framework, which is paid for once
            start = cpu_s(daemon.process.pid)
            pictures = _watch(client, seconds)
            added = 100 * (cpu_s(daemon.process.pid) - start - alone_s) / seconds
            memory_mb = _memory_mb(daemon) - before_mb

            with client.stalled():
                earlier = len(heard.messages(daemon.topic("event")))
                time.sleep(seconds)
                stalled = heard.messages(daemon.topic("event"))[earlier:]
    note = f"beyond {100 * alone_s / seconds:.1f}% unwatched"
    yield Row(f"one viewer, {part}", added, "% of a core", at_most=10, note=note)
    yield Row(f"pictures shown, {part}", pictures / seconds, "a second", at_least=LEAST_VIEWS)
    yield Row(f"memory added by watching, {part}", memory_mb, "MB", note=f"RSS, beyond {before_mb:.0f} MB")
    if part == "people":
        before, during = (
            1000 * statistics.median(each.age for each in some) for some in (unwatched, stalled)
        )
        note = f"median of {len(stalled)} events; {before:.0f} ms with no viewer"
        yield Row("capture to subscriber beside a stalled viewer", during, "ms", at_most=100, note=note)


def main() -> None:
    """Print the table, and fail if a target is missed."""
    parts = options(__doc__, PARTS).parse_args().parts
    print_heading("measure", "value", "target", "verdict", "note")
    rows = [row for part in parts for row in viewer(part)]
    print(*rows, sep="\n")
    raise SystemExit(any(row.missed for row in rows))


if __name__ == "__main__":
    main()
