"""Files that released versions wrote, of simulated people. Every later release must open them unchanged."""

import shutil
from pathlib import Path

import pytest

from edged.gallery.store import Gallery
from edged.records.observations import DEPTH_JOINTS
from edged.simulator.skeletons import write_stream
from tests.support.cli import json_lines, write_config
from tests.support.galleries import names

RELEASES = Path(__file__).parent / "releases"


@pytest.fixture(params=["sqlite", "export"])
def released(request, gallery) -> Gallery:
    file = RELEASES / f"format-1.{request.param}"
    if request.param == "sqlite":
        gallery.path.parent.mkdir()
        shutil.copy(file, gallery.path)
    else:
        with file.open("rb") as stream:
            gallery.merge(stream)
    return gallery


def test_format_1_holds_the_same_people_and_digest(released):
    released.verify()
    assert names(released) == {"liming": "李明", "o_neil_jr": "O'Neil Jr.", "zoe": "Zoë"}
    assert released.digest() == "ada71e79d6d25c9b"


def test_format_1_still_knows_who_is_who(released, tmp_path, edged):
    walks = {}
    for person in released.people():
        body = person.visits[0].visit.body
        poses = [dict(zip(DEPTH_JOINTS, joints, strict=True)) for joints in body.values.tolist()]
        lines = [
            {"t": t, "people": [{"id": 1, "joints": pose}]} for t, pose in zip(body.t, poses, strict=True)
        ]
        walks[person.name] = write_stream(tmp_path / f"{person.id}.jsonl", lines)
    events = json_lines(edged("-c", write_config(tmp_path), "identify", "--explain", *walks.values()).stdout)
    verdicts = [event["posterior"] for event in events if event["event_type"] == "left"]
    assert [max(posterior, key=posterior.get) for posterior in verdicts] == list(walks)
