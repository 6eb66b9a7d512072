"""The conversation with the broker, from one login to the end of that connection."""

import itertools
import logging
import math
import time
from collections import deque

from edged.mqtt import troubles
from edged.mqtt.commands import Commands
from edged.mqtt.connection import Connection
from edged.mqtt.desk import Desk
from edged.mqtt.discovery import BIRTH_TOPIC
from edged.mqtt.notices import Notices
from edged.mqtt.topics import CLEARED, OFFLINE, ONLINE, Message, decode, encode

log = logging.getLogger(__name__)

WINDOW = 20  # unacknowledged messages; more is quicker after an outage, and means more duplicates
TRUSTED_S = 0.25  # after a longer silence, an event is sent only once the broker has shown that it is awake
SWEEP_S = 0.5  # a retained command stays this long, so that those sent right after it can still be told apart
ECHO_S = 15.0  # a broker drops what its access list forbids without a word; this is how long we hope


class Session:
    """Publishes what is on the desk, and acts on what arrives."""

    def __init__(self, desk: Desk, commands: Commands, notices: Notices) -> None:
        self._desk = desk
        self._commands = commands
        self._notices = notices
        with desk.lock:
            self._settings, self._topics = desk.config.mqtt, desk.state.topics
        self._state = desk.state
        self._queued: deque[Message] = deque()  # state that waits for room in the window
        self._tickets: dict[int, int] = {}  # the outbox's ticket for each packet in flight
        self._twins: set[str] = set()
        self._echo_due = math.inf  # when our own `status` should have come back
        self._sweep_due = math.inf  # when a retained command is removed
        self._introduced = False
        # The id is this process's own, so that two daemons with one node do not throw each other out.
        client_id = f"edged-{desk.instance}"
        will = Message(self._topics.own("status"), OFFLINE, retain=True)
        self._connection = Connection(self._settings, client_id, will)

    def run(self) -> bool:
        """Serve until the daemon stops, which gives True, or its settings change. May raise `BrokerError`."""
        try:
            self._listen()
            while not self._step():
                pass
            with self._desk.lock:
                farewell, outdated = self._state.farewell(self._topics), self._is_outdated()
            for message in farewell:
                self._connection.publish(message)
            self._connection.close()
        finally:
            self._connection.abort()
            with self._desk.lock:
                self._desk.connected = False
                self._desk.outbox.rewind()
                self._desk.purge()
        return not outdated

    def _is_outdated(self) -> bool:
        return self._desk.config.mqtt != self._settings or self._state.topics != self._topics

    def _listen(self) -> None:
        """Subscribe, and learn what the broker holds before publishing anything."""
        own, state = self._topics.own, self._state
        watched = (own("status"), own("health"), BIRTH_TOPIC)
        self._connection.subscribe([(own("command"), 1), *((topic, 0) for topic in watched)])
        # At QoS 1 some retained messages would trail the round trip. One filter at a time, because
        # Mosquitto drops what exceeds 1,000 queued messages.
        for topics in (*state.leftovers, *state.shared):
            self._connection.subscribe([(topics, 0)])
        self._connection.catch_up(unsubscribe=state.leftovers)
        found = self._connection.received()
        with self._desk.lock:
            state.reconnected({message.topic: message.payload for message in found})
            self._desk.report_health()
            self._desk.connected = True
        self._notices.all_well(f"Connected to the {troubles.broker(self._settings)}.")
        self._echo_due = time.monotonic() + ECHO_S
        self._obey(found, sweep_in_s=0)

    def _step(self) -> bool:
        """Do what can be done now, then sleep. Tell whether the session is over."""
        desk, connection = self._desk, self._connection
        desk.hush()
        has_events = bool(desk.outbox)
        if has_events and time.monotonic() - connection.heard_at > TRUSTED_S:
            connection.catch_up()
        self._read()
        with desk.lock:
            for number in connection.acknowledged():
                if number in self._tickets:
                    desk.outbox.acknowledge(self._tickets.pop(number))
            if self._is_outdated():
                return True
            if desk.outbox and not has_events:  # one came just now, and needs the round trip too
                return False
            batch = self._next_batch(WINDOW - connection.in_flight)
            if desk.stopping and not (batch or desk.outbox or connection.in_flight):
                return True
            expiry = self._state.presence.next_expiry
        for ticket, message in batch:
            number = connection.publish(message)
            if ticket is not None:
                self._tickets[number] = ticket
        # While messages are in flight, their acknowledgement is the next thing to wake for.
        wake = math.inf if connection.in_flight else min(expiry, self._sweep_due)
        connection.wait(wake - time.monotonic(), desk.bell)
        return False

    def _next_batch(self, room: int) -> list[tuple[int | None, Message]]:
        """Fill the window. Events are the most urgent, except that `online` goes before the first."""
        desk, now = self._desk, time.monotonic()
        batch: list[tuple[int | None, Message]] = []
        if self._introduced:
            batch += itertools.islice(desk.outbox.take(self._topics, now), max(room, 0))
        if not self._queued:
            self._queued += self._state.changes(now)
            self._queued += (Message(self._topics.own("response"), encode(reply)) for reply in desk.responses)
            desk.responses.clear()
        while self._queued and len(batch) < room:
            batch.append((None, self._queued.popleft()))
        self._introduced = self._introduced or not self._queued
        return batch

    def _read(self) -> None:
        own = self._topics.own
        while messages := self._connection.received():
            for message in messages:
                self._hear(message)
            self._obey(messages, SWEEP_S)
        if time.monotonic() >= self._sweep_due:
            self._sweep_due = math.inf
            self._connection.publish(Message(own("command"), CLEARED, retain=True))
            log.warning("A retained command was ignored and removed. Publish commands without retain.")
        if time.monotonic() > self._echo_due:
            self._echo_due = math.inf
            self._notices.trouble(
                f"The {troubles.broker(self._settings)} does not pass on {own('status')}. "
                f"Let this login read and write {own('#')} in the broker's access list."
            )

    def _hear(self, message: Message) -> None:
        topic, payload, retained = message
        status = self._topics.own("status")
        with self._desk.lock:
            self._state.heard(topic, payload)
            # `offline` is the will of an earlier run, or a twin that has left its own state behind.
            if not retained and (topic, payload) in ((BIRTH_TOPIC, ONLINE), (status, OFFLINE)):
                self._state.repeat_all()
        if (topic, payload) == (status, OFFLINE) and self._twins:
            self._twins.clear()
            self._notices.all_well(f"The other daemon with the node {self._topics.node} has stopped.")
        if topic == status:
            self._echo_due = math.inf
        elif topic == self._topics.own("health") and not retained:
            self._meet(decode(payload).get("instance"))

    def _meet(self, instance: object) -> None:
        """Notice another daemon's `health`, and answer with ours so that it notices us."""
        if not isinstance(instance, str) or instance == self._desk.instance or instance in self._twins:
            return
        self._twins.add(instance)
        with self._desk.lock:
            self._desk.report_health()
        self._notices.trouble(
            f"Another daemon on the {troubles.broker(self._settings)} has the same node, "
            f"{self._topics.node}, and the two overwrite each other's topics. Give each its own `node`."
        )

    def _obey(self, messages: list[Message], sweep_in_s: float) -> None:
        """Carry out the commands, but no retained one: it would be obeyed again at every start."""
        topic = self._topics.own("command")
        requests = [message for message in messages if message.topic == topic and message.payload]
        if not all(request.retain for request in requests):
            # A subscriber is not told that a live message was retained. Asking again shows it.
            requests += self._connection.retained(topic)
        retained = {request.payload for request in requests if request.retain}
        if retained:
            self._sweep_due = time.monotonic() + sweep_in_s
        for request in requests:
            if request.payload not in retained:
                self._commands.submit(request.payload, self._settings.commands)
