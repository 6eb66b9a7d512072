"""The installer's edits to configuration files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deploy import configure
from edged.config import load_config
from edged.config.reference import commented_file
from edged.errors import ConfigError


def configured(folder, text, *options):
    (folder / "config.yaml").write_bytes(text.encode())
    configure.main([str(folder), *options])
    return load_config(folder / "config.yaml")


def test_the_commented_file_changes_in_two_lines_and_keeps_every_comment(tmp_path):
    config = configured(tmp_path, commented_file(), "--open-console", "--mosquitto")
    assert (config.console.listen, config.mqtt.username) == ("0.0.0.0:8480", "edged")
    pairs = list(zip(commented_file().split("\n"), config.path.read_text().split("\n"), strict=True))
    assert sum(before != after for before, after in pairs) == 2
    assert all(before.partition("#")[2] == after.partition("#")[2] for before, after in pairs)


@pytest.mark.parametrize(
    ("text", "port"),
    [
        ("", 8480),
        ("# only a comment", 8480),
        ("console:\n", 8480),
        ("console:\nroom: hall\n", 8480),
        ("console:\n    listen: localhost:9000", 9000),
        ("\ufeffconsole:\r\n  listen: '[::1]:9000'\r\nroom: hall\r\n", 9000),
        ("camera:\n  source: -\n", 8480),
    ],
)
def test_the_console_opens_at_its_own_port_however_the_file_is_written(tmp_path, text, port):
    assert configured(tmp_path, text, "--open-console").console.address == ("0.0.0.0", port)


def test_a_console_that_is_off_stays_off(tmp_path):
    assert configured(tmp_path, "console: {listen: null}", "--open-console").console.listen is None


def test_a_layout_that_one_line_cannot_change_is_refused_and_kept(tmp_path):
    text = "console: {listen: 'localhost:9000'}\n"
    with pytest.raises(ConfigError, match="by hand"):
        configured(tmp_path, text, "--open-console")
    assert (tmp_path / "config.yaml").read_text() == text


@pytest.mark.parametrize(("mqtt", "username"), [("host: nas", None), ("username: me", "me")])
def test_another_broker_or_login_is_left_alone(tmp_path, mqtt, username):
    assert configured(tmp_path, f"mqtt:\n  {mqtt}\n", "--mosquitto").mqtt.username == username


@given(st.text(st.characters(categories=("L", "N", "P", "S", "Zs")), min_size=1))
def test_any_text_is_set_as_text(tmp_path_factory, value):
    path = tmp_path_factory.getbasetemp() / "any-text.yaml"
    path.write_text(commented_file(), encoding="utf-8")
    configure.set_value(path, "mqtt", "username", value)
    assert load_config(path).mqtt.username == value


def test_further_cameras_get_their_own_node_and_port_and_share_broker_and_gallery(tmp_path):
    text = "node: hall\nstate_dir: /srv/e\ncamera: {rotate: 90}\nmqtt: {host: nas, password: '0123'}\n"
    first = configured(tmp_path, text, "--camera=no=0", "--camera=yard=rtsp://me:a=%40@cam/1")
    no, yard = (load_config(tmp_path / f"camera-{name}.yaml") for name in ("no", "yard"))
    assert (no.node, no.room, no.camera.source, no.camera.rotate) == ("no", "no", "0", 0)
    assert yard.camera.source == "rtsp://me:a=%40@cam/1"
    assert (no.console.listen, yard.console.listen) == ("127.0.0.1:8481", "127.0.0.1:8482")
    assert (yard.mqtt, yard.gallery_path) == (first.mqtt, first.gallery_path)


def test_naming_a_camera_again_changes_only_its_source(tmp_path):
    (tmp_path / "camera-yard.yaml").write_text("node: garden\nconsole:\n  listen: null\n")
    configured(tmp_path, "", "--camera=yard=1")
    yard = load_config(tmp_path / "camera-yard.yaml")
    assert (yard.node, yard.camera.source) == ("garden", "1")


@pytest.mark.parametrize("name", ["../up", "Back Door", "a@b", ""])
def test_a_name_that_cannot_stand_in_a_unit_is_refused(tmp_path, name):
    with pytest.raises(ConfigError, match="a-z"):
        configured(tmp_path, "", f"--camera={name}=0")


@pytest.mark.parametrize(
    ("second", "clash"),
    [
        ("{camera: {source: 1}, console: {listen: null}}", "node"),
        ("{node: yard, camera: {source: 1}}", "console port"),
        ("{node: yard, console: {listen: null}}", "camera"),
    ],
)
def test_two_cameras_cannot_share_what_only_one_can_have(tmp_path, second, clash):
    (tmp_path / "camera-yard.yaml").write_text(second)
    with pytest.raises(ConfigError, match=f"the same {clash}"):
        configured(tmp_path, "")


def test_a_recording_that_the_service_cannot_see_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="cannot see"):
        configured(tmp_path, "camera: {source: /home/pi/hall.mp4}")
