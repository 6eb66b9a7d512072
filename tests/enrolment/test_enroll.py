"""`edged enroll`, with simulated people."""

import os
import pty
import subprocess
import threading
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np
import pytest

from edged.gallery.store import Gallery
from edged.records.observations import DEPTH_JOINTS
from edged.simulator import skeletons
from edged.simulator.cast import CHILD, LONG_LEGGED
from edged.simulator.play import Play, Walk
from tests.support.cli import COMMAND, json_lines, run_edged, write_config
from tests.support.models import models_dir
from tests.support.sensor import walks


class Home:
    def __init__(self, folder, **keys):
        self.folder = folder
        self.config = write_config(folder, **{"models_dir": models_dir(), **keys})
        self.gallery = folder / "state" / "gallery.sqlite"

    def run(self, *arguments, **options):
        return run_edged("-c", self.config, *arguments, **options)

    def visits(self):
        return {person.name: len(person.visits) for person in Gallery(self.gallery).people()}


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@pytest.fixture(scope="module")
def with_ann(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("home"))
    home.run("enroll", "Ann", *walks(home.folder, 1))
    return home


def one_after_another(path, *turns):
    """Write a stream in which person 1, scaled, walks for each turn's seconds and then leaves for 3 s."""
    scenes = []
    for visit, (scale, seconds) in enumerate(turns):
        walk = (scale * skeletons.walk(1, visit, seconds)).tolist()
        scenes += [[{"id": 1, "joints": dict(zip(DEPTH_JOINTS, joints, strict=True))}] for joints in walk]
        scenes += [[]] * 3 * skeletons.FPS
    lines = ({"t": n / skeletons.FPS, "people": people} for n, people in enumerate(scenes))
    return skeletons.write_stream(path, lines)


def test_a_file_counts_once_however_often_it_is_given_and_replace_starts_afresh(home):
    first, second, third = walks(home.folder, 1)
    (copy := home.folder / "copy of it.jsonl").write_bytes(first.read_bytes())
    said = home.run("enroll", "Zoë", first, second, copy).stdout
    assert said.startswith("Zoë: 2 visits added; 2 in all.")
    assert "body: " in said
    assert home.run("enroll", "ZOË", copy).stdout.startswith("Zoë: nothing new")
    assert home.visits() == {"Zoë": 2}
    home.run("enroll", "--replace", "Zoë", third)
    assert home.visits() == {"Zoë": 1}


def test_another_enrolled_person_is_refused_unless_forced(home):
    *earlier, again = walks(home.folder, 1, 4)
    home.run("enroll", "Ann", *earlier)
    refusal = home.run("enroll", "Ben", again, status=1).stderr
    assert "Ann" in refusal
    assert "--force" in refusal
    assert home.visits() == {"Ann": 3}
    assert "hard to tell from Ann" in home.run("enroll", "Ben", again, "--force").stderr
    assert home.visits() == {"Ann": 3, "Ben": 1}


def test_someone_who_leaves_and_comes_back_makes_one_visit_without_the_sensors_slips(home):
    home.run("enroll", "Ann", one_after_another(home.folder / "twice.jsonl", (1, 10), (1.5, 1.5), (1, 10)))
    ((visit,),) = [person.visits for person in Gallery(home.gallery).people()]
    assert len(visit.visit.body.t) == 2 * 10 * skeletons.FPS


@pytest.mark.parametrize("second", ["herself", "another"])
def test_two_people_in_turn_who_show_no_face_are_told_apart_by_their_clothes(tmp_path, second):
    home = Home(tmp_path, identity={"cues": ["body"]})
    returner = (
        LONG_LEGGED
        if second == "herself"
        else replace(LONG_LEGGED, shirt=(60, 196, 246), trousers=(70, 160, 60))
    )
    turns = [Walk.through(LONG_LEGGED, [(-1, 0), (3.3, 0)]), Walk.through(returner, [(3.3, 0), (-1, 0)], 7)]
    video = Play(turns, turns[-1].end_s, 640, 360).write_video(tmp_path / "turns.mp4")
    result = home.run("enroll", "Zoë", video, status=int(second == "another"))
    assert ("one after the other" in result.stderr) == (second == "another")


def test_a_file_or_half_a_name_in_the_wrong_place_is_pointed_out(home):
    (walk,) = walks(home.folder, 1, 1)
    assert "name comes first" in home.run("enroll", walk, status=2).stderr
    assert "name comes first" in home.run("enroll", walk, "Ann", status=2).stderr
    assert '"Ann Lee"' in home.run("enroll", "Ann", "Lee", walk, status=1).stderr
    assert not home.gallery.exists()


def test_a_visit_unlike_the_persons_others_is_pointed_out_with_the_command_that_removes_it(home):
    odd = one_after_another(home.folder / "odd.jsonl", (0.6, 10))
    (warning,) = home.run("enroll", "Ann", *walks(home.folder, 1, 2), odd).stderr.splitlines()
    home.run(*warning.partition(": edged ")[2].split())
    assert "1 visit added; 3 in all" in home.run("enroll", "Ann", odd).stdout


