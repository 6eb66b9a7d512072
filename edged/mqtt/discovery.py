"""What Home Assistant is told: one device for each node, and one room sensor for each person."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any, get_args

from edged import __version__
from edged.config import Config
from edged.mqtt.topics import Topics, decode, encode
from edged.records.events import CameraState, EventType

PREFIX = "homeassistant"
BIRTH_TOPIC = f"{PREFIX}/status"

_ORIGIN = {"name": "edged", "sw_version": __version__}
_MEASUREMENT = {"state_class": "measurement"}
_DIAGNOSTICS: dict[str, dict[str, Any]] = {  # by key of `health`
    "fps": {"name": "Frame rate", "unit_of_measurement": "fps", **_MEASUREMENT},
    "latency_ms": {
        "name": "Latency",
        "unit_of_measurement": "ms",
        "device_class": "duration",
        **_MEASUREMENT,
    },
    "cpu_percent": {"name": "CPU", "unit_of_measurement": "%", "icon": "mdi:cpu-64-bit", **_MEASUREMENT},
    "memory_mb": {"name": "Memory", "unit_of_measurement": "MB", "device_class": "data_size", **_MEASUREMENT},
    "temperature_c": {
        "name": "Temperature",
        "unit_of_measurement": "°C",
        "device_class": "temperature",
        **_MEASUREMENT,
    },
    "dropped_frames": {"name": "Dropped frames", "state_class": "total_increasing"},
    "dropped_events": {"name": "Dropped events", "state_class": "total_increasing"},
    "provider": {"name": "Execution provider", "icon": "mdi:chip"},
}
HEALTH_KEYS = tuple(_DIAGNOSTICS)


def identifier(*parts: str) -> str:
    """Join `parts` into an id that Home Assistant accepts. Different parts give different ids."""
    if all(re.fullmatch(r"[a-zA-Z0-9-]+", part) for part in parts):
        return "_".join(parts)
    readable = re.sub(r"[^a-zA-Z0-9-]+", "-", "-".join(parts)).strip("-")
    return f"{readable}__{hashlib.sha256(encode(parts)).hexdigest()[:8]}"


def device_topic(topics: Topics) -> str:
    """Name the topic of `device`."""
    return f"{PREFIX}/device/{identifier(topics.base, topics.node)}/config"


def room_sensor_topic(topics: Topics, person: str) -> str:
    """Name the topic of `room_sensor`."""
    return f"{PREFIX}/sensor/{identifier(topics.base, 'people')}/{person}/config"


def device(config: Config, topics: Topics, names: Mapping[str, str]) -> bytes:
    """Describe one node with all of its entities."""
    device_id = identifier(topics.base, topics.node)
    components = _room(topics) | _upkeep(topics, can_pause="pause" in config.mqtt.commands)
    for key, component in components.items():
        component["default_entity_id"] = _entity_id(component["platform"], topics.node, component["name"])
        component["unique_id"] = f"{device_id}_{key}"
    for person, name in sorted(names.items()):
        components[f"person_{person}"] = {
            "platform": "binary_sensor",
            "name": name,
            "default_entity_id": _entity_id("binary_sensor", topics.node, person),
            "unique_id": f"{device_id}_person_{person}",
            "device_class": "occupancy",
            "icon": "mdi:account",
            "state_topic": topics.person(person),
            "value_template": "{{ 'ON' if value_json.present else 'OFF' }}",
            "json_attributes_topic": topics.person(person),
        }
    return encode(
        {
            "device": {
                "identifiers": [device_id],
                "name": topics.node,
                "manufacturer": "edged",
                "model": "Camera",
                "sw_version": __version__,
                "suggested_area": config.room,
            },
            "origin": _ORIGIN,
            "availability": [
                {"topic": topics.own("status")},
                {
                    "topic": topics.own("camera"),
                    "value_template": "{{ 'online' if value == 'online' else 'offline' }}",
                },
            ],
            "availability_mode": "all",
            "qos": 1,
            "components": components,
        }
    )


def entities(description: bytes) -> dict[str, str]:
    """Give the platform of each entity in the description of a device, by key."""
    components = decode(description).get("components")
    return {
        key: str(component["platform"])
        for key, component in (components.items() if isinstance(components, dict) else ())
        if isinstance(component, dict) and "platform" in component
    }


def removal(description: bytes, gone: Mapping[str, str]) -> bytes:
    """Add entities to remove: Home Assistant removes one only when it is listed with its platform alone."""
    described = decode(description)
    described["components"] |= {key: {"platform": platform} for key, platform in gone.items()}
    return encode(described)


def room_sensor(topics: Topics, person: str, name: str) -> bytes:
    """Describe the sensor that all boards share. It holds nothing of this node, so they all say the same."""
    return encode(
        {
            "name": f"{name} room",
            "default_entity_id": _entity_id("sensor", person, "room"),
            "unique_id": f"{identifier(topics.base, 'people')}_{person}",
            "origin": {"name": _ORIGIN["name"]},
            "icon": "mdi:home-account",
            "qos": 1,
            "state_topic": topics.whereabouts(person),
            "value_template": "{{ value_json.room if value else None }}",
            "json_attributes_topic": topics.whereabouts(person),
            "json_attributes_template": "{{ value or '{}' }}",
        }
    )


def _room(topics: Topics) -> dict[str, dict[str, Any]]:
    occupancy = {"state_topic": topics.own("occupancy")}
    return {
        "occupancy": {
            "platform": "binary_sensor",
            "name": "Occupancy",
            "device_class": "occupancy",
            "value_template": "{{ {none: none, 0: 'OFF'}.get(value_json.count, 'ON') }}",
            **occupancy,
        },
        "count": {
            "platform": "sensor",
            "name": "Count",
            "icon": "mdi:account-multiple",
            "value_template": "{{ value_json.count }}",
            **_MEASUREMENT,
            **occupancy,
        },
        "who": {
            "platform": "sensor",
            "name": "Who is here",
            "icon": "mdi:account-group",
            "value_template": "{{ value_json.names | join(', ') | truncate(255, leeway=0) or 'nobody' }}",
            "json_attributes_topic": topics.own("occupancy"),
            **occupancy,
        },
        "stranger": {
            "platform": "binary_sensor",
            "name": "Stranger",
            "device_class": "occupancy",
            "icon": "mdi:account-question",
            "value_template": "{{ 'ON' if value_json.strangers else 'OFF' }}",
            **occupancy,
        },
        "event": {
            "platform": "event",
            "name": "Event",
            "state_topic": topics.own("event"),
            "event_types": get_args(EventType),
        },
    }


def _upkeep(topics: Topics, *, can_pause: bool) -> dict[str, dict[str, Any]]:
    """Describe the entities that are of most use while the camera is off, and so need only the daemon."""
    readings = {
        key: {**looks, "state_topic": topics.own("health"), "value_template": f"{{{{ value_json.{key} }}}}"}
        for key, looks in _DIAGNOSTICS.items()
    }
    readings["camera"] = {
        "name": "Camera",
        "icon": "mdi:cctv",
        "device_class": "enum",
        "options": get_args(CameraState),
        "state_topic": topics.own("camera"),
    }
    readings["gallery"] = {
        "name": "People enrolled",
        "icon": "mdi:account-box-multiple",
        "state_topic": topics.own("gallery"),
        "value_template": "{{ value_json.count }}",
        "json_attributes_topic": topics.own("gallery"),
    }
    components = {
        key: {"platform": "sensor", "entity_category": "diagnostic", **reading}
        for key, reading in readings.items()
    }
    if can_pause:
        components["pause"] = {
            "platform": "switch",
            "name": "Pause",
            "icon": "mdi:cctv-off",
            "state_topic": topics.own("camera"),
            "value_template": "{{ 'ON' if value == 'paused' else 'OFF' }}",
            "state_on": "ON",
            "state_off": "OFF",
            "command_topic": topics.own("command"),
            "payload_on": encode({"id": PREFIX, "action": "pause"}).decode(),
            "payload_off": encode({"id": PREFIX, "action": "resume"}).decode(),
        }
    daemon_up = {"availability": [{"topic": topics.own("status")}]}
    return {key: component | daemon_up for key, component in components.items()}


def _entity_id(platform: str, *words: str) -> str:
    return f"{platform}.{re.sub(r'[^a-z0-9]+', '_', ' '.join(words).lower()).strip('_')}"
