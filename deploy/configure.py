"""Makes the installer's changes to the configuration files, and checks that they can run side by side."""

import argparse
import copy
import itertools
import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path

import yaml

from edged.config import Config, load_config
from edged.config.document import Document, DocumentError, parse
from edged.errors import ConfigError, EdgedError

CAMERA_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,62}")  # stands in a unit's name without escaping
SHARED_KEYS = ("state_dir", "models_dir", "identity", "presence", "mqtt")
FIRST_CONSOLE_PORT = 8481
EVERY_ADDRESS = "0.0.0.0"  # noqa: S104
HIDDEN_FOLDERS = (Path("/home"), Path("/root"), Path("/run/user"))  # by the unit's ProtectHome


def set_value(path: Path, section: str, key: str, value: str) -> None:
    """Change one line of a file, so that its comments and layout stay."""
    content = path.read_bytes()
    document = parse(content)
    wanted = copy.deepcopy(document.data or {})
    wanted[section] = {**(wanted.get(section) or {}), key: value}
    if wanted == document.data:
        return
    try:
        edited = _with_line(content.decode(), document, section, key, value).encode()
        faithful = parse(edited).data == wanted
    except (DocumentError, UnicodeDecodeError):
        faithful = False
    if not faithful:
        raise ConfigError(
            f"{path}: cannot change {section}.{key} as the file is laid out. Change it by hand."
        )
    path.write_bytes(edited)


def _with_line(text: str, document: Document, section: str, key: str, value: str) -> str:
    lines = text.removesuffix("\n").split("\n")
    siblings = [line for place, line in document.lines.items() if len(place) == 2 and place[0] == section]
    first = lines[siblings[0] - 1] if siblings else "  "
    entry = f"{first.removesuffix(first.lstrip(' '))}{key}: {json.dumps(value, ensure_ascii=False)}"
    if number := document.lines.get((section, key)):
        comment = re.search(r"  # .*", lines[number - 1])
        lines[number - 1] = entry.ljust(comment.start()) + comment.group() if comment else entry
    elif number := document.lines.get((section,)):
        lines.insert(number, entry)
    else:
        lines += [f"{section}:", entry]
    return "\n".join([*lines, ""])


def files_in(folder: Path) -> list[Path]:
    """List the board's configuration files, the first camera's first."""
    return [folder / "config.yaml", *sorted(folder.glob("camera-*.yaml"))]


def add_camera(folder: Path, name: str, source: str) -> None:
    """Give a further camera its own node and console, and the first one's broker and gallery."""
    _check_name(name)
    path = folder / f"camera-{name}.yaml"
    if path.exists():
        set_value(path, "camera", "source", source)
        return
    addresses = [load_config(file).console.address for file in files_in(folder)]
    taken = {address[1] for address in addresses if address}
    port = next(port for port in itertools.count(FIRST_CONSOLE_PORT) if port not in taken)
    first = parse(files_in(folder)[0].read_bytes()).data or {}
    listen = load_config(files_in(folder)[0]).console.listen
    keys = {
        "node": name,
        "camera": {"source": source},
        "console": {"listen": listen and f"{listen.rpartition(':')[0]}:{port}"},
        **{key: first[key] for key in SHARED_KEYS if key in first},
    }
    heading = f"# Read by edged@{name}.service. The keys are those of config.yaml.\n"
    path.write_text(heading + yaml.safe_dump(keys, allow_unicode=True, sort_keys=False), encoding="utf-8")


def _check_name(name: str) -> None:
    if not CAMERA_NAME.fullmatch(name):
        raise ConfigError("A camera's name may hold only a-z, 0-9, _ and -, as in camera-back_door.yaml.")


def open_console(path: Path) -> None:
    """Listen on every address, at the same port. A console that was turned off stays off."""
    if address := load_config(path).console.address:
        set_value(path, "console", "listen", f"{EVERY_ADDRESS}:{address[1]}")


def log_in_locally(path: Path) -> None:
    """Use the login that mosquitto.sh makes, unless the file has another broker or login."""
    mqtt = load_config(path).mqtt
    if mqtt.host in ("localhost", "127.0.0.1") and mqtt.username is None:
        set_value(path, "mqtt", "username", "edged")


def _claims(config: Config) -> dict[str, object]:
    address = config.console.address
    return {"node": config.node, "console port": address and address[1], "camera": config.camera.source}


def check_together(paths: Sequence[Path]) -> None:
    """Refuse files that are valid alone, but cannot work as services of one board."""
    configs = [load_config(path) for path in paths]
    for path in paths[1:]:
        _check_name(path.stem.removeprefix("camera-"))
    for config in configs:
        for place in (config.state_dir, config.models_dir, Path(config.camera.source)):
            if any(place.is_relative_to(hidden) for hidden in HIDDEN_FOLDERS):
                raise ConfigError(
                    f"{config.path}: the service cannot see {place}. Move it to /var/lib/edged."
                )
    for one, other in itertools.combinations(configs, 2):
        for what, claim in _claims(one).items():
            if claim and claim == _claims(other)[what]:
                raise ConfigError(f"{one.path} and {other.path} have the same {what}. Give each its own.")


def main(arguments: Sequence[str]) -> None:
    """Apply the options of install.sh that bear the same names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--camera", action="append", default=[])
    parser.add_argument("--mosquitto", action="store_true")
    parser.add_argument("--open-console", action="store_true")
    options = parser.parse_args(arguments)

    for path in files_in(options.folder):
        load_config(path)
    for camera in options.camera:
        name, _, source = camera.partition("=")
        add_camera(options.folder, name, source)
    for path in files_in(options.folder):
        if options.mosquitto:
            log_in_locally(path)
        if options.open_console:
            open_console(path)
    check_together(files_in(options.folder))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except EdgedError as error:
        sys.exit(str(error))
