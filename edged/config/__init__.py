"""The YAML configuration: its keys, and how a file becomes a `Config`."""

from edged.config.loading import load_config
from edged.config.schema import (
    CameraConfig,
    Config,
    ConsoleConfig,
    Costs,
    IdentityConfig,
    MqttConfig,
    PresenceConfig,
)

__all__ = [
    "CameraConfig",
    "Config",
    "ConsoleConfig",
    "Costs",
    "IdentityConfig",
    "MqttConfig",
    "PresenceConfig",
    "load_config",
]
