import json
import socket
import stat

import pytest

from edged.control.channel import MAX_REQUEST_BYTES, SOCKET_NAME, NotRunningError, ask, listening
from edged.errors import EdgedError


def echo(request):
    if request.get("action") == "refuse":
        raise EdgedError("No. Try another way.")
    return 1 / request["n"] if "n" in request else request


@pytest.fixture
def connect(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def connected():
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(SOCKET_NAME)
        return connection

    return connected


def test_it_works_under_a_path_longer_than_a_socket_address(tmp_path):
    folder = tmp_path / ("ü" * 100) / ("x" * 200)
    folder.mkdir(parents=True)
    with listening(folder, echo):
        assert ask(folder, {"name": "李明\n"}) == {"name": "李明\n"}


def test_only_the_owner_may_use_it_and_it_is_gone_afterwards(tmp_path):
    with listening(tmp_path, echo):
        assert stat.S_IMODE((tmp_path / SOCKET_NAME).stat().st_mode) == 0o600
    assert list(tmp_path.iterdir()) == []


def test_a_refusal_reaches_the_caller_in_its_own_words(tmp_path):
    with listening(tmp_path, echo), pytest.raises(EdgedError, match=r"^No\. Try another way\.$"):
        ask(tmp_path, {"action": "refuse"})


def test_a_fault_in_one_request_leaves_the_socket_working(tmp_path):
    with listening(tmp_path, echo):
        with pytest.raises(EdgedError, match="failed at this request"):
            ask(tmp_path, {"n": 0})
        assert ask(tmp_path, {"n": 2}) == 0.5


def test_a_socket_left_by_a_crash_means_not_running_and_is_taken_over(tmp_path, connect):
    with socket.socket(socket.AF_UNIX) as crashed:
        crashed.bind(SOCKET_NAME)
    for folder in (tmp_path, tmp_path / "never-made"):
        with pytest.raises(NotRunningError):
            ask(folder, {})
    with listening(tmp_path, echo):
        assert ask(tmp_path, {}) == {}


@pytest.mark.parametrize(
    "line", [b"pause\n", b"\xff\n", b"[" * MAX_REQUEST_BYTES], ids=["word", "byte", "long"]
)
def test_what_is_not_json_is_refused(tmp_path, connect, line):
    with listening(tmp_path, echo), connect() as client, client.makefile("rb") as replies:
        client.sendall(line)
        assert "one line of JSON" in json.loads(replies.readline())["error"]


def test_a_silent_client_holds_up_neither_others_nor_the_stop(tmp_path, connect):
    with listening(tmp_path, echo):
        silent = connect()
        assert ask(tmp_path, {}) == {}
    silent.close()
