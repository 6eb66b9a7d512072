"""Every system call that reaches a network or writes a file, in the daemon and in all its children."""

import os
import re
import shutil
import signal

import psutil
import pytest

from tests.support.cameras import StandIns
from tests.support.cli import COMMAND
from tests.support.daemon import Daemon
from tests.support.waiting import wait_for

CALLS = "connect,bind,sendto,sendmsg,sendmmsg,openat,mkdirat"


@pytest.mark.skipif(shutil.which("strace") is None, reason="strace is not installed")
def test_it_connects_only_to_its_broker_and_writes_only_in_its_state_folder(tmp_path, broker, heard):
    programs = StandIns(tmp_path / "bin")
    programs.install("rpicam-vid")
    daemon = Daemon(
        tmp_path,
        broker_port=broker.port,
        console=True,
        camera={"source": "picam", "width": 640, "height": 480},
        env={**programs.environment, "PYTHONDONTWRITEBYTECODE": "1"},
        command=("strace", "-f", "--seccomp-bpf", "-o", tmp_path / "calls", "-e", f"trace={CALLS}", *COMMAND),
    )
    with daemon:
        (traced,) = psutil.Process(daemon.process.pid).children()
        try:
            heard.wait_state(daemon.topic("camera"), "online", timeout=90)
            heard.wait(daemon.topic("health"), lambda now: now["fps"] is not None)
            wait_for(lambda: any(each.laddr.port == daemon.console_port for each in traced.net_connections()))
            libraries = {each.path for each in traced.memory_maps()}
        finally:
            traced.send_signal(signal.SIGTERM)
        assert daemon.wait() == 0

    calls = (tmp_path / "calls").read_text()
    reached = re.findall(r'(\w+)\(\d+, .*?sin6?_port=htons\((\d+)\).*?"([^"]+)"', calls)
    assert {call for call in reached if call[:2] != ("bind", "0")} == {  # a client's own end has port 0
        ("connect", str(broker.port), "127.0.0.1"),
        ("bind", str(daemon.console_port), "127.0.0.1"),
    }
    written = set(re.findall(r'openat\(\w+, "([^"]+)", [\w|]*O_(?:WRONLY|RDWR|CREAT)', calls))
    own = (str(daemon.state_dir), str(programs.folder), os.devnull)
    assert not [path for path in written if not path.startswith(own)]
    assert not [path for path in libraries if re.search(r"/(scipy|matplotlib|onnx|PIL)/", path)]
