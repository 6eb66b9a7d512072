"""A stand-in for a board: Debian with a real systemd as its first process, and no way out to any network."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psutil

from edged.simulator.skeletons import FPS, records, write_stream, write_walk
from tests.support.waiting import wait_for
from tests.system import images
from tests.system.images import run

PATIENCE_S = 900  # an install builds a whole environment
ENVIRONMENT = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin",
    "HOME": "/root",
    "LANG": "C.UTF-8",
}
NAMESPACES = ("--pid", "--mount", "--net", "--uts", "--ipc", "--cgroup")
# The first five would reach the kernel that the board shares with this machine.
MASKED = (
    "systemd-binfmt.service",
    "systemd-journald-audit.socket",
    "systemd-modules-load.service",
    "systemd-sysctl.service",
    "proc-sys-fs-binfmt_misc.automount",
    "apt-daily.timer",
    "apt-daily-upgrade.timer",
    "getty.target",
)
PASSWORD = "/etc/edged/credentials/mqtt_password"


class Board:
    """Boots on entry, and leaves nothing behind on exit. The user `pi` may use sudo."""

    def __init__(self, name: str, release: str):
        self.name, self.release = name, release

    def __enter__(self):
        assert os.geteuid() == 0, "booting a board needs root"
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="edged-board-")))
            cgroup = Path(run("findmnt", "-nft", "cgroup2", "-o", "TARGET").strip(), folder.name)
            cgroup.mkdir()
            stack.callback(_remove_cgroup, cgroup)
            self._personalise(folder / "own")
            self._boot(folder, cgroup, stack)
            self.run("useradd", "--create-home", "--shell", "/bin/bash", "pi")
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def _personalise(self, root: Path) -> None:
        files = {
            "etc/hostname": self.name,
            "etc/hosts": f"127.0.0.1 localhost {self.name}",
            "etc/resolv.conf": "",
            "etc/pip.conf": "[global]\nno-index = true\nfind-links = /srv/wheels",
            "etc/apt/apt.conf.d/no-retries": 'Acquire::Retries "0";',
            "etc/sudoers.d/pi": "pi ALL=(ALL) NOPASSWD: ALL",
        }
        for folder in ("etc/apt/apt.conf.d", "etc/sudoers.d", "etc/systemd/system", "srv/wheels"):
            (root / folder).mkdir(parents=True)
        for name, text in files.items():
            (root / name).write_text(text + "\n")
        for unit in MASKED:
            (root / "etc/systemd/system" / unit).symlink_to("/dev/null")

    def _boot(self, folder: Path, cgroup: Path, stack: ExitStack) -> None:
        system, wheels = images.debian_root(self.release), images.wheels(self.release)
        boot = (Path(__file__).with_name("boot.sh"), folder, system, wheels)
        join = ("sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', cgroup)
        unshare = subprocess.Popen([*join, "unshare", *NAMESPACES, "--kill-child", *boot])
        stack.callback(unshare.wait)
        stack.callback(unshare.kill)
        self.pid = wait_for(psutil.Process(unshare.pid).children, "the first process")[0].pid
        wait_for(lambda: self.path("/run/dbus/system_bus_socket").exists() and self._is_systemd(), "systemd")
        self.run("systemctl", "is-system-running", "--wait", status=None)

    def _is_systemd(self) -> bool:
        return psutil.Process(self.pid).name() == "systemd"

    def path(self, inside: str) -> Path:
        """Reach a file of the board from outside. Absolute links do not resolve this way."""
        return Path(f"/proc/{self.pid}/root{inside}")

    def put(self, local: Path, inside: str) -> str:
        (shutil.copytree if local.is_dir() else shutil.copy)(local, self.path(inside))
        return inside

    def write_passing(self, inside: str, person: int, visit: int) -> None:
        """Write a stream in which someone comes and goes, so that each loop of it names them anew."""
        empty = ({"t": 8 + step / FPS, "people": []} for step in range(4 * FPS))
        write_stream(self.path(inside), [*records([person], visit, seconds=8), *empty])

    def enrol(self, name: str, person: int) -> None:
        """Enrol from walks in the user's home, which the service itself cannot see."""
        walks = [f"/home/pi/{visit}.jsonl" for visit in range(3)]
        for visit, walk in enumerate(walks):
            write_walk(self.path(walk), person, visit)
        self.sudo("edged", "enroll", "--", name, *walks)

    def run(self, *command, status: int | None = 0, **options) -> subprocess.CompletedProcess:
        """Run a program as root, and insist on its exit status (None: any)."""
        enter = ("nsenter", "--target", self.pid, *NAMESPACES[:-1], "--root", "--wd")
        options = {"input": "", "encoding": "utf-8", "timeout": PATIENCE_S, "env": ENVIRONMENT, **options}
        result = subprocess.run([*map(str, (*enter, *command))], capture_output=True, check=False, **options)
        assert status in (None, result.returncode), f"{result.returncode}: {result.stdout}{result.stderr}"
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def sudo(self, *command, **options) -> subprocess.CompletedProcess:
        return self.run("runuser", "--user", "pi", "--", "sudo", *command, **options)

    def unit(self, key: str, name: str = "edged") -> str:
        return self.run("systemctl", "show", "--value", "--property", key, name).stdout.strip()

    def journal(self, name: str = "edged") -> str:
        return self.run("journalctl", "--output", "cat", "--unit", name).stdout

    def names(self) -> list[str]:
        people = json.loads(self.sudo("edged", "people", "list", "--json").stdout)
        return sorted(person["name"] for person in people)

    def hear(self, topic: str, wanted=lambda _: True, timeout_s: int = 120):
        """Wait for a message, retained or new, on the board's own broker."""
        login = ("-u", "edged", "-P", self.path(PASSWORD).read_text().strip())
        command = ("mosquitto_sub", *login, "-t", topic, "-W", str(timeout_s))
        heard = []
        with subprocess.Popen(
            ["nsenter", "--target", str(self.pid), "--net", *command],
            stdout=subprocess.PIPE,
            encoding="utf-8",
        ) as subscriber:
            try:
                for line in subscriber.stdout:
                    heard.append(json.loads(line) if line.startswith("{") else line.strip())
                    if wanted(heard[-1]):
                        return heard[-1]
            finally:
                subscriber.kill()
        raise AssertionError(f"{topic} carried only {heard}\n{self.journal()}")

    def hear_named(self, name: str, node: str) -> dict:
        return self.hear(
            f"edged/{node}/event", lambda event: (event["event_type"], event["name"]) == ("identified", name)
        )


def _remove_cgroup(cgroup: Path) -> None:
    wait_for(lambda: "populated 0" in (cgroup / "cgroup.events").read_text(), "the board's processes to end")
    for folder, _, _ in os.walk(cgroup, topdown=False):
        Path(folder).rmdir()
