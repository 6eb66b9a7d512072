"""The names of the topics, and how payloads are written and read."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

ONLINE = b"online"
OFFLINE = b"offline"
CLEARED = b""  # published as retained, it removes the topic from the broker


class Message(NamedTuple):
    """One MQTT message, on its way in or out."""

    topic: str
    payload: bytes
    retain: bool = False


@dataclass(frozen=True, slots=True)
class Topics:
    """Where one node publishes."""

    base: str
    node: str

    def own(self, name: str) -> str:
        return f"{self.base}/{self.node}/{name}"

    def person(self, person: str) -> str:
        return self.own(f"person/{person}")

    def whereabouts(self, person: str) -> str:
        return f"{self.base}/people/{person}"


def wildcard_in(topic: str, pattern: str) -> str | None:
    """Find the level of `topic` that the one + of `pattern` stands for, if the topic fits."""
    before, _, after = pattern.partition("+")
    level = topic.removeprefix(before).removesuffix(after)
    return level if topic == before + level + after and "/" not in level else None


def encode(value: object) -> bytes:
    """Write JSON that shows names as typed. A lone surrogate, from an odd file name, becomes its escape."""
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")


def decode(payload: bytes) -> dict[str, Any]:
    """Read a JSON object. Anyone may have written the payload, so anything else reads as an empty one."""
    try:
        value = json.loads(payload)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
