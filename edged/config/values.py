"""Kinds of value that the configuration holds. No message repeats a value, since it may be a password."""

import difflib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, TypeAlias
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

CAMERA_WORDS = ("auto", "picam", "jetson")
CAMERA = re.compile(r"auto|[0-9]+|(picam|jetson)(:[0-9]+)?|\w+://.*|/dev/(?!stdin|fd/|shm/).*")
_NOT_IN_TOPICS = re.compile(r"[+#\x00-\x1f\x7f-\x9f\ud800-\udfff]|^\$")


class BadKeyError(ValueError):
    """Raised by a check on a whole section, to blame one of its keys."""

    def __init__(self, key: str, complaint: str) -> None:
        super().__init__(complaint)
        self.key = key


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.0) -> str | None:
    """Find the choice that `word` most resembles."""
    return next(iter(difflib.get_close_matches(word.lower(), list(choices), 1, cutoff)), None)


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    if "\0" in str(path):
        raise ValueError("is not a valid path")
    try:
        path = path.expanduser()
    except RuntimeError:
        raise ValueError("starts with ~ and a user who does not exist") from None
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / path


def _source(text: str, info: ValidationInfo) -> str:
    if text == "-" or CAMERA.fullmatch(text):
        return text
    file = _beside_the_file(Path(text), info)
    if "/" not in text and not file.suffix and not file.exists():
        raise ValueError(f"is neither a camera nor a file; did you mean {nearest(text, CAMERA_WORDS)}?")
    if "@" in text and ":" in text.rpartition("@")[0] and not file.exists():
        raise ValueError("looks like a camera's address, which must start with rtsp://")
    return str(file)


def _node(text: str) -> str:
    if text == "people":
        raise ValueError("cannot be people, which is the topic that all boards share")
    if "/" in text or text.startswith(".") or _NOT_IN_TOPICS.search(text):
        raise ValueError("names a topic and a folder, so it cannot hold / + # or start with . or $")
    return text


def _topic(text: str) -> str:
    text = text.rstrip("/")
    if not text or _NOT_IN_TOPICS.search(text):
        raise ValueError("must be an MQTT topic, which cannot hold + or # or start with $")
    return text


def _host(text: str) -> str:
    if re.search(r"[/@\s]", text) or text.count(":") == 1:
        raise ValueError("must be a bare host name or address; port, username and tls have keys of their own")
    return text.strip("[]")


def split_address(text: str) -> tuple[str, int]:
    """Split `host:port`, where an IPv6 host is in brackets."""
    try:
        parts = urlsplit(f"//{text}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if host is None or port is None:
        raise ValueError("must be an address and a port, such as 127.0.0.1:8480, or null")
    return host, port


def _address(text: str) -> str:
    split_address(text)
    return text


def listed(value: Any) -> Any:  # noqa: ANN401
    """Read `a` and `a, b` as the lists that they were meant to be."""
    return [word.strip() for word in value.split(",")] if isinstance(value, str) else value


Listed = BeforeValidator(listed)
FilePath: TypeAlias = Annotated[Path, AfterValidator(_beside_the_file)]
Source: TypeAlias = Annotated[str, Field(min_length=1), AfterValidator(_source)]
Node: TypeAlias = Annotated[str, Field(min_length=1, max_length=63), AfterValidator(_node)]
Topic: TypeAlias = Annotated[str, Field(max_length=200), AfterValidator(_topic)]
Host: TypeAlias = Annotated[str, Field(min_length=1, max_length=253), AfterValidator(_host)]
Address: TypeAlias = Annotated[str, AfterValidator(_address)]
Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]
Cost: TypeAlias = Annotated[float, Field(gt=0)]
Polygon: TypeAlias = Annotated[tuple[tuple[Share, Share], ...], Field(min_length=3)]
