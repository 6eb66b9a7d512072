"""Why the broker cannot be used, in words that name the fix."""

import socket
import ssl

from paho.mqtt.reasoncodes import ReasonCode

from edged.config import MqttConfig
from edged.errors import EdgedError

_BAD_LOGIN = (134, 135)
_WRONG_NAME = (62, 64)  # OpenSSL's verification codes for a host name and an address
_OUT_OF_DATE = (9, 10)  # not yet valid, and expired


class BrokerError(EdgedError):
    """The connection failed, or ended."""


class RefusedError(BrokerError):
    """The broker is there, but somebody must change a setting before it can be used."""


def broker(settings: MqttConfig) -> str:
    """Name the broker in the middle of a sentence."""
    return f"MQTT broker at {settings.host}:{settings.port}"


def connect_failed(settings: MqttConfig, error: Exception) -> BrokerError:
    """Explain a failure of the name look-up, of TCP or of the TLS handshake."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return _untrusted(settings, error)
    if isinstance(error, socket.gaierror | UnicodeError):
        return BrokerError(f"Cannot find the {broker(settings)}: no such host is known. Check mqtt.host.")
    if isinstance(error, ssl.SSLError | ConnectionResetError):
        return hung_up(settings, str(error))
    cause = getattr(error, "strerror", None) or "no answer"
    return BrokerError(
        f"Cannot reach the {broker(settings)}: {cause}. Check that it runs, and mqtt.host and mqtt.port."
    )


def hung_up(settings: MqttConfig, detail: str) -> BrokerError:
    """Explain a connection that ended before the broker answered the login.

    With TLS 1.3 this is also how a client certificate is refused.
    """
    if not settings.tls:
        return BrokerError(
            f"The {broker(settings)} hung up before the login. If this port needs TLS, set mqtt.tls."
        )
    if "ALERT" in detail and any(word in detail for word in ("CERTIFICATE", "UNKNOWN_CA", "DECRYPT_ERROR")):
        if settings.cert_file:
            return RefusedError(
                f"The {broker(settings)} refused the client certificate {settings.cert_file}. "
                "Use one that is in date and signed by the authority that the broker trusts."
            )
        return RefusedError(
            f"The {broker(settings)} wants a client certificate. Set mqtt.cert_file and mqtt.key_file."
        )
    return BrokerError(
        f"The {broker(settings)} hung up during the TLS handshake. Check that mqtt.port is its TLS port "
        "(usually 8883), and whether it wants a client certificate."
    )


def refused(settings: MqttConfig, reason: ReasonCode) -> BrokerError:
    """Explain the broker's answer to the login."""
    if reason.value not in _BAD_LOGIN:
        return RefusedError(f"The {broker(settings)} refused the connection: {reason}. See the broker's log.")
    if settings.username is None:
        return RefusedError(f"The {broker(settings)} wants a login. Set mqtt.username and mqtt.password.")
    return RefusedError(
        f"The {broker(settings)} refused the login of {settings.username}. "
        "Check mqtt.username and the password."
    )


def _untrusted(settings: MqttConfig, error: ssl.SSLCertVerificationError) -> RefusedError:
    if error.verify_code in _WRONG_NAME:
        fix = "Set mqtt.host to a name that the certificate lists."
    elif error.verify_code in _OUT_OF_DATE:
        fix = "Check this board's clock, or renew the certificate."
    else:
        fix = "Set mqtt.ca_file to the certificate of the authority that signed it."
    cause = error.verify_message.rstrip(".")
    return RefusedError(f"The certificate of the {broker(settings)} is not trusted: {cause}. {fix}")
