"""The board itself: its clock, disk, power and heat."""

import ctypes
import os
import re
import shutil
import subprocess
from datetime import datetime, timezone
from pathlib import Path

from edged.control.health import temperature_c
from edged.doctor.findings import Finding

CLOCK_UNSYNCHRONISED = 5  # TIME_ERROR in ntp_adjtime(3)
LOW_DISK_MB, FULL_DISK_MB = 500, 20  # too little for an upgrade, and for an enrolment
HOT_C = 80.0  # a Pi starts to slow down here
UNDER_VOLTAGE, SLOWED = 0b0001, 0b1110  # bits of `vcgencmd get_throttled`
SINCE_BOOT_SHIFT = 16


def check_clock() -> Finding:
    """Ask the kernel, which knows whichever program keeps the time."""
    now = f"{datetime.now(timezone.utc):%Y-%m-%d %H:%M} UTC"
    if 0 <= _clock_state() < CLOCK_UNSYNCHRONISED:
        return Finding("clock", "ok", f"{now}, synchronised")
    return Finding(
        "clock",
        "warn",
        f"{now}, not synchronised. Events carry this time, and TLS depends on it. "
        "Run `sudo timedatectl set-ntp true`.",
    )


def _clock_state() -> int:
    return int(ctypes.CDLL(None).ntp_adjtime(ctypes.create_string_buffer(512)))  # all zeros: change nothing


def nearest_folder(path: Path) -> Path:
    """Find `path`, or else the folder that it would be made in."""
    return next(folder for folder in (path, *path.absolute().parents) if os.path.isdir(folder))  # noqa: PTH112


def check_disk(state_dir: Path) -> Finding:
    """Judge the disk that holds the gallery."""
    folder = nearest_folder(state_dir)
    if os.statvfs(folder).f_flag & os.ST_RDONLY:
        return Finding(
            "disk",
            "fail",
            f"{folder} is read-only, so nobody can be enrolled or forgotten. Mount it for writing. "
            "If it turned so by itself, the SD card is worn: export the gallery and replace the card.",
        )
    free_mb = shutil.disk_usage(folder).free // 1_000_000
    text = f"{free_mb:,} MB free in {folder}"
    if free_mb >= LOW_DISK_MB:
        return Finding("disk", "ok", text)
    fix = "Free some space; `sudo journalctl --vacuum-size=50M` and `sudo apt clean` often do."
    return Finding("disk", "fail" if free_mb < FULL_DISK_MB else "warn", f"Only {text}. {fix}")


def check_throttling() -> Finding:
    """Look for the two things that quietly halve a board's speed."""
    flags, heat_c = _throttled(), temperature_c()
    if flags is None and heat_c is None:
        return Finding("throttling", "skip", "this machine tells neither its temperature nor its power")
    now = flags or 0
    ever = now | now >> SINCE_BOOT_SHIFT
    heat = "" if heat_c is None else f" at {heat_c:.0f} °C"
    if ever & UNDER_VOLTAGE:
        when = "is too low" if now & UNDER_VOLTAGE else "has been too low since boot"
        fix = "Use the official power supply, and a powered hub for a USB camera."
        return Finding("throttling", "warn", f"The voltage {when}, which slows the board. {fix}")
    if ever & SLOWED or (heat_c or 0) >= HOT_C:
        when = "has been slowed since boot, and now runs" if ever and not now & SLOWED else "runs hot"
        return Finding("throttling", "warn", f"The board {when}{heat}. Fit a heat sink or a fan.")
    return Finding("throttling", "ok", f"none{heat}")


def _throttled() -> int | None:
    try:
        answer = subprocess.run(
            ["vcgencmd", "get_throttled"], capture_output=True, text=True, timeout=10, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    flags = re.search(r"throttled=(0x[0-9a-fA-F]+)", answer.stdout)
    return int(flags[1], 16) if flags else None
