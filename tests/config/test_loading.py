import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edged.config import Config, document, load_config, loading
from edged.config.loading import check_named_files
from edged.errors import ConfigError


@pytest.fixture
def load(tmp_path):
    def load(content: str | bytes) -> Config:
        path = tmp_path / "config.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config(path)

    return load


@pytest.fixture
def complaint(load):
    def complaint(content: str | bytes) -> str:
        with pytest.raises(ConfigError) as caught:
            load(content)
        assert str(caught.value).count("\n") <= 1
        return str(caught.value)

    return complaint


@pytest.mark.parametrize("content", ["", "# nothing\n", "---\n", "camera:\nmqtt:\n  host:\nnode: null\n"])
def test_what_is_left_blank_takes_its_default(load, content):
    assert load(content).model_dump() == Config().model_dump()


def test_defaults_follow_one_another(load, tmp_path):
    config = load("node: hall\nstate_dir: here\n")
    assert (config.room, config.models_dir) == ("hall", tmp_path / "here" / "models")
    assert Config().node == os.uname().nodename.partition(".")[0]


@pytest.mark.parametrize("typed", ["0123", "no", "on", "1e3", "0x1F", "12:30", "2027-01-03", "1_000", "1.10"])
def test_text_means_what_was_typed(load, typed):
    config = load(f"node: {typed}\nmqtt:\n  username: {typed}\n  password: {typed}\n")
    assert (config.node, config.mqtt.username, config.mqtt.secret()) == (typed,) * 3


def test_numbers_and_truths_may_be_spelt_in_many_ways(load):
    config = load(
        "camera: {width: 0640, height: '480', fps: 1e1, loop: Yes, rotate: 90.0}\n"
        "identity: {threshold: .995, sequential: off, cues: face, costs: {people: {no: 5}}}\n"
    )
    assert (config.camera.width, config.camera.height, config.camera.fps) == (640, 480, 10)
    assert (config.camera.loop, config.camera.rotate) == (True, 90)
    assert (config.identity.threshold, config.identity.sequential) == (0.995, False)
    assert (config.identity.cues, config.identity.costs.people) == (("face",), {"no": 5})


@pytest.mark.parametrize(
    "source", ["-", "0", "auto", "picam:1", "/dev/video0", "rtsp://u:p%40@camera.invalid/a"]
)
def test_cameras_are_not_taken_for_files(load, source):
    assert load(f"camera:\n  source: {source}\n  fps: 5\n").camera.source == source


def test_relative_paths_start_at_the_file(load, tmp_path, monkeypatch):
    monkeypatch.chdir("/")
    config = load("models_dir: ~/m\ncamera: {source: clips/a b.mp4}\nmqtt: {password_file: secret}\n")
    assert config.camera.source == str(tmp_path / "clips" / "a b.mp4")
    assert (config.mqtt.password_file, config.models_dir) == (tmp_path / "secret", Path.home() / "m")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_from_windows_read_the_same(load, encoding):
    assert load("\r\nroom: Küche\r\n\r\nmqtt:\r\n  port: 1\r\n".encode(encoding)).room == "Küche"


def test_null_turns_the_console_off(load):
    assert load("console: {listen: null}").console.address is None
    assert load("console: {listen: '[::1]:80'}").console.address == ("::1", 80)


@pytest.mark.parametrize("keys", ["ca_file: ca.pem", "tls: {ca_file: ca.pem}"])
def test_a_certificate_turns_tls_on_and_must_exist(load, tmp_path, keys):
    config = load(f"mqtt: {{{keys}}}")
    assert (config.mqtt.tls, config.mqtt.ca_file) == (True, tmp_path / "ca.pem")
    with pytest.raises(ConfigError, match="ca_file"):
        check_named_files(config)


def test_anchors_and_merges_work(load):
    config = load("node: &n hall\nroom: *n\ncamera:\n  <<: {width: 640, height: 100}\n  height: 480\n")
    assert (config.room, config.camera.width, config.camera.height) == ("hall", 640, 480)


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("node: a\nidentity:\n  treshold: 0.9\n", 3, "did you mean identity.threshold?"),
        ("\nmqqt:\n  host: a\n", 2, "did you mean mqtt?"),
        ("mqtt:\nhost: a\n", 2, "did you mean host, indented under mqtt?"),
        ("identity:\n  model: per-person\n", 2, "did you mean per_person?"),
        ("identity:\n  cues:\n    - body\n    - faces\n", 4, "did you mean face?"),
        ("identity:\n  cues: [clothes]\n", 2, "needs body or face"),
        ("identity:\n  threshold: 99\n", 2, "less than 1"),
        ("identity:\n  threshold: 0,99\n", 2, "plain number"),
        ("presence:\n  hold: nan\n", 2, "presence.hold must be"),
        ("camera:\n  fps: 5\n  rotate: 45\n", 3, "0, 90, 180 or 270"),
        ("camera:\n  source: pycam\n", 2, "did you mean picam?"),
        ("camera:\n  ignore:\n    - [[0, 0], [1, 1]]\n", 3, "at least 3"),
        ("camera:\n  ignore:\n    - [[0, 0], [1, 1],\n       [640, 0]]\n", 4, "less than or equal to 1"),
        ("camera:\n  ignore: [[0, 0], [1, 1], [0, 1]]\n", 2, "list of polygons, such as"),
        ("node: people\n", 1, "cannot be people"),
        ("node: a/b\n", 1, "cannot hold"),
        ("mqtt:\n  base_topic: a/+\n", 2, "cannot hold"),
        ("mqtt:\n  host: broker:1883\n", 2, "bare host name"),
        ("mqtt:\n  port: 1\n  host: a\n  port: 2\n", 4, "line 2 too"),
        ("console:\n  listen: 8480\n", 2, "address and a port"),
        ("mqtt:\n\xa0 host: a\n", 2, "no-break space"),
        ("node:\xa0a\n", 1, "no-break space"),
        ("mqtt:\n\thost: a\n", 2, "tab"),
        ("node: a\nroom: 'b\nmqtt:\n", 2, "not valid YAML"),
        ("node: a\n---\nnode: b\n", 2, "second YAML document"),
        ("- a\n", 1, "key: value"),
        ('node: a\nroom: "\\ud800"\n', 2, "room"),
        ('node: a\nroom: "\\UFFFFFFFF"\n', 2, "not valid YAML"),
        ("node: a\nroom: Küche\n".encode("cp1252"), 2, "UTF-8"),
        ("node: !!python/object/apply:os.getcwd []\n", 1, "must be text"),
    ],
)
def test_a_mistake_is_given_its_line_and_its_fix(complaint, content, line, words):
    message = complaint(content)
    assert f"config.yaml, line {line}: " in message
    assert words in message


