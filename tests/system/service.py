"""One board's life under a real systemd, from install to purge. The steps build on one another.

Run as root: pytest -x -v tests/system/service.py
"""

import re
import zipfile
from pathlib import Path

import pytest

from edged.simulator.cast import MIDDLING
from edged.simulator.play import Play, Walk
from tests.support import camera_program
from tests.support.cli import json_lines
from tests.support.models import models_dir
from tests.support.waiting import wait_for
from tests.system import images
from tests.system.board import PASSWORD, PATIENCE_S, Board

pytestmark = pytest.mark.timeout(2 * PATIENCE_S)

CHECKOUT = "/home/pi/edged"
CONFIG = "/etc/edged/config.yaml"
NAME = "Zoë"
PLAYING = "camera:\n  source: /srv/today.jsonl\n  loop: true\nmqtt:\n  username: edged\n"

BREAK = 'raise SystemExit("a broken release")\n'
HANG_IN_WARM_UP = "Control.warm_up = lambda *_: time.sleep(3600)\n"
# Makes the work loop alone stand still when a file appears, while every other thread lives on.
HANG_IN_LOOP = """
import os, time
from edged.pipeline import Pipeline
step = Pipeline.step
def step_or_hang(*arguments):
    if os.path.exists("/run/edged/hang"):
        time.sleep(3600)
    return step(*arguments)
Pipeline.step = step_or_hang
"""


@pytest.fixture(scope="module", params=images.RELEASES)
def board(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("board")
    with Board("hall", request.param) as board:
        board.put(images.copy_source(folder / "edged"), CHECKOUT)
        board.put(models_dir() / "originals", "/srv/models")
        board.write_passing("/srv/today.jsonl", person=1, visit=3)
        board.write_passing("/srv/yard.jsonl", person=1, visit=4)
        yield board


def install(board, *options, status=0):
    return board.sudo(f"{CHECKOUT}/deploy/install.sh", *options, status=status)


def set_version(board, number):
    file = board.path(f"{CHECKOUT}/edged/__init__.py")
    file.write_text(re.sub(r'__version__ = ".*"', f'__version__ = "{number}"', file.read_text()))


def write_gpu_wheel(board):
    """The CPU build under the GPU build's name, which is all that the installer goes by."""
    cpu = next(images.wheels(board.release).glob("onnxruntime-*.whl"))
    inside = f"/srv/{cpu.name.replace('onnxruntime-', 'onnxruntime_gpu-')}"
    with zipfile.ZipFile(cpu) as source, zipfile.ZipFile(board.path(inside), "w") as wheel:
        for name in source.namelist():
            content = source.read(name)
            if ".dist-info/" in name:
                content = re.sub(rb"(?m)^(Name: onnxruntime|onnxruntime(?=-))", rb"\1_gpu", content)
            wheel.writestr(name.replace("onnxruntime-", "onnxruntime_gpu-", 1), content)
    return inside


def runtimes(board):
    """Name the builds of ONNX Runtime in every release on the board."""
    found = board.path("/opt/edged/releases").glob("*/lib/*/site-packages/onnxruntime*.dist-info")
    return [path.name.partition("-")[0] for path in found]


def drop_in(board, setting):
    file = board.path("/etc/systemd/system/edged.service.d/test.conf")
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"[Service]\n{setting}\n")
    board.run("systemctl", "daemon-reload")


def wait_for_restart(board, before):
    def restarted():
        return board.unit("MainPID") not in ("0", before) and board.unit("ActiveState") == "active"

    wait_for(restarted, "a restart", timeout=180)


def test_a_first_install_that_fails_leaves_no_service(board):
    refusal = install(board, status=1)  # the board has no network to fetch the models from
    assert "Cannot download" in refusal.stderr
    assert board.unit("LoadState") == "not-found"


def test_one_command_gives_a_ready_service_without_camera_or_internet(board):
    install(board, "--mosquitto", "--models", "/srv/models")
    assert (board.unit("ActiveState"), board.unit("UnitFileState")) == ("active", "enabled")
    assert board.run("ps", "-o", "user=,supgrp=", "-p", board.unit("MainPID")).stdout.split() == [
        "edged",
        "video,edged",
    ]
    board.hear("edged/hall/status", lambda status: status == "online")
    board.hear("edged/hall/camera", lambda state: state == "offline")
    assert "# " in board.path(CONFIG).read_text()


def test_the_broker_wants_a_password_that_only_root_can_read(board):
    password = board.path(PASSWORD).read_text().strip()
    assert board.run("mosquitto_pub", "-t", "x", "-m", "x", status=None).returncode != 0
    board.run("runuser", "--user", "edged", "--", "cat", PASSWORD, status=1)
    board.run("runuser", "--user", "pi", "--", "cat", CONFIG, status=1)
    assert password not in board.journal() + board.path(CONFIG).read_text()


