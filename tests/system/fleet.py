"""The Ansible playbooks, from a laptop over real SSH to two boards. The steps build on one another.

Run as root: pytest -x -v tests/system/fleet.py
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.models import models_dir
from tests.support.waiting import wait_for
from tests.system import images
from tests.system.board import PATIENCE_S, Board
from tests.system.images import run

pytestmark = pytest.mark.timeout(3 * PATIENCE_S)

NAME = "Zoë O'Neil"
# Each would be cut, run or turned into another type by Ansible or a shell that was let loose on it.
AWKWARD_NAMES = ('{{ 6 * 7 }} $HOME `id` "x"', "--help", "[1]")
BROKER_PASSWORD = "s3cret: #$HOME 'ü"
LINKS = {"hall": "192.0.2.1", "kitchen": "192.0.2.2"}
LAPTOP = "192.0.2.100"


class Laptop:
    """A network namespace with a bridge to the boards, and a home folder to run Ansible from."""

    def __init__(self, home: Path, pid: int):
        self.home, self.pid = home, pid
        self.enter = ("nsenter", "--target", str(pid), "--net")
        self.source = images.copy_source(home / "edged")
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / "key")
        self.ip("link", "add", "home", "up", "type", "bridge")
        self.ip("address", "add", f"{LAPTOP}/24", "dev", "home")

    def ip(self, *arguments):
        run(*self.enter, "ip", *arguments)

    def connect(self, board: Board):
        self.ip("link", "add", board.name, "type", "veth", "peer", "eth0", "netns", board.pid)
        self.ip("link", "set", board.name, "master", "home", "up")
        board.run("ip", "address", "add", f"{LINKS[board.name]}/24", "dev", "eth0")
        board.run("ip", "link", "set", "eth0", "up")
        board.path("/home/pi/.ssh").mkdir()
        board.put(self.home / "key.pub", "/home/pi/.ssh/authorized_keys")
        with (self.home / "known_hosts").open("a") as known:
            known.write(f"{LINKS[board.name]} {board.path('/etc/ssh/ssh_host_ed25519_key.pub').read_text()}")

    def write(self, name: str, content: dict):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(yaml.safe_dump(content))

    def play(self, book: str, *options, fails=False, **environment) -> str:
        playbook = self.source / "deploy/ansible" / f"{book}.yml"
        own = {
            "ANSIBLE_HOME": str(self.home / "ansible"),
            "ANSIBLE_LOG_PATH": str(self.home / "ansible.log"),
            "ANSIBLE_SSH_ARGS": f"-F none -i {self.home}/key -o UserKnownHostsFile={self.home}/known_hosts",
            "LC_ALL": "C.UTF-8",
        }
        result = subprocess.run(
            [*self.enter, ansible() / "bin/ansible-playbook", "-i", "inventory.yml", playbook, *options],
            cwd=self.home,
            env=os.environ | own | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        assert (result.returncode != 0) == fails, result.stdout + result.stderr
        return result.stdout


def ansible() -> Path:
    def build(folder):
        run(sys.executable, "-m", "venv", folder)
        run(folder / "bin/pip", "install", "ansible-core")

    return images.cached("ansible", sys.version, build)


@pytest.fixture(scope="module")
def boards():
    with Board("hall", "bookworm") as hall, Board("kitchen", "trixie") as kitchen:
        for board in (hall, kitchen):
            board.write_passing("/srv/today.jsonl", person=1, visit=3)
        yield hall, kitchen


@pytest.fixture(scope="module")
def laptop(boards, tmp_path_factory):
    with subprocess.Popen(["unshare", "--net", "cat"], stdin=subprocess.PIPE) as namespace:
        wait_for(lambda: Path(f"/proc/{namespace.pid}/comm").read_text() == "cat\n")
        laptop = Laptop(tmp_path_factory.mktemp("laptop"), namespace.pid)
        for board in boards:
            laptop.connect(board)
            camera = {"source": "/srv/today.jsonl", "loop": True}
            mqtt = {"host": LINKS["hall"], "username": "edged"}
            keys = {"room": f"the {board.name}", "camera": camera, "mqtt": mqtt}
            laptop.write(f"boards/{board.name}/config.yaml", keys)
        hosts = {name: {"ansible_host": address} for name, address in LINKS.items()}
        hosts["hall"]["edged_options"] = ["--mosquitto"]
        shared = {
            "ansible_user": "pi",
            "edged_models": str(models_dir() / "originals"),
            "edged_mqtt_password": BROKER_PASSWORD,
        }
        laptop.write("inventory.yml", {"boards": {"hosts": hosts, "vars": shared}})
        yield laptop


def wait_for_one_digest(hall, count):
    """Both boards publish to the broker in the hall."""
    gallery = hall.hear("edged/hall/gallery", lambda gallery: gallery["count"] == count)
    hall.hear("edged/kitchen/gallery", lambda other: other == gallery)


def test_deploy_gives_each_board_its_own_configuration(laptop, boards):
    assert "Done: hall, kitchen" in laptop.play("deploy")
    for board in boards:
        assert f"room the {board.name}" in board.sudo("edged", "config", "check").stdout
        boards[0].hear(f"edged/{board.name}/status", lambda status: status == "online")
        assert "s3cret" not in board.run("journalctl").stdout
        assert not list(board.path("/var/tmp").glob("edged-*"))


def test_a_second_deploy_restarts_only_the_board_that_changed(laptop, boards):
    hall, kitchen = boards
    before = hall.unit("MainPID"), kitchen.unit("MainPID")
    with (laptop.home / "boards/kitchen/config.yaml").open("a") as file:
        file.write("presence: {hold: 5}\n")
    laptop.play("deploy")
    assert hall.unit("MainPID") == before[0]
    assert kitchen.unit("MainPID") != before[1]


def test_a_person_enrolled_on_one_board_is_named_by_the_other_after_a_sync(laptop, boards):
    hall, kitchen = boards
    hall.enrol(NAME, person=1)
    kitchen.enrol("Ben", person=2)
    laptop.play("sync", "-vvv")
    assert hall.hear_named(NAME, "kitchen")["room"] == "the kitchen"
    assert hall.names() == kitchen.names() == ["Ben", NAME]
    wait_for_one_digest(hall, count=2)


def test_a_sync_leaves_no_export_on_the_laptop_or_in_a_journal(laptop, boards):
    export = boards[0].sudo("sh", "-c", "edged people export - | base64 --wrap=0").stdout
    kept = b"".join(path.read_bytes() for path in laptop.home.rglob("*") if path.is_file()).decode("latin-1")
    assert "Export" in kept, "Ansible's most verbose log is among the files"
    for text in (kept, *(board.run("journalctl", "--all").stdout for board in boards)):
        assert export[len(export) // 2 :][:60] not in text
    assert "s3cret" not in (laptop.home / "ansible.log").read_text()


@pytest.mark.parametrize("book", ["deploy", "sync", "forget"])
def test_each_playbook_names_a_board_that_is_down_and_fails(laptop, book):
    laptop.ip("link", "set", "kitchen", "down")
    told = laptop.play(book, fails=True, PERSON=NAME)
    assert "Done: hall" in told
    assert "Not reached: kitchen" in told


def test_a_forget_that_is_repeated_too_early_names_the_board_that_is_still_down(laptop):
    told = laptop.play("forget", fails=True, PERSON=NAME)
    assert "Done: hall" in told
    assert "Not reached: kitchen" in told


def test_the_forget_succeeds_once_the_board_is_back(laptop, boards):
    hall, kitchen = boards
    assert (hall.names(), kitchen.names()) == (["Ben"], ["Ben", NAME])
    laptop.ip("link", "set", "kitchen", "up")
    assert "Not reached: none" in laptop.play("forget", PERSON=NAME)
    for board in boards:
        assert board.names() == ["Ben"]
        assert NAME.encode() not in board.path("/var/lib/edged/gallery.sqlite").read_bytes()
    wait_for_one_digest(hall, count=1)


@pytest.mark.parametrize("name", ["Bem", NAME], ids=["misspelt", "already erased"])
def test_a_name_that_no_board_knows_fails_and_shows_who_is_enrolled(laptop, boards, name):
    told = laptop.play("forget", fails=True, PERSON=name)
    assert "Done: hall, kitchen" in told
    assert "Nobody was erased" in told
    assert "those enrolled: Ben" in told
    assert boards[0].names() == boards[1].names() == ["Ben"]


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_a_name_stays_text_and_no_old_export_brings_it_back(laptop, boards, name):
    boards[1].enrol(name, person=3)
    export = boards[1].sudo("sh", "-c", "edged people export - | base64").stdout
    laptop.play("forget", PERSON=name)
    boards[0].sudo("sh", "-c", "base64 --decode | edged people import -", input=export)
    assert boards[0].names() == boards[1].names() == ["Ben"]


def test_a_forget_finds_someone_whom_another_board_has_renamed(laptop, boards):
    boards[1].sudo("edged", "people", "rename", "Ben", "Benjamin")
    laptop.play("forget", PERSON="Ben")
    assert boards[0].names() == boards[1].names() == []


def test_a_forget_without_a_name_is_refused(laptop):
    assert "Say whom to forget" in laptop.play("forget", fails=True, PERSON="")


def test_two_people_of_one_name_are_reported_and_neither_is_erased_by_that_name(laptop, boards):
    for person, board in enumerate(boards, start=4):
        board.enrol("Sam", person)
    assert "Different people have this name" in laptop.play("forget", fails=True, PERSON="Sam")
    assert "2 people are called Sam" in laptop.play("sync")
    assert "2 people are called Sam" in laptop.play("forget", fails=True, PERSON="Sam")
    laptop.play("forget", PERSON="sam")
    assert boards[0].names() == boards[1].names() == ["Sam"]


def test_it_names_a_board_that_is_down_even_when_the_other_fails(laptop, boards):
    boards[0].path("/var/lib/edged/gallery.sqlite").write_text("not a gallery" * 100)
    laptop.ip("link", "set", "kitchen", "down")
    told = laptop.play("sync", fails=True)
    assert "Failed: hall" in told
    assert "Not reached: kitchen" in told


def test_it_fails_and_names_them_when_no_board_answers(laptop):
    for name in LINKS:
        laptop.ip("link", "set", name, "down")
    assert "Not reached: hall, kitchen" in laptop.play("sync", fails=True)
