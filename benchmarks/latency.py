"""How long an event takes from the capture of its frame to a subscriber, with the real daemon."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.material import data_folder, enrol_simulated, new_node
from benchmarks.measuring import Row, cost_of, options, print_heading
from edged.simulator import skeletons
from tests.support.broker import MOSQUITTO, Broker, Subscriber
from tests.support.daemon import Daemon
from tests.system.broker_restarts import CAST, GAP_S, VISIT_S, comings_and_goings

TARGET_MS = 100
PLAY_S = 180.0  # the video gives some tens of events in this time


def video(config: Path) -> Path:
    """Enrol two real people, and give a clip in which they come and go."""
    clips = data_folder() / "clips"
    for name in ("woman", "man"):
        cost_of("-c", config, "enroll", name, clips / f"{name}.mp4")
    return clips / "woman-and-man.mp4"


def depth(config: Path) -> Path:
    """Enrol simulated people, and give a skeleton stream in which they come and go."""
    enrol_simulated(config, range(max(CAST)))
    return skeletons.write_stream(config.parent / "walks.jsonl", comings_and_goings(4 * (VISIT_S + GAP_S)))


PARTS = {"video": video, "skeletons": depth}


def latency(part: str, seconds: float) -> Iterator[Row]:
    """Play a recording in a loop. An event's `time` is its frame's capture, on this machine's clock."""
    with tempfile.TemporaryDirectory() as scratch, Broker() as broker, Subscriber(broker) as heard:
        camera = {"source": PARTS[part](new_node(Path(scratch))), "loop": True}
        with Daemon(scratch, broker_port=broker.port, camera=camera) as daemon:
            time.sleep(seconds)
            events = heard.messages(daemon.topic("event")) + heard.messages(daemon.topic("late"))
    ages_ms = [1000 * event.age for event in events]
    if len(ages_ms) < 2:
        raise SystemExit(f"{part}: {len(ages_ms)} events in {seconds:.0f} s are too few. Play it for longer.")
    yield Row(
        f"capture to subscriber, {part}, 95th percentile",
        statistics.quantiles(ages_ms, n=20, method="inclusive")[-1],
        "ms",
        at_most=TARGET_MS,
        note=f"median {statistics.median(ages_ms):.0f}, most {max(ages_ms):.0f}, of {len(ages_ms)} events; "
        f"{'Mosquitto' if MOSQUITTO else 'amqtt'} on loopback",
    )


def main() -> None:
    """Print the table, and fail if a target is missed."""
    parser = options(__doc__, PARTS)
    parser.add_argument("--seconds", type=float, default=PLAY_S, help="how long each part plays")
    chosen = parser.parse_args()
    print_heading("measure", "value", "target", "verdict", "note")
    rows = [row for part in chosen.parts for row in latency(part, chosen.seconds)]
    print(*rows, sep="\n")
    raise SystemExit(any(row.missed for row in rows))


if __name__ == "__main__":
    main()