def test_a_recording_that_teaches_nothing_gets_a_warning_and_cannot_replace(home):
    head = [{"id": 1, "joints": {"head": [0, 1, 2]}}]
    glimpse = skeletons.write_stream(home.folder / "head.jsonl", ({"t": t, "people": head} for t in range(9)))
    warning = home.run("enroll", "Ann", *walks(home.folder, 1, 1), glimpse).stderr
    assert "In 1 of 2 given, neither face nor body" in warning
    assert "Nothing is replaced" in home.run("enroll", "--replace", "Ann", glimpse, status=1).stderr
    assert home.visits() == {"Ann": 2}


def blank_video(path):
    return Play([], 2, width=320, height=180).write_video(path)


def cut_off(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def two_figures(path):
    pair = [Walk.through(CHILD, [(-2, 0), (-0.5, 0)]), Walk.through(LONG_LEGGED, [(2, 0), (0.8, 0)])]
    Play(pair, 2).write_video(path)


def broken_line(path):
    lines = skeletons.write_walk(path, 2).read_text().splitlines()
    path.write_text("\n".join([*lines[:100], lines[100][:-9], *lines[101:]]))


BAD = {
    "missing.mp4": (lambda path: None, "does not exist"),
    "empty.mp4": (lambda path: path.touch(), "is empty"),
    "cut.mp4": (lambda path: (blank_video(path), cut_off(path)), "cut"),
    "cut.jsonl": (lambda path: (skeletons.write_walk(path, 2), cut_off(path)), "line"),
    "nobody.mp4": (blank_video, "nobody is in it"),
    "nobody.jsonl": (lambda path: skeletons.write_stream(path, skeletons.records([])), "nobody is in it"),
    "nobody.png": (lambda path: cv2.imwrite(str(path), np.full((99, 99), 9, np.uint8)), "nobody is in it"),
    "two.mp4": (two_figures, "2 people are in view"),
    "two.jsonl": (
        lambda path: skeletons.write_stream(path, skeletons.records([2, 3])),
        "2 people are in view",
    ),
    "in turn.jsonl": (lambda path: one_after_another(path, (1, 10), (0.6, 10)), "one after the other"),
    "broken.jsonl": (broken_line, "line 101"),
}


@pytest.mark.parametrize("file", BAD)
def test_a_bad_recording_gets_a_short_error_and_leaves_the_gallery_as_it_was(with_ann, tmp_path, file):
    write, cause = BAD[file]
    write(tmp_path / file)
    before = with_ann.gallery.read_bytes()
    good = skeletons.write_walk(tmp_path / "good.jsonl", 1, 7)
    result = with_ann.run("enroll", "--replace", "Ann", good, tmp_path / file, status=1)
    assert file in result.stderr
    assert cause in result.stderr.replace(file, "")
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) <= 2, result.stderr
    assert with_ann.gallery.read_bytes() == before


def test_an_unknown_key_or_a_wrong_model_file_leaves_the_gallery_as_it_was(with_ann, tmp_path):
    before = with_ann.gallery.read_bytes()
    (typo := tmp_path / "typo.yaml").write_text(f"{with_ann.config.read_text()}identiy: {{}}\n")
    assert "did you mean identity" in run_edged("-c", typo, "enroll", "Ben", "x.mp4", status=78).stderr

    (tmp_path / "downloads").mkdir()
    (tmp_path / "downloads" / "pose_detection.tflite").write_bytes(b"something else")
    fresh = Home(tmp_path, state_dir=with_ann.gallery.parent, models_dir=tmp_path / "models")
    refusal = fresh.run("models", "fetch", "--from", tmp_path / "downloads", status=1).stderr
    assert "checksum" in refusal
    assert len(refusal.splitlines()) <= 2, refusal
    assert with_ann.gallery.read_bytes() == before


def test_without_a_daemon_it_opens_the_camera_itself_and_draws_a_bar(tmp_path):
    home = Home(tmp_path, camera={"source": skeletons.write_walk(tmp_path / "camera.jsonl", 4, seconds=6)})
    screen, terminal = pty.openpty()
    shown = []

    def look():
        with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as stream:
            shown.extend(iter(lambda: stream.read(4096), b""))

    (looking := threading.Thread(target=look)).start()
    env = {**os.environ, "TERM": "xterm"}
    subprocess.run([*COMMAND, "-c", home.config, "enroll", "[b]Di"], stderr=terminal, env=env, check=True)
    os.close(terminal)
    looking.join()
    assert "━" in b"".join(shown).decode()
    later = json_lines(home.run("identify", skeletons.write_walk(tmp_path / "later.jsonl", 4, 1)).stdout)
    assert later[-1]["name"] == "[b]Di"


def test_without_a_camera_it_says_so(tmp_path):
    home = Home(tmp_path, camera={"source": "/dev/video99"})
    refusal = home.run("enroll", "Ann", status=1).stderr
    assert "/dev/video99" in refusal
    assert not home.gallery.exists()
