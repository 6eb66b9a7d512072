"""The daemon's one handle on MQTT. It takes news from any thread, and does the networking on its own."""

import logging
import math
import random
import select
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

from edged.config import Config
from edged.errors import EdgedError
from edged.mqtt.commands import Commands
from edged.mqtt.desk import Desk
from edged.mqtt.notices import Notices
from edged.mqtt.session import Session
from edged.mqtt.troubles import RefusedError
from edged.records.events import CameraState, Snapshot

log = logging.getLogger(__name__)

FIRST_RETRY_S = 0.2
LONGEST_RETRY_S = 4.0  # short enough that an event survives a broker's restart without turning late
LONGEST_REFUSED_RETRY_S = 30.0  # every refusal costs a line in the broker's log
STEADY_S = 1.0  # a connection that ends sooner counts as a failed attempt
STOP_S = 2.0  # the longest that a broker may hold up the stop


class Link:
    """Keeps the broker up to date. No call waits for the network, except `stop`.

    `on_command` is given each allowed request on a worker thread, and raises `EdgedError` to refuse it.
    """

    def __init__(self, config: Config, on_command: Callable[[dict[str, Any]], object]) -> None:
        self._desk = Desk(config)
        self._commands = Commands(on_command, self._respond)
        self._thread = threading.Thread(target=self._run, name="mqtt", daemon=True)
        self._notices = Notices()

    def start(self) -> None:
        self._commands.start()
        self._thread.start()

    def stop(self) -> None:
        """Deliver what is waiting and then `offline`, as far as the broker allows within `STOP_S`."""
        if self._desk.state.camera == "online":
            self.camera("offline")
        with self._desk.changing():
            self._desk.stopping = True
        self._commands.stop()
        if self._thread.is_alive():
            self._thread.join(STOP_S)
        if waiting := len(self._desk.outbox):
            log.warning("Stopping with %d events that the broker has not taken.", waiting)

    def reconfigure(self, config: Config) -> None:
        """Follow a reloaded configuration. Waiting events and presence are kept."""
        desk = self._desk
        with desk.changing():
            desk.config = config
            desk.state.reconfigure(config)

    def event(self, message: dict[str, Any], captured: float) -> None:
        """Queue an event. `captured` is the `time.monotonic()` of the frame that caused it."""
        desk, person = self._desk, message.get("person")
        with desk.changing():
            desk.outbox.put(message, captured)
            if person in desk.forgotten:
                desk.purge()
            elif person and message["event_type"] == "identified":
                desk.state.named(person, message["track"], captured)
            elif person and message["event_type"] == "revoked":
                desk.state.whereabouts.revoked(person, message["track"])

    def update(self, snapshot: Snapshot) -> None:
        """Follow who is in view. It costs next to nothing while that stays the same."""
        with self._desk.lock:
            changed = self._desk.state.presence.update(snapshot.sightings, time.monotonic())
        if changed:
            self._desk.ring()

    def camera(self, state: CameraState) -> None:
        with self._desk.changing():
            self._desk.state.camera = state
            if state != "online":
                self._desk.state.presence.blind(time.monotonic())

    def gallery(self, names: Mapping[str, str], digest: str) -> None:
        """Follow who is enrolled: `names` holds everyone's name, by id."""
        desk = self._desk
        with desk.changing():
            desk.forgotten = desk.forgotten.union(desk.state.names or ()) - names.keys()
            desk.state.set_gallery(dict(names), digest)
            desk.purge()

    def health(self, readings: Mapping[str, Any]) -> None:
        with self._desk.changing():
            self._desk.readings = dict(readings)
            self._desk.report_health()

    def status(self) -> dict[str, Any]:
        desk = self._desk
        with desk.lock:
            return {
                "connected": desk.connected,
                "waiting": len(desk.outbox),
                "dropped_events": desk.outbox.dropped,
                "error": self._notices.error,
            }

    def _respond(self, response: dict[str, Any]) -> None:
        with self._desk.changing():
            self._desk.responses.append(response)

    def _run(self) -> None:
        desk, delay_s = self._desk, FIRST_RETRY_S
        while True:
            last_try, config, logged_in = desk.stopping, desk.config, math.inf
            try:
                session = Session(desk, self._commands, self._notices)
                logged_in = time.monotonic()
                if session.run():
                    break
            except Exception as error:  # noqa: BLE001 - this thread must outlive anything, or state goes stale
                expected = isinstance(error, EdgedError)
                self._notices.trouble(str(error) if expected else f"The MQTT link failed: {error!r}")
                if last_try:
                    break
                longest_s = LONGEST_REFUSED_RETRY_S if isinstance(error, RefusedError) else LONGEST_RETRY_S
                steady = time.monotonic() - logged_in > STEADY_S
                delay_s = FIRST_RETRY_S if steady else min(2 * delay_s, longest_s)
                self._rest(delay_s * random.uniform(0.5, 1), config)  # noqa: S311 - boards should not knock at once
        desk.close()

    def _rest(self, duration_s: float, config: Config) -> None:
        """Sleep, unless the daemon stops or is given another configuration."""
        desk, until = self._desk, time.monotonic() + duration_s
        while not desk.stopping and desk.config is config and (left_s := until - time.monotonic()) > 0:
            select.select([desk.bell], [], [], left_s)
            desk.hush()
