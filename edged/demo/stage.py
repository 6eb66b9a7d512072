"""Runs the real daemon for the demo, on drawn figures or on a source of the user's."""

import logging
import socket
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from edged import enrolment
from edged.config import CameraConfig, Config
from edged.console import access
from edged.control import channel
from edged.daemon import service
from edged.demo import script
from edged.demo.subscriber import subscribed
from edged.errors import EdgedError
from edged.gallery.store import Gallery
from edged.identity.stored import load_household
from edged.models.networks import Networks
from edged.mqtt.embedded import LOOPBACK, EmbeddedBroker, free_port
from edged.simulator.cast import HOUSEHOLD
from edged.sources.live import gives_pictures, is_camera, open_live
from edged.sources.recordings import open_recording

log = logging.getLogger(__name__)

Show = Callable[[str], None]

CAMERA_S = 45.0  # long enough to be enrolled, walk out, and come back
FIRST_FRAME_S = 10.0
POLL_S = 0.3
KEPT_EVENTS = 1000  # far more than one performance gives; a loop gives them without end
VOLUNTEER = "You"
_WITHOUT_FACES = ("body", "clothes")


def simulate(user: Config, show: Show, *, loop: bool) -> None:
    """Enrol three drawn figures, and watch them and a fourth. Raises unless the right names arrive."""
    play, events = script.performance(), deque[dict[str, Any]](maxlen=KEPT_EVENTS)
    with _own_node(user, CameraConfig(), _WITHOUT_FACES, console=loop) as config:
        _enrol_household(config)
        log.info("Four figures now walk past a simulated camera. This is what a subscriber receives:")
        with subscribed(config.mqtt, show, events.append):
            _offer_console(config)
            service.run(config, lambda _: play.live(loop=loop), first_track=1)
    if loop:
        return
    if faults := script.faults(play, events):
        raise EdgedError(
            f"The demo did not show what it should: {'; '.join(faults)}.\n"
            "If it was not interrupted, this machine may be too busy: run `edged doctor`."
        )
    log.info(
        "\nNamed by their build alone: %s. The fourth figure was not enrolled, and got no name.\n"
        "One colour camera tells builds apart only when they differ this much. "
        "Real households rely on faces too.\n"
        "Next: `edged demo --loop` for the web page, or `edged demo --source 0` for a webcam.",
        ", ".join(figure.name for figure in HOUSEHOLD),
    )


def watch(user: Config, source: str, show: Show, *, loop: bool) -> None:
    """Watch a recording or a camera. Whoever first stands alone before a camera is enrolled meanwhile."""
    try:
        camera = CameraConfig.model_validate({**dict(user.camera), "source": source, "loop": loop})
    except ValidationError as error:
        raise EdgedError(f"--source: {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None
    stop = threading.Event()
    if is_camera(camera.source):
        # The daemon would wait for a missing camera for ever.
        with closing(open_live(camera)) as trial:
            trial.read(FIRST_FRAME_S)
    cues = _usable_cues(user, camera)
    with _own_node(user, camera, cues, console=loop) as config, subscribed(config.mqtt, show, lambda _: None):
        _offer_console(config)
        if is_camera(camera.source):
            threading.Thread(target=_enrol_volunteer, args=(config.node_dir, stop), daemon=True).start()
            if not loop:
                log.info("Watching for %.0f s. Nothing is kept afterwards.", CAMERA_S)
                timer = threading.Timer(CAMERA_S, stop.set)
                timer.daemon = True
                timer.start()
        try:
            service.run(config, stop=stop, first_track=1)
        finally:
            stop.set()


@contextmanager
def _own_node(
    user: Config, camera: CameraConfig, cues: tuple[str, ...], *, console: bool
) -> Iterator[Config]:
    """Configure a node with the default settings, which shares only the networks with the user's own."""
    with tempfile.TemporaryDirectory(prefix="edged-demo-") as state_dir, EmbeddedBroker() as broker:
        log.info("An MQTT broker is listening on %s:%d.", broker.host, broker.port)
        yield Config.model_validate(
            {
                "node": "demo",
                "room": "living room",
                "state_dir": state_dir,
                "models_dir": user.models_dir,
                "camera": camera,
                "identity": {"cues": cues},
                "mqtt": {"host": broker.host, "port": broker.port},
                "console": {"listen": f"{LOOPBACK}:{free_port()}" if console else None},
            }
        )


def _enrol_household(config: Config) -> None:
    gallery, now = Gallery(config.gallery_path), datetime.now(timezone.utc)
    networks = Networks(config.models_dir)
    for figure in HOUSEHOLD:
        plays = script.enrolment_plays(figure)
        log.info("Enrolling %s from %d drawn recordings.", figure.name, len(plays))
        videos = [
            play.write_video(config.state_dir / f"{figure.name}-{n}.mp4") for n, play in enumerate(plays)
        ]
        visits = [
            (enrolment.read_visit(open_recording(video), networks, config.identity.cues), now)
            for video in videos
        ]
        enrolment.enroll(gallery, load_household(gallery, config.identity), figure.name, visits)


def _offer_console(config: Config) -> None:
    """Print the link once the page answers, so that it works however quickly it is clicked."""
    if (address := config.console.address) is None:
        return
    link = access.link(config)

    def offer() -> None:
        while True:
            with suppress(OSError), socket.create_connection(address):
                break
            time.sleep(POLL_S)
        log.info("Open %s to watch. Ctrl-C ends the demo.", link)

    threading.Thread(target=offer, daemon=True).start()


def _usable_cues(user: Config, camera: CameraConfig) -> tuple[str, ...]:
    if "face" not in user.identity.cues or not gives_pictures(camera):
        return _WITHOUT_FACES
    networks = Networks(user.models_dir)
    networks.warm_up(faces=False)
    try:
        networks.warm_up(faces=True)
    except EdgedError as error:
        log.warning("Going on without faces, so a name is unlikely. %s", error)
        return _WITHOUT_FACES
    return (*_WITHOUT_FACES, "face")


def _enrol_volunteer(node_dir: Path, stop: threading.Event) -> None:
    """Guide an enrolment through the daemon's control socket, as `edged enroll` does, until one succeeds."""
    said = None
    progress: dict[str, Any] | None = None
    while not stop.wait(POLL_S):
        with suppress(EdgedError):  # the daemon is not up yet, or too little was seen: try again
            current, progress = progress, None
            if current is None:
                progress = channel.ask(node_dir, {"action": "start_enrolment", "name": VOLUNTEER})
            elif current["state"] in ("ready", "ended"):
                channel.ask(node_dir, {"action": "finish_enrolment", "id": current["id"]})
                log.info(
                    "Enrolled as %r. Walk out of view and come back, or let someone else try.", VOLUNTEER
                )
                return
            else:
                progress = channel.ask(node_dir, {"action": "enrolment", "id": current["id"]})
            if progress is not None and progress["prompt"] != said:
                said = progress["prompt"]
                log.info("%s", said)
