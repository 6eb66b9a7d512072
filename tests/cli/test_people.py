import functools
import json
import os
import pty

import pytest

from edged.gallery.store import Gallery
from edged.simulator.skeletons import write_walk
from tests.support.cli import json_lines, write_config
from tests.support.galleries import names, noise_visit
from tests.support.sensor import walks


@pytest.fixture
def gallery(tmp_path):
    gallery = Gallery(tmp_path / "state" / "gallery.sqlite")
    gallery.enroll("Zoë", [noise_visit(1), noise_visit(2)])
    gallery.enroll("[bold]李明", [noise_visit(3)])
    return gallery


@pytest.fixture
def people(edged, tmp_path):
    return functools.partial(edged, "-c", write_config(tmp_path), "people")


@pytest.fixture
def elsewhere(edged, tmp_path):
    return functools.partial(edged, "-c", write_config(tmp_path / "elsewhere"), "people")


def test_list_and_show_print_names_as_typed_in_any_locale(gallery, people):
    table = people("list", env={**os.environ, "LC_ALL": "C", "PYTHONIOENCODING": "ascii"}).stdout
    assert table.splitlines()[1].split() == ["bold_liming", "1", "body,face", "2026-05-01", "[bold]李明"]
    listed = json.loads(people("list", "--json").stdout)[1]
    assert (listed["person"], listed["name"], len(listed["visits"])) == ("zoe", "Zoë", 2)
    assert listed["visits"][0]["date"] == "2026-05-01T12:00:00.000Z"
    assert listed.items() < json.loads(people("show", "ZOË", "--json").stdout).items()
    assert listed["visits"][1]["id"] in people("show", "zoe").stdout


def test_an_empty_gallery_lists_and_exports_and_stays_unmade(people, elsewhere, tmp_path):
    assert people("list", "--json").stdout == "[]\n"
    assert "Nothing new" in elsewhere("import", "-", input=people("export", "-").stdout).stdout
    assert "Nobody called Ann" in people("show", "Ann", status=1).stderr
    assert not list(tmp_path.rglob("state"))


def test_rename_forget_and_join_ask_nothing_of_a_script(gallery, people):
    people("rename", "zoë", "Zo")
    people("forget", "Zo", "--visit", gallery.get("Zo").visits[0].id)
    people("join", "Zo", "bold_liming")
    assert [(person.id, person.name, len(person.visits)) for person in gallery.people()] == [("zoe", "Zo", 2)]
    assert people("forget", "zo").stdout == "Forgot Zo (zoe), with 2 visits.\n"
    assert names(gallery) == {}


@pytest.mark.parametrize(("answer", "status"), [(b"\n", 1), (b"y\n", 0)])
def test_forget_asks_at_a_terminal(gallery, people, answer, status):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    assert "Forget Zoë" in people("forget", "Zoë", stdin=terminal, status=status).stderr
    os.close(keyboard)
    os.close(terminal)
    assert ("zoe" in names(gallery)) == bool(status)


def test_an_export_is_private_and_never_replaces_the_gallery(gallery, people, elsewhere, tmp_path):
    people("export", tmp_path / "все люди")
    assert (tmp_path / "все люди").stat().st_mode & 0o777 == 0o600
    assert "2 people added" in elsewhere("import", tmp_path / "все люди").stdout
    assert "the gallery itself" in people("export", gallery.path, status=1).stderr
    assert elsewhere("digest").stdout == f"{gallery.digest()}\n"
    assert "No such file" in people("import", tmp_path / "missing", status=1).stderr


def test_import_reports_namesakes(gallery, people, elsewhere, tmp_path):
    Gallery(tmp_path / "elsewhere" / "state" / "gallery.sqlite").enroll("ZOË", [noise_visit(4)])
    assert "2 people are called Zoë" in people("import", "-", input=elsewhere("export", "-").stdout).stderr


def test_import_says_why_someone_forgotten_does_not_come_back(gallery, people):
    backup = people("export", "-").stdout
    people("forget", "Zoë")
    assert "Left out 1 who had been forgotten" in people("import", "-", input=backup).stderr
    assert gallery.find("Zoë") is None


def test_list_reports_damage_that_lies_beyond_the_names(gallery, people):
    measured = noise_visit(3)[0].face.values.tobytes()[:8]
    gallery.path.write_bytes(gallery.path.read_bytes().replace(measured, bytes(8)))
    assert "damaged in one visit of [bold]李明" in people("list", status=1).stderr


def test_export_then_import_gives_the_same_events(edged, people, elsewhere, tmp_path):
    configs = tmp_path / "config.yaml", tmp_path / "elsewhere" / "config.yaml"
    for person, name in enumerate(["Zoë", "Ann"]):
        edged("-c", configs[0], "enroll", name, *walks(tmp_path, person))
    elsewhere("import", "-", input=people("export", "-").stdout)
    walk = write_walk(tmp_path / "later.jsonl", 0, 5, 20)
    here, there = (
        [
            {**event, "id": None, "time": None, "probability": round(event["probability"] or 0, 4)}
            for event in json_lines(edged("-c", config, "identify", walk).stdout)
        ]
        for config in configs
    )
    assert here == there
    assert "Zoë" in {event["name"] for event in here}
