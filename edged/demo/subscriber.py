"""An ordinary MQTT client that prints what the daemon publishes."""

import json
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from edged.config import MqttConfig
from edged.errors import EdgedError

SUBSCRIBE_S = 20.0
LAST_WORD_S = 3.0  # the daemon's `offline` comes after all else that it has to say


@contextmanager
def subscribed(
    mqtt: MqttConfig, show: Callable[[str], None], keep: Callable[[dict[str, Any]], None]
) -> Iterator[None]:
    """While the block runs, `show` each message as its topic and payload, and `keep` each event."""
    listening, finished = threading.Event(), threading.Event()

    def receive(_client: Client, _userdata: object, message: MQTTMessage) -> None:
        payload = message.payload.decode()
        try:
            show(f"{message.topic} {payload}")
        except BrokenPipeError:  # as after `| head`: nobody reads on, so end as Ctrl-C would
            client.on_message = None
            finished.set()
            os.kill(os.getpid(), signal.SIGINT)
        if message.topic.endswith("/event"):
            keep(json.loads(payload))
        elif message.topic.endswith("/status") and payload == "offline":
            finished.set()

    client = Client(CallbackAPIVersion.VERSION2)
    client.on_connect = lambda *_: client.subscribe(f"{mqtt.base_topic}/#", qos=1)  # type: ignore[assignment]
    client.on_subscribe = lambda *_: listening.set()
    client.on_message = receive
    client.connect(mqtt.host, mqtt.port)
    client.loop_start()
    try:
        if not listening.wait(SUBSCRIBE_S):
            raise EdgedError(
                "The embedded broker does not answer. Run the demo again on a less busy machine."
            )
        yield
        finished.wait(LAST_WORD_S)
    finally:
        client.disconnect()
        client.loop_stop()