def test_the_unit_is_valid_and_rated_three_or_lower(board):
    assert board.run("systemd-analyze", "verify", "edged.service", "edged@a.service").stderr == ""
    rating = board.run("systemd-analyze", "security", "--threshold=30", "edged.service").stdout
    print(rating.splitlines()[-1])


def test_a_second_run_changes_nothing(board):
    before = board.unit("MainPID"), board.path(CONFIG).read_bytes(), board.path(PASSWORD).read_bytes()
    assert "up to date" in install(board, "--mosquitto", "--models", "/srv/models").stdout
    assert (
        board.unit("MainPID"),
        board.path(CONFIG).read_bytes(),
        board.path(PASSWORD).read_bytes(),
    ) == before


def test_a_camera_that_is_attached_later_runs_inside_the_units_sandbox(board):
    program = board.put(Path(camera_program.__file__), "/srv/camera_program.py")
    board.run("mkdir", "--mode=777", "/run/edged/camera")
    board.path("/run/edged/camera/fault").touch()
    stand_in = board.path("/usr/local/bin/rpicam-vid")
    stand_in.write_text(
        f'#!/bin/sh\nexec /opt/edged/current/bin/python {program} /run/edged/camera rpicam-vid "$@"'
    )
    stand_in.chmod(0o755)
    board.hear("edged/hall/camera", lambda state: state == "online")


def test_the_doctor_finds_the_services_models_and_login(board):
    findings = json_lines(board.sudo("edged", "doctor", "--json", status=None).stdout)
    levels = {finding["check"]: finding["level"] for finding in findings}
    assert [levels[check] for check in ("broker", "models", "permissions")] == ["ok"] * 3, findings


def test_the_networks_find_a_person_inside_the_units_sandbox(board, tmp_path):
    walk = Walk.through(MIDDLING, [(-3.3, 0.5), (3.3, 0.5)], speed_m_s=0.6)
    video = board.put(Play([walk], walk.end_s + 3).write_video(tmp_path / "walk.mp4"), "/srv/walk.mp4")
    board.path(CONFIG).write_text(PLAYING.replace("/srv/today.jsonl", video))
    board.run("systemctl", "reload", "edged")
    assert board.hear("edged/hall/event", lambda event: event["event_type"] == "entered")["box"]


def test_sudo_enrols_into_the_services_gallery_and_leaves_it_the_files(board):
    board.enrol(NAME, person=1)
    board.hear("edged/hall/gallery", lambda gallery: gallery["count"] == 1)
    assert board.run("find", "/var/lib/edged", "!", "-user", "edged").stdout == ""


def test_a_reload_takes_a_new_camera_and_a_name_arrives_over_mqtt(board):
    before = board.unit("MainPID")
    board.path(CONFIG).write_text(f"room: porch\n{PLAYING}")
    board.run("systemctl", "reload", "edged")
    assert board.hear_named(NAME, "hall")["room"] == "porch"
    assert board.unit("MainPID") == before


def test_a_reload_of_a_bad_file_keeps_the_old_configuration(board):
    before = board.unit("MainPID")
    board.path(CONFIG).write_text(f"rooom: attic\n{PLAYING}")
    board.run("systemctl", "reload", "edged")
    wait_for(lambda: "rooom" in board.journal(), "the complaint")
    assert board.hear_named(NAME, "hall")["room"] == "porch"
    assert board.unit("MainPID") == before


def test_a_start_on_a_bad_file_fails_once_and_does_not_loop(board):
    board.run("systemctl", "restart", "edged", status=1)
    board.run("sleep", "12")  # more than twice RestartSec
    assert [board.unit(key) for key in ("ActiveState", "ExecMainStatus", "NRestarts")] == [
        "failed",
        "78",
        "0",
    ]
    board.path(CONFIG).write_text(PLAYING)
    board.run("systemctl", "start", "edged")


def test_it_comes_back_after_kill_9(board):
    before = board.unit("MainPID")
    board.run("kill", "-9", before)
    wait_for_restart(board, before)
    board.hear_named(NAME, "hall")


def test_it_comes_back_after_its_work_loop_hangs(board):
    board.path("/srv/sitecustomize.py").write_text(HANG_IN_LOOP)
    drop_in(board, "Environment=PYTHONPATH=/srv")
    board.run("systemctl", "restart", "edged")
    before = board.unit("MainPID")
    board.path("/run/edged/hang").touch()
    wait_for_restart(board, before)
    assert "Watchdog timeout" in board.journal()
    board.hear_named(NAME, "hall")
    board.run("systemctl", "revert", "edged")


