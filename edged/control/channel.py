"""The control socket: one JSON line in, one JSON line out, for the owner of the state folder and root."""

import contextlib
import json
import logging
import os
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from edged.errors import EdgedError
from edged.files import hand_over, opened

log = logging.getLogger(__name__)

SOCKET_NAME = "control.sock"
MAX_REQUEST_BYTES = 64 * 1024  # the largest request holds one name
TIMEOUT_S = 30.0  # long enough for a slow board to refit a large gallery before it answers


class NotRunningError(EdgedError):
    """No daemon listens for this node."""


@contextlib.contextmanager
def _address(node_dir: Path) -> Iterator[str]:
    """Name the socket through a descriptor of its folder, since an address holds only 107 bytes."""
    with opened(node_dir, os.O_PATH) as folder:
        yield f"/proc/self/fd/{folder}/{SOCKET_NAME}"


def ask(node_dir: Path, request: dict[str, Any]) -> Any:  # noqa: ANN401
    """Send one request to the node's daemon and return its result."""
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(TIMEOUT_S)
            with _address(node_dir) as address:
                connection.connect(address)
            connection.sendall(json.dumps(request).encode() + b"\n")
            with connection.makefile("rb") as stream:
                reply = json.loads(stream.readline())
    except (FileNotFoundError, ConnectionRefusedError):
        raise NotRunningError("The daemon is not running. Start it with `edged run`.") from None
    except PermissionError:
        raise EdgedError(f"{node_dir} belongs to another user. Run this command with sudo.") from None
    except (OSError, ValueError):
        raise EdgedError("The daemon did not answer. Look at its log: journalctl -u edged") from None
    if reply["error"] is not None:
        raise EdgedError(reply["error"])
    return reply["result"]


@contextlib.contextmanager
def listening(node_dir: Path, answer: Callable[[object], object]) -> Iterator[None]:
    """Serve requests until the block ends. The caller holds the node's lock, so a socket found is stale."""

    class Handler(socketserver.StreamRequestHandler):
        timeout = TIMEOUT_S

        def handle(self) -> None:
            with contextlib.suppress(OSError):  # the client left, or never spoke
                reply = _reply(self.rfile.readline(MAX_REQUEST_BYTES), answer)
                self.wfile.write(json.dumps(reply).encode() + b"\n")

    path = node_dir / SOCKET_NAME
    path.unlink(missing_ok=True)
    with _address(node_dir) as address:
        server = socketserver.ThreadingUnixStreamServer(address, Handler, bind_and_activate=False)
        os.fchmod(server.fileno(), 0o600)  # Linux creates the file with the unbound socket's mode
        server.server_bind()
    hand_over(path)
    server.daemon_threads = True
    server.server_activate()
    threading.Thread(target=server.serve_forever, args=(None,), name="control", daemon=True).start()
    try:
        yield
    finally:
        path.unlink(missing_ok=True)
        server.socket.shutdown(socket.SHUT_RDWR)  # wakes the thread, which otherwise never polls
        server.shutdown()
        server.server_close()


def _reply(line: bytes, answer: Callable[[object], object]) -> dict[str, object]:
    try:
        request = json.loads(line)
    except (ValueError, RecursionError):
        return {"error": f"A request is one line of JSON, of at most {MAX_REQUEST_BYTES} bytes."}
    try:
        return {"error": None, "result": answer(request)}
    except EdgedError as error:
        return {"error": str(error)}
    except Exception:
        log.exception("A request on the control socket failed")
        return {"error": "The daemon failed at this request. Look at its log: journalctl -u edged"}
