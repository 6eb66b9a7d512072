"""Login, TLS, client certificates and the documented access list."""

import re
import shutil
import socket
import subprocess

import pytest

from edged.config import MqttConfig
from edged.mqtt import link, session
from edged.mqtt.embedded import free_port
from edged.mqtt.probe import check_broker
from tests.support.broker import Broker, Subscriber, needs_mosquitto, on_each_broker
from tests.support.contract import PAGE
from tests.support.link import Node
from tests.support.waiting import wait_for

PASSWORD = "pä55 %w0rd"
needs_openssl = pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")


def check(port, host="127.0.0.1", **keys):
    return check_broker(MqttConfig(host=host, port=port, **keys))


@pytest.fixture
def guarded(tmp_path):
    """Mosquitto with logins, and the access list of docs/mqtt.md."""
    users, rules = tmp_path / "users", tmp_path / "acl"
    users.touch()
    for user in ("hallway", "homeassistant", "dashboard"):
        subprocess.run(["mosquitto_passwd", "-b", users, user, PASSWORD], check=True, capture_output=True)
    rules.write_text(re.search(r"```text\n(.*?)```", PAGE, re.DOTALL)[1])
    with Broker(settings=f"password_file {users}\nacl_file {rules}") as broker:
        yield broker


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """An authority with a broker and a board, and a second authority with a board of its own."""
    folder = tmp_path_factory.mktemp("keys")

    def make(name, *more):
        key = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key -out {name}.crt"
        command = ["openssl", "req", "-x509", "-subj", f"/CN={name}", *key.split(), *more]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    for authority in ("ca", "other-ca"):
        make(authority)
    for name, authority in (("broker", "ca"), ("board", "ca"), ("other-board", "other-ca")):
        signed = f"-CA {authority}.crt -CAkey {authority}.key -addext basicConstraints=CA:FALSE"
        make(name, *signed.split(), "-addext", "subjectAltName=IP:127.0.0.1")
    return folder


@pytest.fixture(scope="module")
def encrypted(keys):
    files = f"cafile {keys}/ca.crt\ncertfile {keys}/broker.crt\nkeyfile {keys}/broker.key"
    with Broker(settings=f"{files}\nrequire_certificate true\nallow_anonymous true") as broker:
        yield broker


def files(keys, ca="ca", board="board"):
    own = {"cert_file": keys / f"{board}.crt", "key_file": keys / f"{board}.key"} if board else {}
    return {"ca_file": keys / f"{ca}.crt", **own}


@on_each_broker
def test_the_check_passes_on_a_working_broker_and_publishes_nothing(broker, heard):
    assert check(broker.port) is None
    heard.catch_up()
    assert heard.messages() == []


def test_a_closed_port_is_named():
    assert re.match(r"Cannot reach .* Connection refused", check(free_port()))


def test_an_unknown_host_is_named(monkeypatch):
    def unknown(*_):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)  # so that no name server is asked
    assert "Cannot find the MQTT broker at brokr:1883" in check(1883, "brokr")


def test_an_unreadable_password_file_is_named(tmp_path):
    assert "missing" in check(free_port(), username="hall", password_file=tmp_path / "missing")


@needs_mosquitto
def test_a_missing_and_a_refused_login_are_told_apart(guarded):
    assert check(guarded.port, username="hallway", password=PASSWORD) is None
    assert "wants a login" in check(guarded.port)
    assert "refused the login of hallway" in check(guarded.port, username="hallway", password="wrong")


@needs_mosquitto
def test_a_refusal_is_logged_once_without_the_password_and_a_mended_one_is_picked_up(
    guarded, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(link, "LONGEST_REFUSED_RETRY_S", 0.02)
    caplog.set_level("DEBUG")
    secret = tmp_path / "password"
    secret.write_text("hunter2\n")
    with Node(guarded.port, "hallway", username="hallway", password_file=secret) as node:
        wait_for(lambda: (guarded.folder / "mosquitto.log").read_text().count("not authorised") >= 5)
        secret.write_text(PASSWORD, encoding="utf-8")
        wait_for(node.connected)
    assert caplog.text.count("refused the login") == 1
    assert "hunter2" not in caplog.text
    assert PASSWORD not in caplog.text


@needs_mosquitto
def test_the_documented_access_list_is_enough_for_a_board_and_too_little_for_a_dashboard(guarded):
    home = {"username": "homeassistant", "password": PASSWORD}
    board = {"username": "hallway", "password": PASSWORD, "commands": ["pause"]}
    with Subscriber(guarded, **home) as heard:
        with Node(guarded.port, "hallway", **board) as node:
            node.arrive(1, "zoe")
            heard.wait("edged/hallway/event", node.sent[-1])
            with Subscriber(guarded, username="dashboard", password=PASSWORD) as dashboard:
                dashboard.publish("edged/hallway/command", {"action": "pause"})
            heard.publish("edged/hallway/command", {"action": "resume"})
            heard.wait("edged/hallway/response")
            assert node.commands == [{"action": "resume"}]
        assert len(guarded.traces("zoe", **home)) == 4
        with Node(guarded.port, "hallway", names={}, **board):
            wait_for(lambda: not guarded.traces("zoe", **home))


@needs_mosquitto
def test_an_access_list_that_swallows_the_messages_is_noticed(guarded, monkeypatch):
    monkeypatch.setattr(session, "ECHO_S", 0)
    with Node(guarded.port, "kitchen", username="hallway", password=PASSWORD) as node:
        assert "access list" in wait_for(lambda: node.link.status()["error"])


@needs_mosquitto
@needs_openssl
class TestTls:
    def test_events_are_delivered_with_a_client_certificate(self, encrypted, keys):
        many = {f"guest_{number}": f"Guest {number}" for number in range(100)}  # fills several TLS records
        for _ in range(2):
            with Node(encrypted.port, names=many, **files(keys)) as node:
                node.arrive(1, "guest_1")
                wait_for(lambda node=node: node.connected() and node.link.status()["waiting"] == 0)
                assert node.link.status()["error"] is None

    def test_an_unknown_authority_is_not_trusted(self, encrypted, keys):
        assert re.search(r"not trusted.*mqtt\.ca_file", check(encrypted.port, **files(keys, ca="other-ca")))
        assert "not trusted" in check(encrypted.port, tls=True)

    def test_a_certificate_for_another_name_is_not_trusted(self, encrypted, keys):
        assert re.search(r"not trusted.*mqtt\.host", check(encrypted.port, "localhost", **files(keys)))

    def test_a_missing_and_a_foreign_client_certificate_are_named(self, encrypted, keys):
        assert "wants a client certificate" in check(encrypted.port, **files(keys, board=None))
        assert "client certificate" in check(encrypted.port, **files(keys, board="other-board"))

    def test_tls_on_one_side_only_is_named(self, encrypted, broker, keys):
        assert "set mqtt.tls" in check(encrypted.port)
        assert "its TLS port" in check(broker.port, **files(keys))

    def test_unusable_files_are_named(self, encrypted, keys):
        assert "mqtt.ca_file" in check(encrypted.port, ca_file=keys / "ca.key")
        assert "mqtt.cert_file" in check(encrypted.port, **files(keys) | {"key_file": keys / "ca.key"})
