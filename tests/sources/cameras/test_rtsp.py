import shutil
import signal
from urllib.parse import quote, unquote, urlsplit

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edged.sources.cameras import worker
from edged.sources.cameras.rtsp import escape_login, without_login
from edged.sources.live import CameraError
from tests.support.cameras import RtspCamera, first_frame, read_until_it_fails

PASSWORD = "marma@lade#7"
LOGIN = f"viewer:{quote(PASSWORD)}"


@pytest.fixture
def server(tmp_path, capfd, caplog):
    if shutil.which("mediamtx") is None:
        pytest.skip("mediamtx is not on PATH")
    rtsp = RtspCamera(tmp_path, PASSWORD)
    try:
        rtsp.start()
        yield rtsp
    finally:
        rtsp.stop()
    assert "marma" not in "".join(
        [*capfd.readouterr(), *(r.getMessage() for r in caplog.get_records("call"))]
    )


def failure(source):
    with pytest.raises(CameraError) as raised:
        read_until_it_fails(source)
    assert "marma" not in str(raised.value)
    return str(raised.value)


def test_a_stream_plays_stalls_stops_and_returns(server, camera):
    source = camera(server.url(LOGIN), width=320, height=240)
    assert first_frame(source).image.shape == (180, 320, 3)
    assert source.label == f"rtsp://127.0.0.1:{server.port}/hall"
    (child,) = (child for child in psutil.Process().children() if worker.__file__ in child.cmdline())
    assert "marma" not in repr((child.cmdline(), child.environ()))

    server.server.send_signal(signal.SIGSTOP)
    assert "sends no frames" in failure(source)
    assert not child.is_running()

    server.stop()
    assert "connection was refused" in failure(camera(server.url(LOGIN)))

    server.start()
    source = camera(server.url(f"viewer:{PASSWORD}"))  # typed without escapes
    assert first_frame(source).image.std() > 50
    server.publisher.kill()
    assert "stream ended" in failure(source)


def test_a_wrong_login_or_path_is_told_apart(server, camera, monkeypatch):
    monkeypatch.setenv("OPENCV_LOG_LEVEL", "SILENT")  # as every command does
    monkeypatch.setenv("OPENCV_FFMPEG_LOGLEVEL", "-8")
    assert "refused the login" in failure(camera(server.url("viewer:marma%40wrong")))
    assert "no stream at this path" in failure(camera(server.url(LOGIN, "empty")))


def test_a_fast_stream_is_thinned_to_the_configured_rate(server, camera):
    source = camera(server.url(LOGIN), fps=5)
    times = [first_frame(source).t for _ in range(11)]
    assert times[-1] - times[0] > 1.3


@given(st.text(st.characters(codec="utf-8", exclude_characters="%")), st.booleans())
def test_any_password_reaches_the_camera_as_typed(password, escaped):
    typed = quote(f"p{password}", safe="") if escaped else f"p{password}"
    parts = urlsplit(escape_login(f"rtsp://admin:{typed}@camera.invalid:554/live?channel=1"))
    assert (unquote(parts.password), parts.hostname, parts.path) == (
        f"p{password}",
        "camera.invalid",
        "/live",
    )


@pytest.mark.parametrize(
    ("rest", "shown"),
    [
        ("admin:se/c?r@et@hall.invalid/live", "hall.invalid/live"),
        ("admin:12/34@hall.invalid/live", "hall.invalid/live"),
        ("hall.invalid/live?user=admin&password=secret", "hall.invalid/live"),
        ("hall.invalid/user=admin_password=secret_channel=1.sdp", "hall.invalid/"),
        ("hall.invalid/live?password=sec@ret", "camera"),
    ],
)
def test_a_login_is_not_shown_wherever_the_camera_wants_it(rest, shown):
    assert without_login(f"rtsp://{rest}") == f"rtsp://{shown}"


@pytest.mark.parametrize("url", ["rtsp://camera.invalid/live", "rtsp://camera.invalid:554/live@2"])
def test_a_url_without_a_login_is_left_alone(url):
    assert escape_login(url) == url


@pytest.mark.parametrize(
    ("speed", "cpu", "hopeless"),
    [(1.0, 0.9, False), (0.995, 0.9, False), (0.7, 0.9, True), (0.0, 0.05, False)],
)
def test_a_stream_is_given_up_only_when_the_decoder_is_what_falls_behind(speed, cpu, hopeless):
    lag = worker.Lag()
    assert any(lag.hopeless(1000 + t, cpu * t, speed * t) for t in range(3600)) == hopeless