def test_a_second_camera_shares_the_gallery_and_both_consoles_open(board):
    shown = install(board, "--camera", "yard=/srv/yard.jsonl", "--open-console")
    yard = board.path("/etc/edged/camera-yard.yaml")
    yard.write_text(yard.read_text().replace("camera:\n", "camera:\n  loop: true\n"))
    board.run("systemctl", "restart", "edged@yard")
    assert board.hear_named(NAME, "yard")["room"] == "yard"
    listening = board.run("ss", "--listening", "--tcp", "--numeric").stdout
    for port in (8480, 8481):
        assert f"0.0.0.0:{port}" in listening
        assert re.search(rf"http://\S+:{port}/\S+", shown.stdout)
    assert "█" in shown.stderr, "a QR code"
    board.sudo("edged", "pause")
    board.hear("edged/hall/camera", lambda state: state == "paused")
    assert board.hear("edged/yard/camera") == "online"
    board.sudo("edged", "resume")


def test_a_bad_configuration_is_refused_before_anything_restarts(board):
    before = board.unit("MainPID"), board.path(CONFIG).read_text()
    board.path("/srv/bad.yaml").write_text("camera:\n  fsp: 10\n")
    assert "did you mean camera.fps" in install(board, "--config", "/srv/bad.yaml", status=1).stderr
    assert (board.unit("MainPID"), board.path(CONFIG).read_text()) == before


def test_an_upgrade_keeps_the_configuration_and_the_gallery(board):
    before = board.path(CONFIG).read_text()
    set_version(board, "98.0")
    install(board, "--gpu-runtime", write_gpu_wheel(board))
    board.hear("edged/hall/health", lambda health: health["version"] == "98.0")
    board.hear_named(NAME, "hall")
    assert board.path(CONFIG).read_text() == before
    assert runtimes(board) == ["onnxruntime_gpu"]


def test_an_upgrade_that_does_not_become_ready_goes_back(board):
    before = board.path(CONFIG).read_text()
    set_version(board, "99.0")
    with board.path(f"{CHECKOUT}/edged/daemon/service.py").open("a") as file:
        file.write(BREAK)
    board.path("/srv/new.yaml").write_text(f"room: attic\n{PLAYING}")
    told = install(board, "--config", "/srv/new.yaml", status=1).stderr
    assert "a broken release" in told
    assert "Went back to the version and configuration" in told
    assert board.path(CONFIG).read_text() == before
    assert board.unit("ActiveState", "edged@yard") == "active"
    assert board.hear_named(NAME, "hall")["room"] == "hall"
    assert "98.0" in board.sudo("edged", "--version").stdout


def test_an_upgrade_takes_over_the_gpu_runtime_unasked(board):
    assert runtimes(board) == ["onnxruntime_gpu", "onnxruntime_gpu"]  # in use, and the one that failed


def test_an_upgrade_that_hangs_in_its_warm_up_goes_back_with_the_brokers_password(board):
    password = board.path(PASSWORD).read_text()
    service = board.path(f"{CHECKOUT}/edged/daemon/service.py")
    service.write_text(service.read_text().replace(BREAK, HANG_IN_WARM_UP))
    board.path("/srv/new.yaml").write_text(PLAYING.replace("today.jsonl", "walk.mp4"))
    board.path("/srv/password").write_text("another one")
    options = ("--config", "/srv/new.yaml", "--mosquitto", "--mqtt-password-file", "/srv/password")
    told = install(board, *options, status=1).stderr
    assert "Went back to the version and configuration" in told
    assert "start operation timed out" in board.journal()
    assert board.path(PASSWORD).read_text() == password
    board.hear_named(NAME, "hall")


def test_deleting_a_cameras_file_stops_its_service(board):
    board.path("/etc/edged/camera-yard.yaml").unlink()
    board.run("systemctl", "restart", "edged@yard", status=1)
    assert "Building" not in board.sudo("/opt/edged/current/source/deploy/install.sh").stderr
    assert board.unit("ActiveState", "edged@yard") == "inactive", board.journal("edged@yard")
    assert board.unit("UnitFileState", "edged@yard") == "disabled"


def test_uninstall_keeps_the_gallery_and_the_configuration(board):
    gallery = board.path("/var/lib/edged/gallery.sqlite").read_bytes()
    board.sudo("/opt/edged/current/source/deploy/install.sh", "--uninstall")
    assert board.hear("edged/hall/status") == "offline"
    assert board.unit("LoadState") == "not-found"
    board.run("pgrep", "--uid", "edged", status=1)
    assert not board.path("/opt/edged").exists()
    assert board.path("/var/lib/edged/gallery.sqlite").read_bytes() == gallery
    assert board.path(CONFIG).exists()


def test_purge_leaves_only_the_broker(board):
    install(board, "--purge")
    left = board.run(
        "find", "/etc", "/opt", "/usr/local", "/var/cache", "/var/lib", "-name", "*edged*"
    ).stdout
    assert all(path.startswith("/etc/mosquitto/") for path in left.split()), left
    board.run("id", "edged", status=1)
