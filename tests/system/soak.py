"""Soak the real daemon: `python -m tests.system.soak [week] [live] [--minutes N]`.

`week` pours seven simulated days of skeletons into it at full speed. `live` gives it video by the clock
while its camera and its broker keep failing. Both fail unless memory, threads and descriptors stay flat,
every `entered` has its `left`, and the state folder is not written to. Needs Mosquitto and FFmpeg.
"""

import argparse
import dataclasses
import itertools
import json
import os
import random
import signal
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path

import psutil

from edged.demo import script
from edged.simulator import skeletons
from edged.simulator.cast import HOUSEHOLD
from tests.support.broker import Broker, Subscriber
from tests.support.daemon import Daemon
from tests.support.disks import files_under
from tests.support.events import assert_whole_stays, delivered, named
from tests.support.waiting import wait_for

DAY_S = 86400
VISITS_A_DAY = 200
RESIDENTS = 5
GROWTH_MB = 3.0  # from the second quarter of a run to the last; the first is left for caches to fill
CALM_S = 25.0  # between two faults
PICTURE = {"width": 640, "height": 360}


class Gauge:
    """Samples the daemon from outside."""

    def __init__(self, daemon):
        self._process = psutil.Process(daemon.process.pid)
        self._samples = defaultdict(list)

    def sample(self):
        process = self._process
        self._samples["memory in MB"].append(round(process.memory_full_info().uss / 1e6, 1))
        self._samples["threads"].append(process.num_threads())
        self._samples["descriptors"].append(process.num_fds())
        self._samples["child processes"].append(len(process.children(recursive=True)))

    def check(self):
        grown = []
        for name, values in self._samples.items():
            quarter = max(1, len(values) // 4)
            early, late = (
                statistics.median(values[quarter : 2 * quarter]),
                statistics.median(values[-quarter:]),
            )
            print(f"  {name}: {early:g} in the second quarter, {late:g} in the last, {max(values):g} at most")
            if late > early + (GROWTH_MB if name == "memory in MB" else 0.5):
                grown.append(name)
        assert not grown, f"not flat: {grown}"


@contextmanager
def soaking(daemon, broker):
    """Run the daemon through the block, then check all that it did. Gives the gauge and the subscriber."""
    with Subscriber(broker, "edged/#", persistent=True) as heard, daemon:
        heard.wait_state(daemon.topic("status"), "online")
        files, gauge = files_under(daemon.state_dir), Gauge(daemon)
        yield gauge, heard
        assert files_under(daemon.state_dir) == files, "the state folder was written to"
        wait_for(lambda: daemon.ask("status")["mqtt"]["connected"], "the daemon to reconnect", 120)
        assert daemon.stop() == 0
        heard.wait_state(daemon.topic("status"), "offline")
    events = delivered(heard)
    print(f"  events: {dict(Counter(each['event_type'] for each in events))}")
    print(f"  reasons to leave: {dict(Counter(each['reason'] for each in events if 'reason' in each))}")
    print(f"  lines of log: {len(daemon.log().splitlines())}")
    assert named(events), "nobody was ever named"
    assert_whole_stays(events)
    gauge.check()


def week(folder, _):
    chance = random.Random(0)
    groups = [chance.sample(range(RESIDENTS * 2), chance.choice((1, 1, 1, 2, 3))) for _ in range(60)]
    takes = [
        [json.dumps(line["people"]) for line in skeletons.records(group, 10 + n, chance.uniform(2, 20))]
        for n, group in enumerate(groups)
    ]
    with Broker() as broker:
        daemon = Daemon(folder, broker_port=broker.port)
        for person in range(RESIDENTS):
            daemon.enrol(f"Resident {person}", person)
        with soaking(daemon, broker) as (gauge, heard):
            people = 0
            for visit in range(7 * VISITS_A_DAY):
                start, take = visit * DAY_S / VISITS_A_DAY, chance.randrange(len(takes))
                busy = [(start + n / skeletons.FPS, line) for n, line in enumerate(takes[take])]
                idle = range(int(busy[-1][0]) + 1, int(start + DAY_S / VISITS_A_DAY), 2)
                lines = [
                    f'{{"t": {t:.3f}, "people": {line}}}\n' for t, line in busy + [(t, []) for t in idle]
                ]
                daemon.process.stdin.writelines(line.encode() for line in lines)
                people += len(groups[take])
                gauge.sample()

            def left():
                return sum(each["event_type"] == "left" for each in heard.values(daemon.topic("event")))

            wait_for(lambda: left() == people, f"all {people} people to have left", 120)


def live(folder, minutes):
    scene = dataclasses.replace(script.performance(), **PICTURE).write_video(folder / "scene.mp4")
    unplugged = folder / "unplugged"
    (program := folder / "rpicam-vid").write_text(
        "#!/bin/sh\n"
        'case "$*" in *--list-cameras*) echo "0 : imx219 [3280x2464]"; exit;; esac\n'
        f'[ -e {unplugged} ] && echo "ERROR: *** no cameras available ***" >&2 && exit 255\n'
        f"exec ffmpeg -nostdin -v quiet -threads 1 -re -stream_loop -1 -i {scene} "
        "-pix_fmt yuvj420p -f rawvideo -\n"
    )
    program.chmod(0o755)
    with Broker(persistence=True) as broker:
        keys = {"camera": {"source": "picam", **PICTURE}, "env": {"PATH": f"{folder}:{os.environ['PATH']}"}}
        daemon = Daemon(folder, broker_port=broker.port, console=True, **keys)
        for figure in HOUSEHOLD:
            plays = enumerate(script.enrolment_plays(figure)[:2])
            videos = [play.write_video(folder / f"{n}.mp4") for n, play in plays]
            daemon.cli("enroll", "--force", figure.name, *videos)

        def signal_camera(number):
            for child in psutil.Process(daemon.process.pid).children():
                child.send_signal(number)

        faults = {  # how each starts, how long it lasts, and how it ends
            "camera killed": (lambda: signal_camera(signal.SIGKILL), 1, None),
            "broker restarted": (broker.stop, 4, broker.start),
            "camera stuck": (lambda: signal_camera(signal.SIGSTOP), 8, None),
            "broker frozen": (broker.freeze, 15, broker.thaw),
            "unplugged": (lambda: (unplugged.touch(), signal_camera(signal.SIGKILL)), 12, unplugged.unlink),
            "broker away": (broker.stop, 20, broker.start),
            "reload": (lambda: daemon.process.send_signal(signal.SIGHUP), 1, None),
        }
        with soaking(daemon, broker) as (gauge, heard):
            end, suffered = time.monotonic() + 60 * minutes, Counter()
            for name in itertools.takewhile(lambda _: time.monotonic() < end, itertools.cycle(faults)):
                heard.wait_state(daemon.topic("camera"), "online", timeout=90)
                for _ in range(10):
                    time.sleep(CALM_S / 10)
                    gauge.sample()
                begin, seconds, finish = faults[name]
                begin()
                time.sleep(seconds)
                if finish:
                    finish()
                suffered[name] += 1
            print(f"  faults: {dict(suffered)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="week|live")
    parser.add_argument("--minutes", type=float, default=20, help="of the live part")
    arguments = parser.parse_args()
    for part in arguments.parts or ("week", "live"):
        print(part, flush=True)
        with tempfile.TemporaryDirectory(prefix="edged-soak-") as scratch:
            {"week": week, "live": live}[part](Path(scratch), arguments.minutes)
    print("The soak passed.")
