"""One connection to the broker, driven by the thread that made it.

paho's own thread and reconnection are not used: they hide why a connection failed, and after an outage they
resend old messages over new ones. A fresh client for each connection has nothing to resend.
"""

import math
import select
import socket
import ssl
import struct
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, cast

from paho.mqtt.client import MQTT_LOG_ERR, Client, ConnectFlags, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from edged.config import MqttConfig
from edged.errors import ConfigError
from edged.mqtt import troubles
from edged.mqtt.topics import Message
from edged.mqtt.troubles import BrokerError, RefusedError

KEEPALIVE_S = 15  # after a power cut the will is sent within 1.5 times this; an idle board pings this often
ANSWER_S = 5.0  # a broker that takes longer counts as gone, so that nothing ages unseen in a socket
TICK_S = 2.5  # the longest sleep, which is how late a ping may be

_NO_TOPIC = "edged/never-subscribed"
_RESET_ON_CLOSE = struct.pack("ii", 1, 0)  # SO_LINGER: what is unsent is dropped, not delivered late


class Connection:
    """A logged-in MQTT 3.1.1 client with a clean session. Any call may raise `BrokerError`."""

    def __init__(self, settings: MqttConfig, client_id: str, will: Message | None = None) -> None:
        self.heard_at = time.monotonic()  # when the broker last showed that it is alive
        self._settings = settings
        self._answer: ReasonCode | None = None
        self._last_error = ""
        self._inbox: list[Message] = []
        self._acknowledged: list[int] = []
        self._unanswered: dict[int, float] = {}  # when each packet was sent, oldest first
        self._client = self._new_client(client_id, will)
        try:
            self._client.connect(settings.host, settings.port, KEEPALIVE_S)
        except (OSError, UnicodeError) as error:
            raise troubles.connect_failed(settings, error) from error
        try:
            self._unanswered[0] = time.monotonic()
            self._wait_until(lambda: self._answer is not None)
        except BrokerError:
            self.abort()
            raise

    @property
    def in_flight(self) -> int:
        return len(self._unanswered)

    def publish(self, message: Message) -> int:
        """Send at QoS 1, and give the number that `acknowledged` will list."""
        return self._expect(self._client.publish(message.topic, message.payload, 1, message.retain).mid)

    def subscribe(self, filters: Iterable[tuple[str, int]]) -> None:
        """Subscribe. The retained messages are in the inbox only after `catch_up`."""
        self._await(self._client.subscribe(list(filters))[1])

    def catch_up(self, unsubscribe: Iterable[str] = (_NO_TOPIC,)) -> None:
        """Make a round trip, after which the inbox holds all that the broker had for us.

        MQTT 3.1.1 has no request for this, but a broker answers an unsubscription in turn.
        """
        self._await(self._client.unsubscribe(list(unsubscribe))[1])

    def retained(self, topic: str) -> list[Message]:
        """Fetch what the broker retains on a topic, by subscribing to it at QoS 1."""
        self.subscribe([(topic, 1)])
        self.catch_up()
        found = [message for message in self._inbox if message.topic == topic and message.retain]
        self._inbox = [message for message in self._inbox if message not in found]
        return found

    def received(self) -> list[Message]:
        messages, self._inbox = self._inbox, []
        return messages

    def acknowledged(self) -> list[int]:
        numbers, self._acknowledged = self._acknowledged, []
        return numbers

    def wait(self, timeout_s: float, bell: socket.socket | None = None) -> None:
        """Sleep until the broker speaks, `bell` has something to read or the time is up, and do the I/O."""
        line = cast("socket.socket | None", self._client.socket())
        if line is None:
            raise self._ended()
        decrypted = isinstance(line, ssl.SSLSocket) and line.pending()  # which `select` cannot see
        timeout_s = 0 if decrypted else max(0, min(timeout_s, TICK_S, self._answer_due - time.monotonic()))
        watched = [line, bell] if bell else [line]
        readable, _, _ = select.select(watched, [line] if self._client.want_write() else [], [], timeout_s)
        if decrypted or line in readable:
            self._client.loop_read()
        if self._client.loop_write() or self._client.loop_misc():
            raise self._ended()
        if time.monotonic() > self._answer_due:
            raise BrokerError(f"The {troubles.broker(self._settings)} does not answer. Check its machine.")

    def close(self) -> None:
        """Wait for the acknowledgements, and leave without the will."""
        self._wait_until(lambda: not self._unanswered)
        self.catch_up()  # closing with unread messages resets the line, and the goodbye may be lost
        self._client.disconnect()

    def abort(self) -> None:
        """Cut the line, if it is still open. The broker then sends the will."""
        if line := cast("socket.socket | None", self._client.socket()):
            with suppress(OSError):
                line.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
            line.close()

    def _new_client(self, client_id: str, will: Message | None) -> Client:
        settings = self._settings
        client = Client(CallbackAPIVersion.VERSION2, client_id, reconnect_on_failure=False)
        client.connect_timeout = ANSWER_S
        client.max_inflight_messages = 0  # the caller keeps the window, so that nothing waits inside paho
        try:
            client.username_pw_set(settings.username, settings.secret())
        except ConfigError as error:
            raise RefusedError(str(error)) from error
        if settings.tls:
            client.tls_set_context(_tls_context(settings))
        if will:
            client.will_set(will.topic, will.payload, 1, will.retain)
        client.on_socket_open = _send_at_once
        client.on_log = self._on_log
        client.on_connect = self._on_connect
        client.on_message = self._on_message
        client.on_publish = self._on_publish
        client.on_subscribe = client.on_unsubscribe = lambda _, __, number, *___: self._answered(number)
        return client

    @property
    def _answer_due(self) -> float:
        return next(iter(self._unanswered.values()), math.inf) + ANSWER_S

    def _expect(self, number: int | None) -> int:
        if number is None:
            raise self._ended()
        self._unanswered[number] = time.monotonic()
        return number

    def _await(self, number: int | None) -> None:
        expected = self._expect(number)
        self._wait_until(lambda: expected not in self._unanswered)

    def _wait_until(self, done: Callable[[], bool]) -> None:
        while not done():
            self.wait(ANSWER_S)

    def _ended(self) -> BrokerError:
        if self._answer is None:
            return troubles.hung_up(self._settings, self._last_error)
        if self._answer.is_failure:
            return troubles.refused(self._settings, self._answer)
        return BrokerError(f"Lost the connection to the {troubles.broker(self._settings)}.")

    def _answered(self, number: int) -> None:
        self._unanswered.pop(number, None)
        self.heard_at = time.monotonic()

    def _on_log(self, _client: Client, _userdata: object, level: int, text: str) -> None:
        if level == MQTT_LOG_ERR:  # the only place where paho tells of a TLS alert
            self._last_error = text

    def _on_connect(
        self, _client: Client, _userdata: object, _flags: ConnectFlags, reason: ReasonCode, *_: object
    ) -> None:
        self._answer = reason
        self._answered(0)

    def _on_message(self, _client: Client, _userdata: object, message: MQTTMessage) -> None:
        self._inbox.append(Message(message.topic, bytes(message.payload), bool(message.retain)))

    def _on_publish(self, _client: Client, _userdata: object, number: int, *_: object) -> None:
        self._acknowledged.append(number)
        self._answered(number)


def _send_at_once(_client: Client, _userdata: object, line: Any) -> None:  # noqa: ANN401
    """Turn off Nagle's algorithm, which holds a second small message back for up to 40 ms."""
    line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _tls_context(settings: MqttConfig) -> ssl.SSLContext:
    """Read the files for each connection, so that a renewed certificate needs no restart."""
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        raise RefusedError(
            f"Cannot use mqtt.ca_file {settings.ca_file}: {_fault(error)}. Give a readable PEM certificate."
        ) from error
    # Python 3.13 turns this on, and it refuses the authorities that most guides for Mosquitto have one make.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    try:
        if settings.cert_file:  # given no passphrase at all, OpenSSL would ask for one at the terminal
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    except OSError as error:
        raise RefusedError(
            f"Cannot use mqtt.cert_file {settings.cert_file} with its key: {_fault(error)}. "
            "Give a readable PEM certificate, and in mqtt.key_file its key with no passphrase."
        ) from error
    return context


def _fault(error: OSError) -> str | None:
    return "the content is not valid" if isinstance(error, ssl.SSLError) else error.strerror
