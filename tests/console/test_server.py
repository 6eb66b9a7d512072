import signal
import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest
import segno

from edged.console.app import MAX_CONNECTIONS
from edged.mqtt.embedded import free_port
from tests.support.cameras import is_running
from tests.support.console import Client
from tests.support.daemon import Daemon
from tests.support.disks import files_under
from tests.support.events import event
from tests.support.sensor import Sensor, walks
from tests.support.waiting import wait_for


def test_a_port_that_is_taken_does_not_stop_identification(tmp_path, broker, heard):
    daemon = Daemon(tmp_path, broker_port=broker.port, console=True)
    daemon.enrol("Ann", 1)
    with socket.create_server(("127.0.0.1", daemon.console_port)), daemon, Sensor(daemon) as sensor:
        sensor.show(1)
        heard.wait(daemon.topic("event"), event("identified", name="Ann"))
    assert f"port {daemon.console_port}: Address already in use" in daemon.log()


def test_a_stalled_viewer_holds_up_neither_events_nor_other_viewers_nor_the_stop(tmp_path, broker, heard):
    with (
        Daemon(tmp_path, broker_port=broker.port, console=True) as daemon,
        (client := Client(daemon)).stalled(),
    ):
        with Sensor(daemon) as sensor:
            sensor.show(1)
            heard.wait(daemon.topic("event"), event("entered"))
            wait_for(lambda: client.view()[0]["sightings"], "another viewer to see them")
        assert daemon.stop() == 0


def test_the_web_framework_loads_for_the_first_visitor_and_watching_writes_nothing(tmp_path):
    with Daemon(tmp_path, console=True) as daemon:
        client, maps = Client(daemon), Path(f"/proc/{daemon.process.pid}/maps")
        before = files_under(daemon.state_dir)
        assert "aiohttp" not in maps.read_text()
        for path in ("status", "people", "view"):
            assert client.send("GET", path).status == 200
        assert "aiohttp" in maps.read_text()
        assert files_under(daemon.state_dir) == before


def test_connections_left_open_cannot_use_up_the_daemons_descriptors(daemon, client):
    process = psutil.Process(daemon.process.pid)
    before = process.num_fds()
    with ExitStack() as stack:
        for _ in range(3):
            for _ in range(MAX_CONNECTIONS):
                stack.enter_context(socket.create_connection(("127.0.0.1", client.port)))
            client.call("GET", "status")
        client.call("GET", "status")
        assert process.num_fds() - before < 2 * MAX_CONNECTIONS


def test_a_stop_does_not_wait_for_an_upload_to_be_measured_and_leaves_none_of_it(tmp_path):
    (scratch := tmp_path / "tmp").mkdir()
    walk = walks(tmp_path, 1, 1)[0].read_bytes()
    with ThreadPoolExecutor() as pool, Daemon(tmp_path, console=True, env={"TMPDIR": str(scratch)}) as daemon:
        pool.submit(Client(daemon).upload, [("walk.jsonl", walk)], name="Ann")
        wait_for(psutil.Process(daemon.process.pid).children, "the reader to start")
        (reader,) = psutil.Process(daemon.process.pid).children()
        wait_for(lambda: reader.nice() > psutil.Process().nice(), "the reader to settle in")
        reader.suspend()  # as if the video were a long one
        try:
            daemon.process.terminate()
            assert daemon.wait(30) == 0
            wait_for(lambda: not is_running(reader.pid), "the reader to end")
        finally:
            with suppress(psutil.NoSuchProcess):
                reader.kill()
    assert not list(scratch.iterdir())


def test_a_reload_moves_the_page_and_keeps_the_token(tmp_path):
    with Daemon(tmp_path, console=True) as daemon:
        old = Client(daemon)
        old.call("GET", "status")
        daemon.configure(console={"listen": f"127.0.0.1:{free_port()}"})
        daemon.process.send_signal(signal.SIGHUP)
        new = Client(daemon)

        def listening():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", new.port)) == 0

        wait_for(listening, "the new port")
        assert (new.call("GET", "status")["node"], new.token) == ("hall", old.token)
        with pytest.raises(ConnectionRefusedError):
            old.call("GET", "status")


def test_the_link_is_printed_alone_with_a_way_to_reach_it_from_elsewhere(tmp_path):
    daemon = Daemon(tmp_path, console={"listen": "127.0.0.1:8499"})
    printed, token = daemon.cli("console"), daemon.node_dir / "console-token"
    assert printed.stdout == f"http://127.0.0.1:8499/?token={token.read_text()}"
    assert "ssh -N -L 127.0.0.1:8499:127.0.0.1:8499 " in printed.stderr
    assert "not running" in printed.stderr
    assert "█" not in printed.stderr
    assert stat.S_IMODE(token.stat().st_mode) == 0o600
    assert daemon.cli("console").stdout == printed.stdout


def test_open_to_the_network_the_link_is_also_a_qr_code(tmp_path):
    printed = Daemon(tmp_path, console={"listen": "0.0.0.0:8499"}).cli("console")  # only printed, never bound
    link = printed.stdout.strip()
    assert not link.startswith(("http://0.", "http://127."))
    rows = [row for row in printed.stderr.splitlines() if "█" in row or "▀" in row]
    dark = [[mark not in light for mark in row] for row in rows for light in ("█▀", "█▄")]
    expected = [[bool(module) for module in row] for row in segno.make_qr(link).matrix_iter(border=2)]
    assert dark[: len(expected)] == expected


def test_a_page_that_is_turned_off_says_so(tmp_path):
    assert "console.listen" in Daemon(tmp_path).cli("console", status=1).stderr
