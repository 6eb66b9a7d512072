"""Score tracks against the boxes that the publishers of PETS 2009 drew."""

from collections import Counter
from xml.etree import ElementTree as ET

import numpy as np
from scipy.optimize import linear_sum_assignment

from edged.perception import Perception
from edged.records.observations import Box
from edged.sources.recordings import open_recording
from tests.support.models import networks

WIDTH, HEIGHT = 768, 576


def true_boxes(path):
    for frame in ET.parse(path).getroot():
        boxes = {}
        for person in frame.iter("object"):
            x, y, width, height = (float(person.find("box").get(key)) for key in ("xc", "yc", "w", "h"))
            box = Box((x - width / 2) / WIDTH, (y - height / 2) / HEIGHT, width / WIDTH, height / HEIGHT)
            boxes[int(person.get("id"))] = box
        yield boxes


def overlap(one, other):
    shared = one.covered_by(other) * one.width * one.height
    return shared / (one.width * one.height + other.width * other.height - shared)


def idf1(folder):
    """The share of boxes that agree, at an overlap of a half, under the best one-to-one pairing of ids."""
    perception, tracks = Perception(networks), ()
    agreements, boxes = Counter(), 0
    for frame, truth in zip(
        open_recording(folder / "s2l1.mp4"), true_boxes(folder / "boxes.xml"), strict=True
    ):
        seen = perception.see(frame)
        tracks = tracks if seen is None else [track for track in seen if track.confirmed]
        boxes += len(truth) + len(tracks)
        agreements.update(
            (person, track.id)
            for person, box in truth.items()
            for track in tracks
            if overlap(box, track.box) >= 0.5
        )
    table = np.zeros(np.max(list(agreements), axis=0) + 1)
    for pair, count in agreements.items():
        table[pair] = count
    return 2 * table[linear_sum_assignment(table, maximize=True)].sum() / boxes
