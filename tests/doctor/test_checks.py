import grp
import itertools
import os
import types

import pytest

from edged.config import CameraConfig, Config
from edged.doctor import access, board, speed
from edged.doctor.camera import check_camera
from edged.simulator.play import Play
from edged.sources.cameras import nodes
from tests.support.disks import NOBODY, small_disk
from tests.support.models import networks

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")


@pytest.mark.parametrize(
    ("flags", "heat_c", "level", "words"),
    [
        ("0x0", 52.0, "ok", "none at 52 °C"),
        ("0x50005", 52.0, "warn", "voltage is too low"),
        ("0x50000", 52.0, "warn", "has been too low since boot"),
        ("0x60006", 84.0, "warn", "runs hot at 84 °C"),
        ("0x80000", 60.0, "warn", "has been slowed since boot"),
        (None, 81.0, "warn", "fan"),
        (None, None, "skip", "tells neither"),
    ],
)
def test_weak_power_and_heat_are_told_apart(tmp_path, monkeypatch, flags, heat_c, level, words):
    if flags:
        (tmp_path / "vcgencmd").write_text(f"#!/bin/sh\necho throttled={flags}\n")
        (tmp_path / "vcgencmd").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(board, "temperature_c", lambda: heat_c)
    finding = board.check_throttling()
    assert finding.level == level, finding
    assert words in finding.text


@pytest.mark.parametrize(("state", "level"), [(0, "ok"), (5, "warn"), (-1, "warn")])
def test_a_clock_that_nothing_keeps_right_is_named(monkeypatch, state, level):
    monkeypatch.setattr(board, "_clock_state", lambda: state)
    assert board.check_clock().level == level


def test_a_full_or_read_only_disk_fails(tmp_path):
    with small_disk(tmp_path / "disk", "4m") as freeze:
        full = board.check_disk(tmp_path / "disk" / "not yet made")
        freeze()
        frozen = board.check_disk(tmp_path / "disk")
    assert (full.level, frozen.level) == ("fail", "fail")
    assert "Only 4 MB" in full.text
    assert "read-only" in frozen.text


@as_root
def test_under_sudo_the_services_user_is_the_one_judged(tmp_path, monkeypatch):
    monkeypatch.setattr(nodes, "DEVICES", tmp_path)
    (tmp_path / "video0").touch(mode=0o660)
    os.chown(tmp_path / "video0", 0, grp.getgrnam("video").gr_gid)
    config = Config(state_dir=tmp_path / "state")
    config.state_dir.mkdir()
    config.gallery_path.touch(mode=0o600)
    assert access.check_groups(config, jetson=False).level == "ok"

    os.chown(config.state_dir, NOBODY, NOBODY)
    assert "usermod -aG video nobody" in access.check_groups(config, jetson=False).text
    (finding,) = access.check_files(config)
    assert finding.level == "fail"
    assert "chown -R" in finding.text


def test_a_jetson_whose_daemon_fell_back_to_the_cpu_is_named():
    on_gpu = types.SimpleNamespace(provider="TensorrtExecutionProvider")
    daemon = {"health": {"provider": "CPUExecutionProvider"}}
    assert speed.check_provider(on_gpu, None, jetson=True).level == "ok"
    assert speed.check_provider(on_gpu, daemon, jetson=True).level == "warn"


@pytest.mark.parametrize(("look_s", "level", "fps"), [(0.02, "ok", 50), (0.25, "warn", 4), (0.5, "fail", 2)])
def test_speed_is_judged_by_the_time_that_a_look_takes(monkeypatch, look_s, level, fps):
    monkeypatch.setattr(
        speed, "time", types.SimpleNamespace(perf_counter=itertools.count(0, look_s).__next__)
    )
    monkeypatch.setattr(speed, "TRIAL_S", 1.5)
    finding = speed.check_speed(Config(camera=CameraConfig(width=640)), networks())
    assert finding.level == level, finding
    assert f"look at {fps} frames" in finding.text


def test_a_slow_camera_is_named(tmp_path):
    video = Play([], 1.5, 160, 90, fps=2).write_video(tmp_path / "a.mp4")
    finding, _ = check_camera(Config(camera=CameraConfig(source=str(video))), None)
    assert finding.level == "warn"
    assert "2 frames a second, which is too few" in finding.text
