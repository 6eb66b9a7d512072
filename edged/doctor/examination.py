"""Runs the checks in order. One that fails never hides the rest."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from edged.config import Config
from edged.config.loading import check_named_files
from edged.control.channel import NotRunningError, ask
from edged.doctor import access, board, camera, snapshot, speed
from edged.doctor.findings import Finding
from edged.errors import EdgedError
from edged.files import file_error
from edged.gallery.ledger import clashes, describe_clash
from edged.gallery.store import Gallery
from edged.models.networks import Networks
from edged.mqtt.probe import check_broker
from edged.records.arrays import Image
from edged.sources.live import gives_pictures

JETSON_MARK = Path("/etc/nv_tegra_release")


def _caught(name: str, check: Callable[[], Iterable[Finding]]) -> Iterator[Finding]:
    try:
        yield from check()
    except EdgedError as error:
        yield Finding(name, "fail", str(error))
    except OSError as error:
        yield Finding(name, "fail", str(file_error("read", error.filename, error)))


class Examination:
    """Iterating gives each finding as it is made. Later checks use what earlier ones found."""

    def __init__(self, config: Config, snapshot_path: Path | None = None) -> None:
        self._config = config
        self._snapshot_path = snapshot_path
        self._jetson = JETSON_MARK.exists()
        self._status: dict[str, Any] | None = None
        self._image: Image | None = None
        self._networks: Networks | None = None

    def __iter__(self) -> Iterator[Finding]:
        config = self._config
        checks: dict[str, Callable[[], Iterable[Finding]]] = {
            "config": self._settings,
            "daemon": self._daemon,
            "permissions": lambda: access.check_files(config),
            "groups": lambda: [access.check_groups(config, jetson=self._jetson)],
            "gallery": self._gallery,
            "broker": self._broker,
            "camera": self._camera,
            "models": self._models,
            "snapshot": self._snapshot,
            "clock": lambda: [board.check_clock()],
            "disk": lambda: [board.check_disk(config.state_dir)],
            # Last, when the speed trial has loaded the board.
            "throttling": lambda: [board.check_throttling()],
        }
        for name, check in checks.items():
            yield from _caught(name, check)

    def _settings(self) -> Iterator[Finding]:
        config = self._config
        check_named_files(config)
        text = f"{config.path or 'the defaults'}: node {config.node}, room {config.room}"
        if config.identity.model == "visit":
            yield Finding("config", "ok", text)
        else:
            flaw = f"identity.model {config.identity.model} gives every stranger a name. Set it to visit."
            yield Finding("config", "warn", f"{text}. {flaw}")

    def _daemon(self) -> Iterator[Finding]:
        try:
            self._status = status = ask(self._config.node_dir, {"action": "status"})
        except NotRunningError:
            yield Finding("daemon", "warn", "Not running. Run `sudo systemctl start edged`, or `edged run`.")
            return
        facts = "version {version}, up {uptime_s} s, {cpu_percent}% of a core, {memory_mb} MB"
        yield Finding("daemon", "ok", facts.format(**status["health"]))

    def _gallery(self) -> Iterator[Finding]:
        gallery = Gallery(self._config.gallery_path)
        gallery.verify()
        people = gallery.summaries()
        warnings = [describe_clash(namesakes) for namesakes in clashes(people)]
        if not people:
            warnings.append(
                "Nobody is enrolled, so people are counted but not named. Run `edged enroll NAME`."
            )
        cues = set(self._config.identity.cues)
        if unusable := [one.name for one in people if not any(cues & set(each.looks) for each in one.visits)]:
            warnings.append(
                f"Nothing that identity.cues uses is stored for {', '.join(unusable)}. Enrol again."
            )
        yield from (Finding("gallery", "warn", text) for text in warnings)
        if not warnings:
            yield Finding("gallery", "ok", f"{len(people)} enrolled, intact, digest {gallery.digest()}")

    def _broker(self) -> Iterator[Finding]:
        mqtt = self._config.mqtt
        if trouble := check_broker(mqtt):
            yield Finding("broker", "fail", trouble)
        elif self._status and (trouble := self._status["mqtt"]["error"]):
            hint = "This command could log in, so if settings or passwords have changed, restart the daemon."
            yield Finding("broker", "fail", f"The daemon reports: {trouble}\n{hint}")
        else:
            login = f" as {mqtt.username}" if mqtt.username else ""
            yield Finding(
                "broker", "ok", f"logged in to {mqtt.host}:{mqtt.port}{login}{' over TLS' * mqtt.tls}"
            )

    def _camera(self) -> Iterator[Finding]:
        finding, self._image = camera.check_camera(self._config, self._status)
        yield finding

    def _models(self) -> Iterator[Finding]:
        config = self._config
        if not self._needs_networks():
            yield Finding("models", "skip", "skeletons need no networks, and next to no CPU")
            return
        yield (files := speed.check_models(config))
        if files.level != "ok":
            yield Finding("speed", "skip", "it cannot be measured without the networks")
            return
        self._networks = networks = Networks(config.models_dir)
        networks.warm_up(faces="face" in config.identity.cues)
        yield speed.check_provider(networks, self._status, jetson=self._jetson)
        yield speed.check_speed(config, networks)

    def _needs_networks(self) -> bool:
        try:
            return gives_pictures(self._config.camera)
        except EdgedError:  # the camera's check has said why
            return True

    def _snapshot(self) -> Iterator[Finding]:
        if self._snapshot_path is None:
            return
        if self._image is None:
            raise EdgedError("There is no picture to save. Look at the camera check.")
        networks = self._networks if "face" in self._config.identity.cues else None
        yield snapshot.save_snapshot(self._snapshot_path, self._image, self._config, networks)
