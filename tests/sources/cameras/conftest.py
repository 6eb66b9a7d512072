import contextlib

import pytest

from edged.config import CameraConfig
from edged.sources.cameras import capture, nodes, open_camera
from tests.support.cameras import StandIns


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """A board with nothing on PATH but the stand-ins that a test installs."""
    stand_ins = StandIns(tmp_path / "bin")
    monkeypatch.setenv("PATH", str(stand_ins.folder))
    return stand_ins


@pytest.fixture(autouse=True)
def plug(tmp_path, monkeypatch):
    """Hide the machine's own video nodes, and add one as the kernel would show it."""
    monkeypatch.setattr(nodes, "SYSFS", tmp_path / "sys")
    monkeypatch.setattr(nodes, "DEVICES", tmp_path)

    def add(node, name, bus, index=0):
        folder = tmp_path / "sys" / node
        (folder / "device").mkdir(parents=True)
        (folder / "device/subsystem").symlink_to(tmp_path / "bus" / bus)
        (folder / "name").write_text(f"{name}\n")
        (folder / "index").write_text(f"{index}\n")
        (tmp_path / node).touch()

    return add


@pytest.fixture
def camera():
    with contextlib.ExitStack() as opened:

        def open_one(source, **settings):
            config = CameraConfig(source=source, **{"width": 256, "height": 144, **settings})
            return opened.enter_context(contextlib.closing(open_camera(config)))

        yield open_one


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(capture, "STALL_S", 1.0)
