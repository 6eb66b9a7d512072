"""Fit the colour camera's body prior on the KTH walks: `python -m fitting.pose DATA MODELS`."""

import sys
from pathlib import Path

import numpy as np

from edged.models.networks import Networks
from edged.perception import Perception
from edged.profiles.pose import GEOMETRY
from edged.records.observations import POSE_NETWORK
from edged.records.tracks import Series
from edged.sources.recordings import open_recording
from fitting.body import Recipe, fit_prior
from fitting.projection import save_prior

# The features are the same in a mirror. The four scenarios differ in place, clothes and zoom, as days do.
RECIPE = Recipe(np.asarray, keep=32, limit=4.0, short_s=2.0, shrink=0.2, shrink_between=0.2, other_day=1.0)


def read_walk(video: Path, networks: Networks) -> Series:
    """Give the looks at the one person in a video, who may leave and come back."""
    perception = Perception(lambda: networks, cues=("body",))
    looks = {
        frame.t: track.last.body.values
        for frame in open_recording(video)
        for track in perception.see(frame) or ()
        if track.confirmed and track.fresh and track.last.body is not None
    }
    return Series(POSE_NETWORK, np.array(list(looks)), np.array(list(looks.values())))


if __name__ == "__main__":
    data, models = map(Path, sys.argv[1:])
    networks = Networks(models)
    walks = [
        [read_walk(video, networks) for video in sorted(person.glob("*.mp4"))]
        for person in sorted((data / "kth").iterdir())
    ]
    save_prior("pose", fit_prior(GEOMETRY, [[each for each in own if len(each.t)] for own in walks], RECIPE))