@pytest.mark.parametrize(
    "content",
    [
        *(f"mqtt:\n  password: {mark}hunter2\n" for mark in "*!&@%`[{'\"#"),
        "mqtt:\n  password: {hunter2}\n",
        "mqtt:\n  password: [hunter2]\n",
        "mqtt:\n  password: a: hunter2\n",
        "mqtt:\n  password:hunter2\n",
        "mqtt:\n  pasword: hunter2\n",
        "mqtt:\n  password: hunter2\n  password: hunter2\n",
        "mqtt:\n  password: hunter2\n  password_file: f\n",
        "mqtt: {password: a,hunter2}\n",
        "mqtt: {password:hunter2}\n",
        "mqtt:\n  host: mqtt://me:hunter2@broker\n",
        "camera:\n  source: me:hunter2@camera.invalid/stream\n",
        "camera: rtsp://me:hunter2@camera.invalid\n",
    ],
)
def test_no_message_holds_a_password(complaint, content):
    assert "hunter2" not in complaint(content)


def test_printing_a_configuration_shows_no_password(load):
    config = load("camera: {source: 'rtsp://me:hunter2@camera.invalid'}\nmqtt: {password: hunter2}\n")
    assert "hunter2" not in f"{config} {config!r}"


def test_the_password_comes_from_a_file_or_from_systemd(load, tmp_path, monkeypatch):
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    assert load("").mqtt.secret() is None
    (tmp_path / "mqtt_password").write_text("\n")
    assert load("").mqtt.secret() is None
    (tmp_path / "mqtt_password").write_text("from systemd\n")
    assert load("").mqtt.secret() == "from systemd"
    (tmp_path / "own").write_bytes(b"\xef\xbb\xbf spaced \r\n")
    assert load("mqtt: {password_file: own}").mqtt.secret() == " spaced "
    with pytest.raises(ConfigError, match="No such file"):
        load("mqtt: {password_file: missing}").mqtt.secret()


def _doubling(first: str, step: str) -> str:
    return f"a0: &a0 {first}\n" + "".join(f"a{n + 1}: &a{n + 1} {step.format(n)}\n" for n in range(12))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("#" * (document.MAX_BYTES + 1), "128 KiB"),
        (_doubling("[x]", "[" + "*a{0}, " * 9 + "]"), "counting aliases"),
        (_doubling("{x: 1}", "{{<<: [" + "*a{0}, " * 9 + "]}}"), "counting aliases"),
        ("a: &a [*a]", "nested"),
        ("a: &a {<<: *a}", "nested"),
        ("a: " + "[" * 50_000, "nested"),
        ("- " * 50_000, "nested"),
    ],
    ids=["size", "aliases", "merges", "loop", "merge loop", "brackets", "dashes"],
)
def test_files_past_the_limits_are_refused(complaint, content, words):
    assert words in complaint(content)


def test_the_file_is_the_one_named_then_the_variable_then_the_services(tmp_path, monkeypatch):
    service = tmp_path / "etc" / "config.yaml"
    monkeypatch.setattr(loading, "SERVICE_CONFIG", service)
    monkeypatch.delenv("EDGED_CONFIG")
    assert load_config(None).path is None
    service.parent.mkdir()
    for path in (service, tmp_path / "variable", tmp_path / "named"):
        path.write_text(f"room: {path.name}")
    assert (load_config(None).room, load_config(None).state_dir) == ("config.yaml", Path("/var/lib/edged"))
    monkeypatch.setenv("EDGED_CONFIG", str(tmp_path / "variable"))
    assert load_config(None).room == "variable"
    assert load_config(None).state_dir == Path(os.environ["XDG_STATE_HOME"], "edged")
    monkeypatch.setenv("STATE_DIRECTORY", "/one:/two")
    assert load_config(tmp_path / "named").state_dir == Path("/one")


PIECES = [
    *Config.model_fields,
    "source",
    "ignore",
    "tls",
    "costs",
    "people",
    "cues",
    "listen",
    "<<",
    "1",
    "x",
]
PIECES += [
    ": ",
    ":\n",
    "\n",
    "  ",
    "- ",
    "[",
    "]",
    "{",
    "}",
    ", ",
    "&a ",
    "*a",
    "~",
    '"',
    "? ",
    "|\n",
    "!!str ",
]


@settings(max_examples=500)
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=14))
def test_any_text_is_read_or_refused_plainly(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "drawn.yaml"
    path.write_text("".join(pieces))
    try:
        outcome = str(load_config(path).path)
    except ConfigError as error:
        outcome = str(error)
    assert outcome.startswith(str(path))
