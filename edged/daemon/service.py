"""The daemon from start to stop. The camera loop has a thread of its own; this one does the chores."""

import logging
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Literal, TypeAlias

from edged import __version__
from edged.config import Config
from edged.config.loading import check_named_files
from edged.control import channel, node, requests
from edged.control.actions import Control
from edged.control.settings import announce_study_model
from edged.daemon.page import Page
from edged.daemon.picture import answer_locally
from edged.daemon.systemd import notify
from edged.daemon.watch import SourceFactory, watching
from edged.errors import EdgedError
from edged.models.networks import is_quick_to_open
from edged.mqtt.link import Link
from edged.sources.live import gives_pictures, open_live

log = logging.getLogger(__name__)

Call: TypeAlias = Literal["stop", "reload", "reloaded"]

TEND_S = 0.4  # how soon another process's change to the gallery is noticed
FIRST_HEALTH_S, HEALTH_S = 3.0, 60.0
WARM_UP_USEC = 1800 * 10**6  # a first TensorRT build takes minutes, and holds the interpreter all that time


def run(
    config: Config,
    source_factory: SourceFactory | None = None,
    stop: threading.Event | None = None,
    *,
    first_track: int | None = None,
) -> None:
    """Serve until SIGTERM, SIGINT, `stop`, or the end of a recording."""
    calls: queue.SimpleQueue[Call] = queue.SimpleQueue()  # the one queue that a signal handler may use
    with ExitStack() as running:
        running.enter_context(_on_signal(signal.SIGHUP, partial(calls.put, "reload")))
        running.enter_context(_on_signal(signal.SIGTERM, sys.exit))  # as yet there is nothing to end
        check_named_files(config)
        announce_study_model(config)
        running.enter_context(node.claimed(config))
        notify("STATUS=Opening the gallery and the networks")
        faces = "face" in config.identity.cues
        # Asking every time would hold up the rollback of an upgrade that hangs.
        if gives_pictures(config.camera) and not is_quick_to_open(config.models_dir, faces=faces):
            notify(f"EXTEND_TIMEOUT_USEC={WARM_UP_USEC}")
        control = Control(config, first_track)
        control.warm_up(config)
        control.on_reload = partial(calls.put, "reloaded")
        for number in (signal.SIGTERM, signal.SIGINT):
            running.enter_context(_on_signal(number, partial(calls.put, "stop")))
        try:
            running.enter_context(channel.listening(config.node_dir, partial(answer_locally, control)))
        except OSError as error:  # a worn card turns read-only, and people can still be named
            log.warning("No control socket in %s: %s", config.node_dir, error.strerror)
        control.catch_up()

        link = Link(config, partial(requests.answer, control))
        control.broker_status = link.status
        control.room.address(link)
        link.start()
        running.callback(link.stop)
        page = Page(control)
        running.callback(page.close)
        page.follow()
        log.info("edged %s is ready as node %s", __version__, config.node)
        notify("READY=1")
        running.enter_context(watching(control, source_factory or open_live, partial(calls.put, "stop")))
        running.callback(notify, "STOPPING=1")
        _chores(control, link, page, calls, stop or threading.Event())


def _chores(
    control: Control, link: Link, page: Page, calls: "queue.SimpleQueue[Call]", stop: threading.Event
) -> None:
    health_at = time.monotonic() + FIRST_HEALTH_S
    while not stop.is_set():
        try:
            call = calls.get(timeout=TEND_S)
        except queue.Empty:
            call = None
        if call == "stop":
            return
        if call == "reload":
            _reload(control)
        elif call == "reloaded":
            link.reconfigure(control.config)
            page.follow()
            log.info("Reloaded the configuration")
        control.tend()
        if time.monotonic() >= health_at:
            health_at = time.monotonic() + HEALTH_S
            link.health(control.health.report())


def _reload(control: Control) -> None:
    notify(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")
    try:
        control.reload()
    except EdgedError as error:
        log.error("Not reloaded; the old configuration keeps running. %s", error)  # noqa: TRY400
    notify("READY=1")


@contextmanager
def _on_signal(number: signal.Signals, handle: Callable[[], None]) -> Iterator[None]:
    """Signals belong to the main thread. Whoever runs the daemon on another one stops it with `stop`."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(number, lambda *_: handle())
    try:
        yield
    finally:
        signal.signal(number, before)
