import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edged.errors import EdgedError
from edged.records.observations import DEPTH_JOINTS
from edged.simulator.skeletons import records
from edged.sources.recordings import open_recording
from edged.sources.skeletons import MAX_LINE_LENGTH, MAX_PEOPLE, BadLineError, SceneParser

WALK = list(records([1, 2], 0, 3.0))
TEXT = "".join(json.dumps(record) + "\n" for record in WALK)
HEAD = DEPTH_JOINTS.index("head")


@pytest.fixture
def read(tmp_path):
    def read(content: str | bytes, name: str = "walk.jsonl") -> list:
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [
            (scene.t, {seen.follows: seen.body.values.tolist() for seen in scene.observations})
            for scene in open_recording(path)
        ]

    return read


def _rewritten(time=lambda t: t, point=lambda xyz: xyz) -> str:
    lines = (
        {
            "t": time(record["t"]),
            "people": [
                {"id": person["id"], "joints": {name: point(xyz) for name, xyz in person["joints"].items()}}
                for person in record["people"]
            ],
        }
        for record in WALK
    )
    return "".join(json.dumps(line) + "\n" for line in lines)


def _one(joints: str, number: str = "1") -> str:
    return f'{{"t": 0, "people": [{{"id": {number}, "joints": {{{joints}}}}}]}}\n'


def test_joints_arrive_in_order_under_the_sensors_number(read):
    scenes = read(TEXT)
    assert [t for t, _ in scenes] == pytest.approx([record["t"] - WALK[0]["t"] for record in WALK])
    person = WALK[7]["people"][1]
    expected = [person["joints"][name] for name in DEPTH_JOINTS]
    np.testing.assert_allclose(scenes[7][1][person["id"]], expected, atol=1e-6)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.replace("\n", "\r"),
        "\n \n" + TEXT.replace("\n", " \r\n\t\r\n").rstrip(),
        re.sub(r"-?\d+\.\d+(e-\d+)?", lambda number: f"{float(number[0]):.16E}", TEXT),
        re.sub(r'"id": (\d)', r'"id": \1.0', TEXT),
        re.sub(r'"id": (\d)', r'"state": "tracked", "id": "\1"', TEXT),
        _rewritten(time=str, point=lambda xyz: list(map(str, xyz))),
        _rewritten(time=lambda t: t + 1_800_000_000),
    ],
    ids=["bom", "utf-16", "cr", "blank lines", "exponents", "float ids", "text ids", "quoted", "unix time"],
)
def test_streams_from_other_programs_read_the_same(read, content):
    assert read(content) == read(TEXT)


@pytest.mark.parametrize("name", ["WALK.NDJSON", "ход 1.txt"])
def test_the_files_name_does_not_matter(read, name):
    assert read(TEXT, name) == read(TEXT)


@pytest.mark.parametrize(
    "lost",
    ["null", "[]", "[0, 0, 0]", "[null, 1, 2]", "[NaN, NaN, NaN]", "[1e999, 0, 1]", "[-9999, -9999, -9999]"],
)
def test_a_lost_joint_is_absent_however_it_is_written(read, lost):
    ((_, people),) = read(
        _one(f'"head": {lost}, "neck": [0, 0.6, 2], "spine": [0, 0.3, 2], "pelvis": [0, 0, 2]')
    )
    assert np.isnan(people[1][HEAD]).all()
    assert np.isfinite(people[1]).sum() == 9


def test_a_pelvis_may_be_the_origin(read):
    ((_, people),) = read(
        _one('"head": [0, 0.7, 0], "pelvis": [0, 0, 0], "left_knee": [0.1, -0.4, 0], "spine": [0, 0.2, 0]')
    )
    assert people[1][DEPTH_JOINTS.index("pelvis")] == [0, 0, 0]


def test_a_number_with_no_joints_is_nobody(read):
    assert read(_one("") + '{"t": 1, "people": null}') == [(0, {}), (1, {})]


def test_long_and_textual_ids_stay_apart(read):
    ids = ['"72057594037927937"', "72057594037927938", '"left"', '"right"']
    scenes = read("".join(_one('"head": [0, 1, 2]', number) for number in ids))
    assert len({number for _, people in scenes for number in people}) == 4


def test_further_joints_are_passed_over_with_one_warning(read, caplog):
    assert len(read(_one('"head": [0, 1, 2], "left_kne": [0, 0, 2]') * 3)) == 3
    assert ["left_knee" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("\n\n", "is empty"),
        (TEXT[:-40], f"line {len(WALK)}: the stream is cut off"),
        ("\n" + _one("") + "{oops}\n", "line 3: not valid JSON"),
        (json.dumps(WALK, indent=1), "line 1: not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ('{"time": 0, "people": []}', 'needs "t" and "people"'),
        ('{"t": NaN, "people": []}', '"t" must be a number'),
        ('{"t": 0, "people": {}}', '"people" must be a list'),
        ('{"t": 0, "people": [{"id": 1}]}', '"id" and "joints"'),
        (_one("", "null"), 'needs an "id"'),
        (_one('"head": [1, 2]'), '"head" must be three numbers'),
        (_one('"neck": [0, 1, 2], "left_knee": {"x": 1}'), '"left_knee" must be three numbers'),
        (_one('"KneeLeft": [0, 1, 2]'), "no joint has a known name"),
        (TEXT.replace('"id": 2', '"id": 1'), 'same "id"'),
        (TEXT + TEXT, f"line {len(WALK) + 1}: time runs backwards"),
        (_rewritten(point=lambda xyz: [round(1000 * v) for v in xyz]), "line 1: .* millimetres"),
        (_one('"head": [290, 790, 2410], "left_knee": [470, -310, 2530]'), "millimetres"),
        (_rewritten(point=lambda xyz: [100 * v for v in xyz]), "centimetres"),
        (_rewritten(point=lambda xyz: [xyz[0], -xyz[1], xyz[2]]), "y seems to point down"),
        (_rewritten(time=lambda t: 1000 * t), "milliseconds"),
        (json.dumps({"t": 0, "people": [{}] * (MAX_PEOPLE + 1)}), "the limit is 64"),
        ("{" + " " * MAX_LINE_LENGTH, "longer than 1,000,000"),
    ],
    ids=lambda value: value[:30],
)
def test_a_flaw_is_named_with_its_line(read, content, words):
    with pytest.raises(EdgedError, match=rf"walk\.jsonl.*{words}"):
        read(content)


SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "1", "x", "²", 10**400])
)
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3), max_leaves=5)
POINTS = VALUES | st.lists(SCALARS, min_size=3, max_size=3) | st.lists(st.floats(), min_size=3, max_size=3)
JOINTS = st.dictionaries(st.sampled_from(["head", "pelvis", "left_knee", "nose"]), POINTS)
PEOPLE = st.lists(st.fixed_dictionaries({"id": st.integers() | VALUES, "joints": JOINTS}), max_size=2)


@settings(max_examples=300)
@given(st.just(0) | VALUES, PEOPLE)
@pytest.mark.filterwarnings("error")
def test_any_line_gives_whole_finite_joints_or_a_plain_error(t, people):
    try:
        scene = SceneParser("drawn").parse(1, json.dumps({"t": t, "people": people}))
    except BadLineError:
        return
    for seen in scene.observations:
        assert not np.isinf(seen.body.values).any()
        assert set(np.isnan(seen.body.values).sum(axis=1)) <= {0, 3}
