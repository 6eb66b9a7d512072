"""Requests on the `command` topic: checked, carried out one at a time, and answered."""

import logging
import queue
import threading
from collections.abc import Callable, Collection, Mapping
from typing import Any

from edged.errors import EdgedError
from edged.mqtt.topics import decode

log = logging.getLogger(__name__)

MAX_BYTES = 4096  # a request with the longest name takes a quarter of this
MAX_WAITING = 16  # more than this, and the sender is looping

# The entry of `mqtt.commands` that allows each action.
PERMISSIONS = {
    "pause": "pause",
    "resume": "pause",
    "enroll": "enroll",
    "forget": "forget",
    "reload": "reload",
}


def check(request: Mapping[str, Any], allowed: Collection[str]) -> dict[str, Any]:
    """Reduce a request to what its action needs, or refuse it."""
    action = request.get("action")
    if not isinstance(action, str) or action not in PERMISSIONS:
        raise EdgedError(
            f"Send a JSON object of up to {MAX_BYTES} bytes whose action is one of {', '.join(PERMISSIONS)}."
        )
    if PERMISSIONS[action] not in allowed:
        raise EdgedError(f"{action} is not allowed. Add {PERMISSIONS[action]} to mqtt.commands.")
    if action == "forget":
        # Passing over `visit` would erase the whole person where one visit was meant.
        visit = {"visit": _text(request, "visit")} if request.get("visit") is not None else {}
        return {"action": action, "person": _text(request, "person", "name"), **visit}
    if action == "enroll":
        track = request.get("track")
        if track is not None and type(track) is not int:
            raise EdgedError("track must be a whole number, as in the events.")
        return {"action": action, "name": _text(request, "name", "person"), "track": track}
    return {"action": action}


def _text(request: Mapping[str, Any], key: str, other_key: str | None = None) -> str:
    text = request.get(key, request.get(other_key or key))
    if not isinstance(text, str) or not text.strip():
        raise EdgedError(f"{request['action']} needs {key}, as text.")
    return text


class Commands:
    """Works on a thread of its own, so that a slow command delays no event."""

    def __init__(
        self, carry_out: Callable[[dict[str, Any]], object], respond: Callable[[dict[str, Any]], None]
    ) -> None:
        self._carry_out = carry_out
        self._respond = respond
        self._waiting: queue.SimpleQueue[tuple[object, dict[str, Any]] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="mqtt-commands", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._waiting.put(None)

    def submit(self, payload: bytes, allowed: Collection[str]) -> None:
        request = decode(payload) if len(payload) <= MAX_BYTES else {}
        request_id = request.get("id") if type(request.get("id")) in (str, int) else None
        try:
            command = check(request, allowed)
        except EdgedError as error:
            self._answer(request_id, str(error))
            return
        if self._waiting.qsize() < MAX_WAITING:
            self._waiting.put((request_id, command))
        else:
            self._answer(request_id, f"{MAX_WAITING} commands are waiting already. Send it again later.")

    def _work(self) -> None:
        for request_id, command in iter(self._waiting.get, None):
            self._answer(request_id, self._attempt(command))

    def _attempt(self, command: dict[str, Any]) -> str | None:
        try:
            self._carry_out(command)
        except EdgedError as error:
            return str(error)
        except Exception:
            log.exception("The MQTT command %s failed.", command["action"])
            return "The command failed. See the daemon's log."
        return None

    def _answer(self, request_id: object, error: str | None) -> None:
        self._respond({"id": request_id, "ok": error is None, "error": error})
