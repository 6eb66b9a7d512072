"""How long an event takes from the capture of its frame to a subscriber, with the real daemon."""

import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.material import data_folder, enrol_simulated, new_node
from benchmarks.measuring import Row, cost_of, options, print_heading
from edged.simulator import skeletons
from tests.support.broker import MOSQUITTO, Broker, Subscriber
from tests.support.comings import GAP_S, RESIDENTS, VISIT_S, comings_and_goings
from tests.support.daemon import Daemon

TARGET_MS = 100
ROUNDS = 5  # the short clips give ten events a round
BUSY_CLIPS = ("woman-and-man", "two-strangers", "classroom")  # two to four people at once
QUIET_CLIP = "one-by-one"  # over two minutes, so it plays once in five rounds


def video(config: Path, rounds: int) -> list[Path]:
    """Enrol two real people, and list the clips to play."""
    clips = data_folder() / "clips"
    for name in ("woman", "man"):
        cost_of("-c", config, "enroll", name, clips / f"{name}.mp4")
    return [clips / f"{name}.mp4" for name in (*BUSY_CLIPS * rounds, *[QUIET_CLIP] * (rounds // ROUNDS))]


def depth(config: Path, rounds: int) -> list[Path]:
    """Enrol simulated people, and write a skeleton stream in which they come and go."""
    enrol_simulated(config, range(max(RESIDENTS.values()) + 1))
    walks = comings_and_goings(rounds * (VISIT_S + GAP_S))
    return [skeletons.write_stream(config.parent / "walks.jsonl", walks)]


PARTS = {"video": video, "skeletons": depth}


def latency(part: str, rounds: int) -> Iterator[Row]:
    """Play each recording at its own pace. An event's `time` is the capture of its frame."""
    with tempfile.TemporaryDirectory() as scratch, Broker() as broker, Subscriber(broker) as heard:
        for recording in PARTS[part](new_node(Path(scratch)), rounds):
            with Daemon(scratch, broker_port=broker.port, camera={"source": recording}) as daemon:
                daemon.wait(timeout=None)
        heard.catch_up()
    events = heard.messages(daemon.topic("event")) + heard.messages(daemon.topic("late"))
    # The stop at a recording's end has no frame behind it, and would flatter the figure.
    ages_ms = [1000 * event.age for event in events if event.value.get("reason") != "stopped"]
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
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="more rounds give more events")
    chosen = parser.parse_args()
    print_heading("measure", "value", "target", "verdict", "note")
    rows = [row for part in chosen.parts for row in latency(part, chosen.rounds)]
    print(*rows, sep="\n")
    raise SystemExit(any(row.missed for row in rows))


if __name__ == "__main__":
    main()
