"""Finds the configuration file, and turns whatever is wrong with it into a line number and a fix."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from edged.config.document import MAX_BYTES, Document, DocumentError, Location, parse
from edged.config.schema import TLS_FILES, Config, Section
from edged.config.values import BadKeyError, nearest
from edged.errors import ConfigError

SERVICE_CONFIG = Path("/etc/edged/config.yaml")
SERVICE_STATE_DIR = Path("/var/lib/edged")

_COMPLAINTS = {
    "bool_parsing": "must be true or false",
    "bool_type": "must be true or false",
    "dict_type": "must hold `key: value` lines, with a space after each colon",
    "finite_number": "must be a number",
    "float_parsing": "must be a plain number, such as 0.5",
    "float_type": "must be a plain number, such as 0.5",
    "int_parsing": "must be a whole number",
    "int_type": "must be a whole number",
    "missing": "is missing",
    "model_type": "must hold `key: value` lines, with a space after each colon",
    "path_type": "must be a path",
    "string_too_long": "must be at most {max_length} characters long",
    "string_too_short": "cannot be empty",
    "string_type": "must be text; put it in quotes",
    "too_long": "takes at most {max_length} items",
    "too_short": "needs at least {min_length} items",
    "tuple_type": "must be a list in [brackets]",
}


def load_config(path: Path | None = None) -> Config:
    """Read `path`, else $EDGED_CONFIG, else the service's file if there is one, else take the defaults."""
    path = path or _default_path()
    try:
        document = parse(_read(path)) if path else Document()
    except DocumentError as error:
        raise ConfigError(f"{_place(path, error.line)}{error}") from None
    given = _without_blanks({} if document.data is None else document.data, Config)
    if path and is_service_file(path) and isinstance(given, dict) and "STATE_DIRECTORY" not in os.environ:
        given.setdefault("state_dir", SERVICE_STATE_DIR)  # so that `sudo edged` meets the service's gallery
    context = {"path": path.absolute(), "folder": path.absolute().parent} if path else None
    try:
        return Config.model_validate(given, context=context)
    except ValidationError as error:
        location, complaint = _explain(error.errors()[0])
        raise ConfigError(f"{_place(path, document.line_of(location))}{complaint}") from None


def check_named_files(config: Config) -> None:
    """Refuse a configuration whose password or certificates cannot be read."""
    config.mqtt.secret()
    for key in TLS_FILES:
        if (file := getattr(config.mqtt, key)) and not (os.access(file, os.R_OK) and file.is_file()):
            raise ConfigError(f"{_place(config.path, None)}mqtt.{key} is {file}, which cannot be read.")


def is_service_file(path: Path) -> bool:
    """Tell whether `path` configures the installed service, or one of its further cameras."""
    return SERVICE_CONFIG.parent in path.absolute().parents


def _default_path() -> Path | None:
    if named := os.environ.get("EDGED_CONFIG"):
        return Path(named)
    try:
        SERVICE_CONFIG.stat()
    except PermissionError:
        pass  # falling back to the defaults would quietly act on another gallery
    except OSError:
        return None
    return SERVICE_CONFIG


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except PermissionError:
        raise ConfigError(f"You may not read {path}. Run the command with sudo.") from None
    except OSError as error:
        raise ConfigError(
            f"Cannot read {path}: {error.strerror}. `edged config init` prints a file to start from."
        ) from None


def _place(path: Path | None, line: int | None) -> str:
    if path is None:
        return "Default configuration: "
    return f"{path}, line {line}: " if line else f"{path}: "


def subsection(section: type[Section], key: str) -> type[Section] | None:
    """Find the group of keys beneath `key`, if it is one."""
    kind = section.model_fields[key].annotation
    return kind if type(kind) is type(Section) and issubclass(kind, Section) else None  # type: ignore[arg-type]


def _without_blanks(given: Any, section: type[Section]) -> Any:  # noqa: ANN401
    """Let a key that was left blank take its default, unless null means something for it."""
    if not isinstance(given, dict):
        return given
    kept = {}
    for key, value in given.items():
        field = section.model_fields.get(key)
        if field and value is None and type(None) not in getattr(field.annotation, "__args__", ()):
            continue
        inner = subsection(section, key) if field else None
        kept[key] = _without_blanks(value, inner) if inner else value
    return kept


def _keys(section: type[Section], prefix: str = "") -> Iterator[str]:
    for key in section.model_fields:
        yield prefix + key
        if inner := subsection(section, key):
            yield from _keys(inner, f"{prefix}{key}.")


def _explain(error: ErrorDetails) -> tuple[Location, str]:
    location, context = error["loc"], error.get("ctx", {})
    if error["type"] == "extra_forbidden":
        return location, _unknown_key(location)
    if isinstance(cause := context.get("error"), BadKeyError):
        location = (*location, cause.key)
    if cause:
        complaint = str(cause)
    elif error["type"] == "literal_error":
        choices = re.findall(r"'(\w+)'", context["expected"])
        complaint = (
            f"must be one of {', '.join(choices)}; did you mean {nearest(str(error['input']), choices)}?"
        )
    elif error["type"] == "tuple_type" and location[:2] == ("camera", "ignore"):
        location, complaint = (
            location[:2],
            "must be a list of polygons, such as [[[0, 0], [0.3, 0], [0, 0.4]]]",
        )
    elif error["type"] in _COMPLAINTS:
        complaint = _COMPLAINTS[error["type"]].format(**context)
    else:
        complaint = error["msg"].replace("Input should", "must")
    name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")
    return location, f"{name or 'the file'} {complaint}{'' if complaint.endswith('?') else '.'}"


def _unknown_key(location: Location) -> str:
    prefix = "".join(f"{part}." for part in location[:-1])
    typed = str(location[-1])
    known = list(_keys(Config))
    siblings = [key.removeprefix(prefix) for key in known if key.rpartition(".")[0] == prefix.rstrip(".")]
    misplaced = [key for key in known if typed in (key, key.rpartition(".")[2])]
    # Anything but a plain word may be a password that lost its way.
    shown = f"unknown key {prefix}{typed}" if re.fullmatch(r"[\w.-]{1,40}", typed) else "unknown key"
    if misplaced:
        parent, _, key = misplaced[0].rpartition(".")
        where = f"indented under {parent}" if parent else "at the top level"
        return f"{shown}; did you mean {key}, {where}?"
    return f"{shown}; did you mean {prefix}{nearest(typed, siblings)}?"
