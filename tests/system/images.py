"""Debian roots and wheels for the system tests, made once and kept in the user's cache folder."""

import hashlib
import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import requires
from pathlib import Path

import platformdirs

from tests.support.repository import REPOSITORY

CACHE = platformdirs.user_cache_path("edged-tests")
SOURCE = ("pyproject.toml", "README.md", "LICENSE", "edged", "deploy", "systemd")

# The releases of Debian that Raspberry Pi OS is made from, and their Pythons.
RELEASES = {"bookworm": "3.11", "trixie": "3.13"}
PACKAGES = "ca-certificates dbus iproute2 openssh-server procps python3 sudo systemd systemd-sysv"
# Downloaded but not installed, so that the installer's own apt-get works on a board with no network.
FOR_THE_INSTALLER = ("mosquitto", "mosquitto-clients", "python3-venv")


def run(*command, **options) -> str:
    """Run a program to its end, and give what it printed."""
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, f"{command} gave {result.returncode}:\n{result.stdout}{result.stderr}"
    return result.stdout


def cached(name: str, recipe: object, build: Callable[[Path], object]) -> Path:
    """Give the folder that `build` fills, building it again when `recipe` has changed."""
    folder, stamp = CACHE / name, CACHE / f"{name}.recipe"
    wanted = hashlib.sha256(repr(recipe).encode()).hexdigest()
    if not (stamp.exists() and stamp.read_text() == wanted):
        stamp.unlink(missing_ok=True)
        CACHE.mkdir(parents=True, exist_ok=True)
        run("rm", "-rf", "--one-file-system", folder)
        build(folder)
        stamp.write_text(wanted)
    return folder


def dependencies() -> list[str]:
    return [requirement for requirement in requires("edged") if "extra ==" not in requirement]


def copy_source(folder: Path) -> Path:
    folder.mkdir(parents=True)
    run("tar", "-c", "--exclude=__pycache__", "-f", folder / "tar", *SOURCE, cwd=REPOSITORY)
    shutil.unpack_archive(folder / "tar", folder, "tar")
    (folder / "tar").unlink()
    return folder


def debian_root(release: str) -> Path:
    """A newly flashed board, for this machine's processor."""

    def build(root: Path) -> None:
        include = f"--include={PACKAGES.replace(' ', ',')}"
        run("unshare", "--mount", "debootstrap", "--variant=minbase", include, release, root)
        run("chroot", root, "apt-get", "update")
        run("chroot", root, "apt-get", "install", "--yes", "--download-only", *FOR_THE_INSTALLER)

    return cached(release, (PACKAGES, FOR_THE_INSTALLER), build)


def wheels(release: str) -> Path:
    """All that pip needs on a board of `debian_root`."""

    def build(folder: Path) -> None:
        options = ("--only-binary", ":all:", "--python-version", RELEASES[release], "--dest", folder)
        run(sys.executable, "-m", "pip", "download", *options, "hatchling", *dependencies())

    return cached(f"{release}-wheels", dependencies(), build)
