import json
import shutil
from xml.etree import ElementTree as ET

import pytest

from edged.config import IdentityConfig
from edged.evaluation.corpus import list_visits, perceive
from edged.evaluation.draws import Protocol, draw_households
from edged.evaluation.trials import run_trials
from edged.simulator.skeletons import write_walk
from tests.support.cli import json_lines, write_config
from tests.support.events import named

NAMES = ("Zoë", "李明", "<b>x", "$a_$ [red]", "O'Neil & Jr.")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    for person, name in enumerate(NAMES):
        (folder / name).mkdir()
        for visit in range(3):
            write_walk(folder / name / f"walk{visit}.jsonl", person, visit, seconds=6)
    for clutter in (".DS_Store", "README.txt", "Zoë/.DS_Store", "Zoë/notes.txt"):
        (folder / clutter).write_text("not a recording")
    return folder


def test_json_counts_what_was_drawn_and_is_the_same_for_the_same_seed(edged, corpus):
    call = ("evaluate", corpus, "--json", "--household", 3, "--visits", 2, "--draws", 4, "--seed", 7)
    printed = edged(*call).stdout
    summary = json.loads(printed)
    assert (summary["people"], summary["recordings"], summary["unreadable"]) == (5, 15, 0)
    assert (summary["right"]["total"], summary["strangers_named"]["total"]) == (4 * 3, 4 * 6)
    assert summary["right"]["rate"] > 0.7
    assert summary["wrong"]["count"] == 0
    assert 0 < summary["seconds_to_name"]["median"] < 6
    assert edged(*call).stdout == printed


def test_a_trial_gives_the_names_that_enroll_and_identify_give(edged, corpus, tmp_path):
    settings = IdentityConfig()
    takes = [perceive(path, None, settings.cues) for path in list_visits(corpus)]
    draw = next(draw_households(takes, Protocol(household=2, visits=1)))
    config = write_config(tmp_path)
    for person, (take,) in draw.enrolled.items():
        edged("-c", config, "enroll", person, corpus / take.id)
    events = json_lines(edged("-c", config, "identify", *(corpus / take.id for take in draw.tests)).stdout)
    for trial in run_trials([draw], settings):
        own = [event for event in events if event["source"] == str(corpus / trial.visit)]
        assert trial.names == {event["name"] for event in named(own)}
        assert trial.called_stranger == any(event["event_type"] == "stranger" for event in own)
    assert named(events)


def test_a_closed_set_has_no_strangers_and_leaves_the_gallery_alone(edged, corpus, tmp_path):
    table = edged("-c", write_config(tmp_path), "evaluate", corpus, "--closed-set", "--draws", 1).stdout
    assert "Residents named rightly" in table
    assert "Strangers named" not in table
    assert not (tmp_path / "state").exists()


def test_the_report_has_four_plots_and_keeps_names_as_text(edged, corpus, tmp_path):
    config = write_config(tmp_path, identity={"model": "shared"})
    report = tmp_path / "report.html"
    table = edged("-c", config, "evaluate", corpus, "--household", 2, "--draws", 2, "--report", report).stdout
    page = report.read_text(encoding="utf-8")
    plots = [ET.fromstring(f"<svg{part.partition('</svg>')[0]}</svg>") for part in page.split("<svg")[1:]]
    words = ["\n".join(plot.itertext()) for plot in plots]
    assert len(plots) == 4
    assert all(rule in words[0] for rule in ("single frame", "sequential", "default"))
    assert all(name in words[3] and name in table for name in NAMES)
    assert "<b>" not in page


def test_a_broken_recording_is_named_and_left_out(edged, corpus, tmp_path):
    copy = shutil.copytree(corpus, tmp_path / "copy")
    (copy / "Zoë/walk0.jsonl").write_text('{"t": 0, "people": [{"id"\n{}\n')
    result = edged("evaluate", copy, "--json", "--draws", 1)
    assert "walk0.jsonl" in result.stderr
    assert json.loads(result.stdout)["unreadable"] == 1


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["{}/nowhere"], 1, "does not exist"),
        (["{}/README.txt"], 1, "not a folder"),
        (["{}/Zoë"], 1, "DIR/<person>/<visit>"),
        (["{}", "--household", "9"], 1, "at most 4"),
        (["{}", "--enroll", "posed"], 1, "--enroll"),
        (["{}", "--report", "{}/nowhere/report.html"], 1, "Cannot write"),
        (["{}", "--visits", "0"], 2, "--visits"),
    ],
)
def test_a_wrong_call_names_its_cause(edged, corpus, arguments, status, words):
    result = edged("evaluate", *(each.format(corpus) for each in arguments), status=status)
    assert words in result.stderr
    assert not result.stdout
