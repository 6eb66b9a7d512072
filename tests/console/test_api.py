import socket
from pathlib import PurePath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edged.console import uploads
from tests.support.sensor import Sensor, walks
from tests.support.waiting import wait_for


@pytest.fixture(autouse=True)
def _leaves_nothing(client, daemon):
    yield
    wait_for(lambda: not list((daemon.folder / "tmp").iterdir()), "uploads to be deleted")
    for person in client.call("GET", "people"):
        client.call("DELETE", f"people/{person['id']}")


@pytest.fixture
def walk_files(tmp_path):
    return [("walk.jsonl", path.read_bytes()) for path in walks(tmp_path, 1)]


def test_uploads_become_visits_that_can_be_removed_and_exported(client, daemon, walk_files, edged, tmp_path):
    enrolled = client.upload(walk_files, name="a/b #1?").json
    assert (enrolled["name"], enrolled["added"]) == ("a/b #1?", 3)
    (person,) = client.call("GET", "people")
    client.call("DELETE", f"people/{person['id']}/visits/{person['visits'][0]['id']}")
    assert client.call("GET", "people")[0]["visits"] == person["visits"][1:]

    (tmp_path / "export").write_bytes(client.send("GET", "export").body)
    edged("people", "import", tmp_path / "export")
    assert edged("people", "digest").stdout == daemon.cli("people", "digest").stdout


def test_someone_already_enrolled_gets_a_second_name_only_when_forced(client, walk_files, tmp_path):
    client.upload(walk_files, name="Ann")
    later = [("later.jsonl", walks(tmp_path, 1, 4)[3].read_bytes())]
    doubt = client.upload(later, name="Bea")
    assert (doubt.status, doubt.json["forcible"]) == (409, True)
    assert "Ann" in doubt.json["error"]
    assert "--force" not in doubt.json["error"]
    assert client.upload(later, name="Bea", force="true").json["added"] == 1


def test_this_is_ann_adds_a_visit_and_never_makes_a_person(client, daemon, walk_files):
    client.upload(walk_files, name="Ann")
    with Sensor(daemon) as sensor:
        sensor.show(1)
        wait_for(lambda: any(seen["name"] for seen in client.view()[0]["sightings"]), "a name")
        track = {"track": client.view()[0]["sightings"][0]["track"]}
        assert client.send("POST", "people/nobody/visits", track).status == 400
        assert client.call("POST", "people/ann/visits", track)["visits"] == 4


def test_nobody_is_enrolled_without_consent(client, walk_files):
    answers = [
        client.upload(walk_files, name="Ann", consent="false"),
        client.send("POST", "enrolments", {"name": "Ann"}),
        client.send("POST", "enrolments", {"name": "Ann", "consent": "yes"}),
    ]
    assert [answer.status for answer in answers] == [400] * 3
    assert client.call("GET", "people") == []
    assert client.call("GET", "status")["enrolment"] is None


def test_a_bad_file_is_named_and_spoils_the_whole_upload(client, daemon, walk_files):
    answer = client.upload([*walk_files, ("../../holiday.jpg", b"no picture")], name="Ann")
    assert answer.status == 400
    assert "holiday.jpg" in answer.json["error"]
    assert str(daemon.folder) not in answer.json["error"]
    assert client.call("GET", "people") == []


def begin_upload(client, header):
    connection = socket.create_connection(("127.0.0.1", client.port), timeout=60)
    lines = [
        "POST /api/uploads?name=Ann&consent=true HTTP/1.1",
        "Host: localhost",
        f"Authorization: Bearer {client.token}",
        "Content-Type: multipart/form-data; boundary=x",
        header,
    ]
    connection.sendall("\r\n".join([*lines, "", ""]).encode())
    return connection


PART = b'--x\r\nContent-Disposition: form-data; name="files"; filename="long.mp4"\r\n\r\n'


def test_an_upload_past_a_limit_is_refused(client):
    assert client.upload([("a.jpg", b"x")] * (uploads.MAX_FILES + 1), name="Ann").status == 413
    with begin_upload(client, f"Content-Length: {uploads.MAX_BYTES + 1}") as connection:
        assert b" 413 " in connection.recv(100)  # before any of it is sent
    with begin_upload(client, "Transfer-Encoding: chunked") as connection:
        for chunk in [PART, *[bytes(10**6)] * (uploads.MAX_BYTES // 10**6 + 2)]:
            connection.sendall(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        assert b" 413 " in connection.recv(100)


def test_an_upload_that_breaks_off_is_not_kept(client, daemon):
    with begin_upload(client, "Content-Length: 5000000") as connection:
        connection.sendall(PART + bytes(10**6))
        wait_for(lambda: list((daemon.folder / "tmp").rglob("long.mp4")), "the upload to begin")
        assert "Another upload" in client.upload([("a.jpg", b"x")], name="Bea").json["error"]


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("PUT", "zones", b"{"),
        ("PUT", "zones", b"\xff"),
        ("PUT", "zones", b'{"drawn":' + b"[" * 5000),
        ("PUT", "zones", {"drawn": [[[0, 0], [2, 0], [1, 1]]]}),
        ("PUT", "zones", b'{"drawn": [[[0, 0], [NaN, 0], [1, 1]]]}'),
        ("PATCH", "people/nobody", {"name": "Ann"}),
        ("DELETE", "people/%00/visits/x", None),
        ("POST", "enrolments", {"name": " ", "consent": True}),
        ("POST", "enrolments", {"name": "Ann", "consent": True, "track": 10**30}),
        ("POST", "enrolments/over/finish", {}),
        ("POST", "uploads?name=Ann&consent=true", {}),
        ("GET", "view?after=x", None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_gets_a_reason(method, path, body, client):
    answer = client.send(method, path, body)
    assert answer.status == 400
    assert answer.json["error"]


@given(st.text(max_size=300))
def test_any_file_name_stays_in_its_folder_and_fits(filename):
    name = uploads.plain_name(filename)
    assert PurePath(name).name == name
    assert not name.startswith(".")
    assert 0 < len(name.encode()) <= 255
    assert uploads.plain_name(f"{filename}x.HEIC").endswith("x.HEIC")
