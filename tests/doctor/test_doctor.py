import cv2
import pytest

from edged.gallery.store import Gallery
from edged.mqtt.embedded import LOOPBACK, free_port
from edged.simulator.cast import MIDDLING
from edged.simulator.play import Play, Walk
from tests.support.cli import json_lines, write_config
from tests.support.daemon import Daemon
from tests.support.galleries import noise_visit
from tests.support.models import models_dir
from tests.support.waiting import wait_for

ZONE = [[0.6, 0.6], [1, 0.6], [1, 1], [0.6, 1]]


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    walk = Walk.through(MIDDLING, [(-1, 0), (0, 0)])
    return Play([walk], 1, 480, 270).write_video(tmp_path_factory.mktemp("doctor") / "room.mp4")


def _findings(result) -> dict[str, str]:
    findings = {each["check"]: f"{each['level']}: {each['text']}" for each in json_lines(result.stdout)}
    assert result.returncode == any(text.startswith("fail") for text in findings.values())
    return findings


def _assert_shows_the_zone(snapshot) -> None:
    image = cv2.imread(str(snapshot)).astype(int)
    redness = image[..., 2] - image[..., 1]
    assert image.shape == (270, 480, 3)
    assert redness[200:, 300:].mean() > redness[200:, :200].mean() + 40
    assert snapshot.stat().st_mode & 0o777 == 0o600


def test_a_sound_board_passes_and_is_left_as_it_was(edged, broker, tmp_path, video):
    gallery = Gallery(tmp_path / "state" / "gallery.sqlite")
    gallery.enroll("Ann", [noise_visit(1)])
    before = gallery.revision()
    camera, mqtt = {"source": video, "ignore": [ZONE]}, {"host": LOOPBACK, "port": broker.port}
    config = write_config(tmp_path, models_dir=models_dir(), camera=camera, mqtt=mqtt)
    found = _findings(edged("-c", config, "doctor", "--json", "--snapshot", tmp_path / "a.jpg", status=None))
    assert not broker.retained()
    for check in ("config", "permissions", "gallery", "broker", "camera", "models", "provider", "snapshot"):
        assert found[check].startswith("ok"), found[check]
    assert "480x270, 15 frames a second" in found["camera"]
    assert "frames a second with one person walking" in found["speed"]
    _assert_shows_the_zone(tmp_path / "a.jpg")
    assert (gallery.revision(), list(gallery.path.parent.iterdir())) == (before, [gallery.path])


def test_every_fault_is_found_in_one_run_with_its_fix(edged, tmp_path):
    (tmp_path / "state").mkdir()
    (tmp_path / "state" / "gallery.sqlite").write_text("junk")
    mqtt = {"host": LOOPBACK, "port": free_port(), "username": "me", "password": "hunter2"}
    config = write_config(tmp_path, camera={"source": "gone.mp4"}, mqtt=mqtt, identity={"model": "shared"})
    config.chmod(0o644)
    report = edged("-c", config, "doctor", "--snapshot", tmp_path / "a.png", status=1).stdout
    lines = [" ".join(line.split()) for line in report.splitlines()]
    for lead, fix in (
        ("warn config", "Set it to visit"),
        ("warn daemon", "systemctl start edged"),
        ("warn permissions", f"chmod o-rwx {config}"),
        ("fail gallery", "damaged"),
        ("fail broker", "mqtt.port"),
        ("fail camera", "does not exist"),
        ("fail models", "edged models fetch"),
        ("fail snapshot", "no picture"),
    ):
        assert any(line.startswith(lead) and fix in line for line in lines), (lead, report)
    assert "hunter2" not in report
    assert not (tmp_path / "state" / "models").exists()


def test_a_running_daemon_lends_its_picture_unless_it_is_paused(broker, tmp_path, video):
    camera = {"source": video, "loop": True, "ignore": [ZONE]}
    with Daemon(tmp_path, broker_port=broker.port, camera=camera) as daemon:
        wait_for(lambda: daemon.ask("status")["camera"] == "online")
        found = _findings(daemon.cli("doctor", "--json", "--snapshot", tmp_path / "a.png", status=None))
        assert [found[check][:2] for check in ("daemon", "camera", "broker")] == ["ok"] * 3
        assert "held by the daemon" in found["camera"]
        _assert_shows_the_zone(tmp_path / "a.png")

        daemon.cli("pause")
        found = _findings(daemon.cli("doctor", "--json", "--snapshot", tmp_path / "b.png", status=1))
        assert "edged resume" in found["camera"]
        assert not (tmp_path / "b.png").exists()
