"""Whether the networks are there, what runs them, and whether this board runs them fast enough."""

import time
from typing import Any

from edged.config import Config
from edged.doctor.findings import Finding
from edged.models import catalogue, runtime, shelf
from edged.models.networks import Networks
from edged.perception import Perception
from edged.records.frames import Frame
from edged.simulator.cast import MIDDLING
from edged.simulator.play import Play, Walk

TRIAL_S = 4.0  # of simulated video
SLOWEST_FPS = 3.0  # fewer looks than this lose someone who walks
FIX = "Look at the throttling check, stop other programs, or use a faster board."


def check_models(config: Config) -> Finding:
    """Check each file's checksum. Nothing is fetched."""
    specs = catalogue.needed(faces="face" in config.identity.cues)
    missing = [spec.name for spec in specs if shelf.find_converted(config.models_dir, spec) is None]
    if missing:
        text = f"Missing or damaged in {config.models_dir}: {', '.join(missing)}. Run `edged models fetch`."
        return Finding("models", "fail", text)
    return Finding("models", "ok", f"{len(specs)} networks, intact, in {config.models_dir}")


def check_provider(networks: Networks, daemon: dict[str, Any] | None, *, jetson: bool) -> Finding:
    """Prefer the daemon's word, since its user may be refused a GPU that root is given."""
    provider = (daemon and daemon["health"]["provider"]) or networks.provider
    if jetson and runtime.CPU in provider:
        fix = "Run `install.sh --gpu-runtime`, and look at the groups check."
        return Finding("provider", "warn", f"{provider}, so this Jetson's GPU is idle. {fix}")
    return Finding("provider", "ok", provider)


def check_speed(config: Config, networks: Networks) -> Finding:
    """Time the real vision on a drawn person who walks in and stays undecided, which is the costly case."""
    camera = config.camera
    walk = Walk.through(MIDDLING, [(-1.6, 0.2), (2.2, 0.6)])
    perception = Perception(lambda: networks, config.identity.cues)
    busy_s, looks = 0.0, 0
    for frame in Play([walk], TRIAL_S, camera.width, round(camera.width * 9 / 16), camera.fps):
        if frame.t >= perception.next_look_t:
            busy_s += _time_look(perception, frame)
            looks += 1
    fps, load = looks / busy_s, busy_s / TRIAL_S
    text = f"this board can look at {fps:.0f} frames a second with one person walking"
    if load <= 1:
        return Finding(
            "speed", "ok", f"{text}; the {looks / TRIAL_S:.0f} that it needs take {load:.0%} of its time"
        )
    text += f", and needs {looks / TRIAL_S:.0f}"
    if fps >= SLOWEST_FPS:
        return Finding("speed", "warn", f"{text}, so names will be late. {FIX}")
    return Finding("speed", "fail", f"{text}, so people will be lost. {FIX}")


def _time_look(perception: Perception, frame: Frame) -> float:
    _ = frame.image  # drawing is not the daemon's work
    began = time.perf_counter()
    perception.see(frame)
    return time.perf_counter() - began
