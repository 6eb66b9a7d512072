"""Whether the user who runs the daemon can reach its devices and files, and whether others can."""

import grp
import os
import pwd
import stat
from collections.abc import Iterator
from pathlib import Path

from edged.config import Config
from edged.doctor.board import nearest_folder
from edged.doctor.findings import Finding
from edged.sources.cameras import nodes
from edged.sources.live import is_camera

CAMERA_DEVICES = ("video*", "media*", "v4l-subdev*", "dma_heap/linux,cma", "dma_heap/vidbuf_cached")
JETSON_DEVICES = ("nvmap", "dri/renderD*")


def daemon_uid(config: Config) -> int:
    """Tell who runs the daemon. Under sudo that is the owner of the state folder, not root."""
    return os.geteuid() or nearest_folder(config.state_dir).stat().st_uid


def check_groups(config: Config, *, jetson: bool) -> Finding:
    """Compare the devices' groups with those of the daemon's user."""
    attached = is_camera(config.camera.source) and "://" not in config.camera.source
    patterns = (*(CAMERA_DEVICES if attached else ()), *(JETSON_DEVICES if jetson else ()))
    devices = [device.stat() for pattern in patterns for device in nodes.DEVICES.glob(pattern)]
    if not devices:
        return Finding("groups", "skip", "there is no camera or GPU device to be allowed")
    try:
        user = pwd.getpwuid(daemon_uid(config))
    except KeyError:
        return Finding("groups", "skip", f"the user {daemon_uid(config)} has no account to look up")
    needed = {device.st_gid for device in devices if not device.st_mode & stat.S_IWOTH} - {0}
    missing = needed - set(os.getgrouplist(user.pw_name, user.pw_gid))
    if user.pw_uid == 0 or not missing:
        return Finding("groups", "ok", f"{user.pw_name} may use the devices")
    names = ",".join(sorted(group.gr_name for group in grp.getgrall() if group.gr_gid in missing))
    return Finding(
        "groups",
        "fail",
        f"{user.pw_name} is not in the group {names}. "
        f"Run `sudo usermod -aG {names} {user.pw_name}`, then restart the service or log in again.",
    )


def check_files(config: Config) -> Iterator[Finding]:
    """Look for files that the daemon cannot use, and for secrets that anyone can read."""
    findings = [*_ownership(config), *_exposure(config)]
    yield from findings or [Finding("permissions", "ok", f"{config.state_dir} is usable and private")]


def _ownership(config: Config) -> Iterator[Finding]:
    state_dir, uid = config.state_dir, daemon_uid(config)
    if os.geteuid() and not os.access(nearest_folder(state_dir), os.R_OK | os.W_OK | os.X_OK):
        yield Finding("permissions", "fail", f"You may not use {state_dir}. Run the command with sudo.")
    elif uid and (stray := next((path for path in _state_files(config) if path.lstat().st_uid != uid), None)):
        fix = f"Run `sudo chown -R --reference={state_dir} {state_dir}`."
        yield Finding("permissions", "fail", f"{stray} belongs to another user than the daemon's. {fix}")


def _state_files(config: Config) -> Iterator[Path]:
    yield from config.state_dir.glob(f"{config.gallery_path.name}*")
    yield from config.state_dir.glob("nodes")
    yield from config.node_dir.glob("**/*")


def _exposure(config: Config) -> Iterator[Finding]:
    has_password = config.mqtt.password or "@" in config.camera.source
    secrets = (
        (config.gallery_path, "biometric data"),
        (config.path if has_password else None, "a password"),
        (config.mqtt.password_file, "a password"),
        (config.mqtt.key_file, "a private key"),
    )
    for path, what in secrets:
        if path and os.access(path, os.F_OK) and path.stat().st_mode & stat.S_IROTH:
            fix = f"Run `sudo chmod o-rwx {path}`."
            yield Finding("permissions", "warn", f"Every user may read {path}, which holds {what}. {fix}")
