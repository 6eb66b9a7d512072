"""A check of the broker that leaves no trace and does not disturb a running daemon."""

import secrets

from edged.config import MqttConfig
from edged.mqtt.connection import Connection
from edged.mqtt.troubles import BrokerError


def check_broker(settings: MqttConfig) -> str | None:
    """Log in and out. Give the cause and the fix if that fails, and None if it works."""
    try:
        Connection(settings, f"edged-check-{secrets.token_hex(4)}").close()
    except BrokerError as error:
        return str(error)
    return None
