"""A broker inside this process, for the demo and for machines without Mosquitto."""

import asyncio
import logging
import socket
import threading
from concurrent.futures import Future
from contextlib import suppress

from amqtt.broker import Broker

from edged.errors import EdgedError

LOOPBACK = "127.0.0.1"
SHUTDOWN_S = 2.0  # amqtt waits for clients that are still connected; past this they are cut off


def free_port() -> int:
    """Find a loopback port that nothing listens on."""
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


class EmbeddedBroker:
    """amqtt on a thread of its own: loopback only, no login, nothing stored. It serves inside `with`."""

    host = LOOPBACK

    def __init__(self, port: int | None = None) -> None:
        self.port = port or free_port()
        self._listening: Future[None] = Future()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), name="broker", daemon=True)

    def __enter__(self) -> "EmbeddedBroker":  # noqa: PYI034 - Python 3.10 has no Self
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        """Return once the broker accepts connections."""
        for chatty in ("amqtt", "transitions"):  # they report every client that leaves as an error
            logging.getLogger(chatty).setLevel(logging.CRITICAL)
        self._thread.start()
        if error := self._listening.exception():
            raise EdgedError(f"The embedded broker cannot listen on port {self.port}: {error}") from error

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(2 * SHUTDOWN_S)

    async def _serve(self) -> None:
        try:
            broker = Broker(
                {
                    "listeners": {"default": {"type": "tcp", "bind": f"{self.host}:{self.port}"}},
                    "plugins": {
                        "amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}
                    },
                }
            )
            await broker.start()
        except Exception as error:  # noqa: BLE001 - raised by `start`, on the caller's thread
            self._listening.set_exception(error)
            return
        self._listening.set_result(None)
        while not self._stopping.is_set():  # noqa: ASYNC110 - a waiting executor thread would block exit
            await asyncio.sleep(0.1)
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(broker.shutdown(), SHUTDOWN_S)
