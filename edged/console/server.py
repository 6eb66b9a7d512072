"""The console's socket and thread."""

import contextlib
import os
import select
import socket
import threading

from edged.config import Config
from edged.console.access import address_of
from edged.control.actions import Control
from edged.errors import EdgedError

STOP_S = 2.0  # requests under way get this long; a stop never waits for a long enrolment


class Console:
    """Listens from the start, but loads the web framework only for the first visitor.

    Most daemons run for months without one, and are spared its memory and its time to import.
    """

    def __init__(self, config: Config, control: Control) -> None:
        self._address = address_of(config)
        self._control = control

    def start(self) -> None:
        host, port = self._address
        try:
            listener = socket.create_server(
                (host, port),
                family=socket.AF_INET6 if ":" in host else socket.AF_INET,
                dualstack_ipv6=host == "::" and socket.has_dualstack_ipv6(),
            )
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
            raise EdgedError(
                f"Cannot listen on {host} port {port}: {cause}. Give console.listen another address or port."
            ) from None
        self._stop, stopped = socket.socketpair()
        self._thread = threading.Thread(
            target=self._run, args=(listener, stopped), name="console", daemon=True
        )
        self._thread.start()

    def stop(self) -> None:
        self._stop.close()
        self._thread.join(STOP_S)

    def _run(self, listener: socket.socket, stopped: socket.socket) -> None:
        with contextlib.closing(listener), stopped:
            if stopped not in select.select([listener, stopped], [], [])[0]:
                from edged.console.app import serve

                serve(self._control, listener, stopped)
