"""Let two named people meet, again and again: `python -m tests.system.crossings [COUNT]`."""

import itertools
import sys
import tempfile
from collections import Counter
from datetime import datetime, timezone
from pathlib import Path

from edged.config import Config
from edged.demo.script import enrolment_plays
from edged.enrolment import read_visit
from edged.identity.household import fit_household
from edged.pipeline import Pipeline
from edged.records.people import EnrolledVisit, Person
from edged.simulator.cast import HOUSEHOLD
from edged.sources.recordings import open_recording
from tests.support.crossings import KINDS, LAP_S, crossing, who
from tests.support.models import networks

CONFIG = Config.model_validate({"identity": {"cues": ["body", "clothes"]}})  # no face comes to the rescue
LAPS = 1


def enrolled(folder):
    now, people = datetime.now(timezone.utc), []
    for figure in HOUSEHOLD:
        videos = [
            play.write_video(folder / f"{figure.name}{n}.mp4")
            for n, play in enumerate(enrolment_plays(figure))
        ]
        visits = [
            EnrolledVisit(
                video.stem, now, read_visit(open_recording(video), networks(), CONFIG.identity.cues)
            )
            for video in videos
        ]
        people.append(Person(figure.name, figure.name, tuple(visits)))
    return fit_household(people, CONFIG.identity, now)


def meet(seed, household):
    """Tell how each of the two ends up, or give None if they were not both named before they met."""
    play, pipeline, ready = crossing(seed, LAPS), Pipeline(CONFIG, household, networks()), False
    meet_s = min(walk.route[2 * LAPS + 1][0] for walk in play.walks)
    for frame in play:
        sightings = pipeline.step(frame).snapshot.sightings
        ready |= frame.t < meet_s and sum(each.name is not None for each in sightings) == 2
        if frame.t >= meet_s and not ready:
            return None
    seen = {track.id for track in pipeline.tracks if frame.t - track.seen_t < LAP_S / 4}
    ends = [(each.name, who(play, frame.t, each.box)) for each in sightings if each.track in seen]
    return ["unnamed" if name is None else "right" if name == truth else "wrong" for name, truth in ends]


def main(count=200):
    with tempfile.TemporaryDirectory() as folder:
        household = enrolled(Path(folder))
    totals = {"own clothes": Counter(), "both in black": Counter()}
    meetings = ((seed, ends) for seed in range(3 * count) if (ends := meet(seed, household)) is not None)
    done = 0
    for done, (seed, ends) in enumerate(itertools.islice(meetings, count), 1):
        totals["both in black" if seed // len(KINDS) % 2 else "own clothes"].update(ends)
        if "wrong" in ends:
            print(f"meeting {done}, seed {seed}: a name ended on the wrong person", flush=True)
    for dress, ends in totals.items():
        print(f"{dress}: {ends['right']} right, {ends['unnamed']} unnamed, {ends['wrong']} wrong")
    print(f"{done} meetings")
    return done < count or any(ends["wrong"] for ends in totals.values())


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
