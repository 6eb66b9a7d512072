"""The main job gives the same events on the processor and the Pythons that boards have.

Needs an x86-64 machine with python3.10, python3.13, debootstrap and qemu-aarch64-static on PATH.
Run as root: pytest -v tests/system/portability.py
"""

import functools
import os
import re
import shlex
import sys
from pathlib import Path

import pytest

from edged.simulator.skeletons import records, write_stream
from tests.support.cli import json_lines, write_config
from tests.support.events import named
from tests.support.models import models_dir
from tests.support.repository import REPOSITORY
from tests.support.sensor import walks
from tests.system import images
from tests.system.images import run

pytestmark = pytest.mark.timeout(3600)  # emulated networks are slow

# ONNX Runtime reads this file as it loads, and crashes on the one of an x86 processor.
CORTEX_A72 = """processor\t: {core}
Features\t: fp asimd evtstrm crc32 cpuid
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: 0xd08
CPU revision\t: 3

"""
VERSIONS = (
    "import cv2, numpy, onnxruntime as o, platform as p;"
    "print(p.machine(), p.python_version(), numpy.__version__, cv2.__version__, o.package_name)"
)
# Decoders and networks round differently on each processor, which can move a decision by a look or two.
VIDEO_SLACK_S = 0.35


def installed(python: str, *, gpu: bool = False) -> Path:
    """Build an environment as the installer does."""

    def build(folder: Path) -> None:
        runtime = []
        if gpu:
            run(python, "-m", "pip", "install", "--no-deps", "--target", folder / "gpu", "onnxruntime-gpu")
            runtime = list((folder / "gpu").glob("*.dist-info"))
        run(REPOSITORY / "deploy/environment.sh", python, folder, *runtime)

    recipe = [(REPOSITORY / "deploy" / name).read_text() for name in ("environment.sh", "constraints.txt")]
    return images.cached(python, (recipe, images.dependencies()), build) / "bin/python"


def emulated() -> Path:
    """Debian's Python for arm64 under qemu, with the wheels that a Pi would get."""

    def build(root: Path) -> None:
        wanted = ("--variant=minbase", "--include=python3,libstdc++6")
        run("debootstrap", "--arch=arm64", "--download-only", *wanted, "bookworm", root)
        for package in root.glob("var/cache/apt/archives/*.deb"):
            run("dpkg-deb", "--extract", package, root)
        (root / "proc/cpuinfo").write_text("".join(CORTEX_A72.format(core=n) for n in range(os.cpu_count())))
        platforms = [
            f"--platform=manylinux{tag}_aarch64" for tag in ("2014", *(f"_2_{n}" for n in range(17, 37)))
        ]
        pip = (sys.executable, "-m", "pip", "install", "--python-version=3.11", "--only-binary=:all:")
        run(*pip, *platforms, "--target", root / "usr/lib/python3/dist-packages", *images.dependencies())
        # With -0, sys.executable is this script, so that child processes are emulated too.
        qemu = 'qemu-aarch64-static -cpu cortex-a72 -L "$root" -0 "$0" "$root/usr/bin/python3" "$@"'
        (root / "python").write_text(
            f"#!/bin/sh\nroot={shlex.quote(str(root))}\nPYTHONHOME=$root/usr exec {qemu}\n"
        )
        (root / "python").chmod(0o755)

    return images.cached("arm64", images.dependencies(), build) / "python"


PLATFORMS = {
    "pi-bookworm": (emulated, r"aarch64 3.11.* 2.* onnxruntime"),
    "pi-trixie": (functools.partial(installed, "python3.13"), r"x86_64 3.13.* 2.* onnxruntime"),
    # With no GPU here, this also shows the GPU build falling back to the processor.
    "jetpack-6": (
        functools.partial(installed, "python3.10", gpu=True),
        r"x86_64 3.10.* 1.26.* 4.11.* onnxruntime-gpu",
    ),
}


def replay(python: Path, folder: Path, people: dict[str, list[Path]], watched: list[Path]) -> list[dict]:
    """Convert the networks, enrol and identify, all with `python`."""
    edged = (python, "-m", "edged", "-c", write_config(folder))
    if any(path.suffix != ".jsonl" for path in watched):
        run(*edged, "models", "fetch", "--from", models_dir() / "originals", cwd=REPOSITORY)
    for name, visits in people.items():
        run(*edged, "enroll", name, *visits, cwd=REPOSITORY)
    return json_lines(run(*edged, "identify", *watched, cwd=REPOSITORY))


def assert_same(events: list[dict], expected: list[dict], slack_s: float, probability: float) -> None:
    def stories(of: list[dict]) -> list[dict]:
        return sorted(of, key=lambda event: (event["source"], event["track"]))

    def gist(event: dict) -> tuple:
        return event["source"], event["track"], event["event_type"], event["name"]

    assert [*map(gist, stories(events))] == [*map(gist, stories(expected))]
    for event, wanted in zip(stories(events), stories(expected), strict=True):
        assert event["offset"] == pytest.approx(wanted["offset"], abs=slack_s)
        assert event["probability"] == pytest.approx(wanted["probability"], abs=probability)


@pytest.fixture(scope="module", params=PLATFORMS)
def python(request):
    build, pattern = PLATFORMS[request.param]
    versions = run(build(), "-c", f"import edged; {VERSIONS}", cwd=REPOSITORY).strip()
    print(versions)
    assert re.fullmatch(pattern, versions)
    return build()


@pytest.fixture(scope="module")
def skeletons(tmp_path_factory):
    folder = tmp_path_factory.mktemp("skeletons")
    people = {name: walks(folder, person) for person, name in enumerate(("Zoë", "李明"), start=1)}
    job = people, [write_stream(folder / "today.jsonl", records([1, 2, 3], visit=3))]
    return job, replay(Path(sys.executable), folder, *job)


@pytest.fixture(scope="module")
def videos(data, tmp_path_factory):
    clips = data / "clips"
    people = {"Ann": [clips / "woman.mp4"], "Ben": [clips / "man.mp4"]}
    job = people, [clips / "woman-and-man.mp4", clips / "two-strangers.mp4"]
    return job, replay(Path(sys.executable), tmp_path_factory.mktemp("videos"), *job)


def test_skeletons_give_the_same_events(python, skeletons, tmp_path):
    job, expected = skeletons
    assert {event["name"] for event in named(expected)} == {"Zoë", "李明"}
    assert_same(replay(python, tmp_path, *job), expected, slack_s=0, probability=1e-4)


def test_videos_give_the_same_events(python, videos, tmp_path):
    job, expected = videos
    assert {event["name"] for event in named(expected)} == {"Ann", "Ben"}
    assert_same(replay(python, tmp_path, *job), expected, VIDEO_SLACK_S, probability=0.01)
