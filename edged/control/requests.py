"""Requests as JSON objects, from the control socket and from MQTT."""

from collections.abc import Callable
from typing import Any, TypeVar

from edged.control.actions import Control
from edged.errors import EdgedError

T = TypeVar("T")

_KINDS = {str: "text", int: "a whole number", bool: "true or false"}


def answer(control: Control, request: object) -> Any:  # noqa: ANN401
    """Carry out `{"action": ..., ...}` and return its result."""
    if not isinstance(request, dict):
        raise EdgedError('A request is a JSON object, such as {"action": "pause"}.')

    def optional(key: str, kind: type[T]) -> T | None:
        value = request.get(key)
        if value is not None and type(value) is not kind:
            raise EdgedError(f"`{key}` must be {_KINDS[kind]}.")
        return value

    def text(*keys: str) -> str:
        for key in keys:
            if (value := optional(key, str)) is not None:
                return value
        raise EdgedError(f"This request needs `{keys[0]}`.")

    def flag(key: str) -> bool:
        return bool(optional(key, bool))

    actions: dict[str, Callable[[], object]] = {
        "status": control.status,
        "pause": control.pause,
        "resume": control.resume,
        "reload": control.reload,
        "follow": control.tend,
        "forget": lambda: control.forget(text("person", "name"), optional("visit", str)),
        "enroll": lambda: control.enroll_track(
            text("name", "person"), optional("track", int), force=flag("force")
        ),
        "start_enrolment": lambda: control.start_enrolment(
            text("name"), optional("track", int), replace=flag("replace")
        ),
        "enrolment": lambda: control.enrolment(text("id")),
        "finish_enrolment": lambda: control.finish_enrolment(text("id"), force=flag("force")),
        "cancel_enrolment": lambda: control.cancel_enrolment(text("id")),
    }
    if (action := text("action")) not in actions:
        raise EdgedError(f"Unknown action. The actions are: {', '.join(actions)}.")
    return actions[action]()
