"""The token, and the links that carry it."""

import ipaddress
import os
import secrets
import socket
from pathlib import Path

from edged.config import Config
from edged.errors import EdgedError
from edged.files import file_error, write_private

TOKEN_FILE = "console-token"  # noqa: S105
TOKEN_BYTES = 18  # 144 bits: beyond guessing, and still a coarse QR code
VIRTUAL_INTERFACES = ("docker", "br-", "veth", "virbr", "l4tbr")  # no phone is on these


def read_token(node_dir: Path) -> str | None:
    """Give the token. Until a link has been asked for there is none, and nobody can log in."""
    path = node_dir / TOKEN_FILE
    try:
        return path.read_text("ascii", errors="ignore").strip() or None
    except FileNotFoundError:
        return None
    except OSError as error:
        raise file_error("read", path, error) from None


def new_token(node_dir: Path) -> str:
    """Make a token, which at once logs out everyone who holds the one before."""
    token = secrets.token_urlsafe(TOKEN_BYTES)
    write_private(node_dir / TOKEN_FILE, f"{token}\n".encode())
    return token


def address_of(config: Config) -> tuple[str, int]:
    """Give the host and port to listen on, or say that the page is off."""
    if config.console.address is None:
        raise EdgedError("The console is turned off. Set console.listen to 127.0.0.1:8480 to turn it on.")
    return config.console.address


def is_loopback(host: str) -> bool:
    """Tell whether only this machine can reach `host`."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def link(config: Config, host: str | None = None) -> str:
    """Give the link that logs in, at `host` or else at the address that most visitors can reach."""
    listen, port = address_of(config)
    host = host or reachable_hosts(listen)[0]
    token = read_token(config.node_dir) or new_token(config.node_dir)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/?token={token}"


def reachable_hosts(listen: str) -> list[str]:
    """List what to type to reach a socket bound to `listen`, the likeliest first."""
    if listen not in {"0.0.0.0", "::"}:  # noqa: S104
        return [listen]
    import psutil

    up = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    addresses = [
        entry.address
        for name, entries in psutil.net_if_addrs().items()
        if name in up and not name.startswith(VIRTUAL_INTERFACES)
        for entry in entries
        if entry.family == socket.AF_INET and not is_loopback(entry.address)
    ]
    return [*addresses, f"{os.uname().nodename.partition('.')[0]}.local"]
