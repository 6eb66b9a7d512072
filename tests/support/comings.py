"""A skeleton stream that never runs out of events."""

from collections.abc import Iterator

from edged.simulator import skeletons

RESIDENTS = {"zoe": 1, "ann": 2}  # simulated people
CAST = (1, 5, 2)  # the residents and a stranger
VISIT_S, GAP_S = 7, 2


def comings_and_goings(seconds: float) -> Iterator[dict]:
    """Three people walk side by side, each leaving and returning at a time of their own."""
    walking = [line["people"] for line in skeletons.records(CAST, visit=9, seconds=VISIT_S)]
    period = (VISIT_S + GAP_S) * skeletons.FPS
    for frame in range(round(seconds * skeletons.FPS)):
        people = []
        for lane in range(len(CAST)):
            visit, step = divmod(frame + lane * period // len(CAST), period)
            if step < len(walking):
                people.append(walking[step][lane] | {"id": visit * len(CAST) + lane})
        yield {"t": frame / skeletons.FPS, "people": people}
