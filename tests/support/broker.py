"""A real broker on a free loopback port, and a subscriber that records what it hears.

with Broker() as broker, Subscriber(broker) as heard:
    ...  # point the daemon at broker.port
    heard.wait("edged/hall/event", lambda event: event["event_type"] == "identified")
    heard.wait_state("edged/hall/status", "offline")
"""

import getpass
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client, topic_matches_sub

from edged.mqtt.embedded import LOOPBACK, EmbeddedBroker, free_port
from edged.records.times import parse_timestamp
from tests.support.waiting import PATIENCE_S, wait_for

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin:/usr/local/sbin")

needs_mosquitto = pytest.mark.skipif(MOSQUITTO is None, reason="Mosquitto is not installed")
on_each_broker = pytest.mark.parametrize(
    "broker",
    [
        pytest.param({}, marks=needs_mosquitto, id="mosquitto"),
        pytest.param({"embedded": True}, id="embedded"),
    ],
    indirect=True,
)


class Broker:
    """Mosquitto where it is installed, else the embedded broker. It can be stopped and started on one port.

    `settings` are lines of mosquitto.conf for the listener. They, `persistence` and `freeze` need Mosquitto.
    """

    host = LOOPBACK

    def __init__(self, *, embedded=MOSQUITTO is None, persistence=False, settings="allow_anonymous true"):
        self.port = free_port()
        self._embedded = embedded
        self._running: subprocess.Popen | EmbeddedBroker | None = None
        self._folder = tempfile.TemporaryDirectory(prefix="broker-")
        self.folder = Path(self._folder.name)
        (self.folder / "mosquitto.conf").write_text(
            f"user {getpass.getuser()}\n"
            f"log_dest file {self.folder}/mosquitto.log\n"
            f"persistence {str(persistence).lower()}\n"
            f"persistence_location {self.folder}/\n"
            f"listener {self.port} {self.host}\n"
            f"{settings}\n"
        )

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self._folder.cleanup()

    def start(self):
        if self._embedded:
            self._running = EmbeddedBroker(self.port)
            self._running.start()
        else:
            self._running = subprocess.Popen(
                [MOSQUITTO, "-c", self.folder / "mosquitto.conf"], stderr=subprocess.DEVNULL
            )
            wait_for(self._listening, "Mosquitto to listen")

    def stop(self):
        """Stop cleanly, which saves the store if `persistence` is on."""
        self._end(signal.SIGTERM)

    def kill(self):
        """Crash, and lose the store."""
        self._end(signal.SIGKILL)
        (self.folder / "mosquitto.db").unlink(missing_ok=True)

    def freeze(self):
        self._running.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._running.send_signal(signal.SIGCONT)

    def retained(self, pattern="#", **login):
        """What a new subscriber is handed, by topic."""
        with Subscriber(self, pattern, qos=0, **login) as fresh:  # at QoS 1 Mosquitto stops at 1,000
            fresh.catch_up()
            return {message.topic: message.value for message in fresh.messages(pattern) if message.retained}

    def traces(self, *words, **login):
        """List the retained topics that hold any of `words`."""
        retained = self.retained(**login)
        return [topic for topic in retained if any(word in f"{topic}{retained[topic]}" for word in words)]

    def _listening(self):
        assert self._running.poll() is None, (self.folder / "mosquitto.log").read_text()
        with suppress(ConnectionError), socket.create_connection((self.host, self.port)):
            return True
        return False

    def _end(self, how):
        running, self._running = self._running, None
        if isinstance(running, EmbeddedBroker):
            running.stop()
        elif running:
            running.send_signal(how)
            running.wait()


@dataclass(frozen=True)
class Message:
    topic: str
    value: Any  # parsed JSON, else text; None for an empty payload
    retained: bool
    qos: int
    heard: float  # time.monotonic()
    redelivered: bool  # the broker had sent it before, and had no acknowledgement
    size: int

    @property
    def age(self) -> float:
        """Seconds from the `time` in the payload until it was heard."""
        return time.time() - (time.monotonic() - self.heard) - parse_timestamp(self.value["time"]).timestamp()


class Subscriber:
    """Records everything under `pattern`, and reconnects by itself. It is subscribed once constructed.

    The messages of a `persistent` one wait at the broker while it is away.
    """

    def __init__(self, broker, pattern="#", *, persistent=False, username=None, password=None, qos=1):
        self._messages: list[Message] = []
        self._subscribed = threading.Event()
        self._caught_up = threading.Event()
        client = self._client = Client(
            CallbackAPIVersion.VERSION2, f"test-{uuid.uuid4().hex[:12]}", clean_session=not persistent
        )
        client.username_pw_set(username, password)
        client.reconnect_delay_set(0.05, 0.2)
        client.on_connect = lambda _, __, flags, *___: flags.session_present or client.subscribe(pattern, qos)
        client.on_subscribe = lambda *_: self._subscribed.set()
        client.on_unsubscribe = lambda *_: self._caught_up.set()
        client.on_message = self._record
        client.connect(broker.host, broker.port)
        client.loop_start()
        assert self._subscribed.wait(PATIENCE_S), "the broker did not accept the subscriber"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()

    def connected(self):
        return self._client.is_connected()

    def publish(self, topic, value, *, retain=False):
        """Send text or bytes as they are, None as an empty payload, and anything else as JSON."""
        payload = value if isinstance(value, str | bytes | None) else json.dumps(value)
        wait_for(self.connected, "the subscriber to connect")
        self._client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(PATIENCE_S)

    def catch_up(self):
        """Return once everything that the broker had for us has arrived."""
        before = None
        while before != len(self._messages):  # a broker sends only so many before it wants an answer
            before = len(self._messages)
            self._caught_up.clear()
            self._client.unsubscribe("never/subscribed")
            assert self._caught_up.wait(PATIENCE_S), "the broker does not answer"

    def messages(self, pattern="#"):
        return [message for message in list(self._messages) if topic_matches_sub(pattern, message.topic)]

    def values(self, pattern):
        return [message.value for message in self.messages(pattern)]

    def clear(self):
        self._messages.clear()

    def wait(self, pattern, wanted=lambda _: True, timeout=PATIENCE_S):
        """Return the first value heard, now or earlier, that equals or satisfies `wanted`."""
        return self._wait(lambda: self.values(pattern), pattern, wanted, timeout)

    def wait_state(self, topic, wanted=lambda _: True, timeout=PATIENCE_S):
        """Like `wait`, but only the latest value counts."""
        return self._wait(lambda: self.values(topic)[-1:], topic, wanted, timeout)

    def _wait(self, candidates, pattern, wanted, timeout):
        def fits(value):
            return value is not None and wanted(value) if callable(wanted) else value == wanted

        try:
            return wait_for(lambda: [value for value in candidates() if fits(value)], pattern, timeout)[0]
        except AssertionError as error:
            raise AssertionError(f"{error}; last heard: {self.values(pattern)[-5:]}") from None

    def _record(self, _client, _userdata, message):
        heard = time.monotonic()
        value = message.payload.decode(errors="replace") or None
        with suppress(ValueError, TypeError, RecursionError):
            value = json.loads(value)
        self._messages.append(
            Message(
                message.topic,
                value,
                bool(message.retain),
                message.qos,
                heard,
                bool(message.dup),
                len(message.payload),
            )
        )
