"""What docs/mqtt.md and its schema promise of every message."""

import copy
import json
import re

from jsonschema import Draft202012Validator

from tests.support.repository import manual

PAGE = manual("mqtt.md")
SCHEMA = json.loads(manual("mqtt.schema.json"))


def kind_of(topic: str) -> str:
    """Name the schema of a topic under a one-level base."""
    _, node, name, *_ = topic.split("/")
    return "people" if node == "people" else name


def kind_on_page(topic: str) -> str:
    """The page leaves out the base and the node where a topic has both."""
    return kind_of(topic if topic.startswith("<") else f"base/node/{topic}")


RETAINED = {
    kind_on_page(topic): retained == "yes"
    for topic, retained in re.findall(r"^\| `(.*?)` \| (yes|no) \|", PAGE, re.MULTILINE)
}


def validate(kind: str, value) -> None:
    """Hold a payload to the schema, and refuse the keys that it does not list too."""
    schema = copy.deepcopy(SCHEMA) | {"$ref": f"#/$defs/{kind}"}
    for definition in schema["$defs"].values():
        definition["additionalProperties"] = "properties" not in definition
    Draft202012Validator(schema).validate(value)


def assert_documented(messages) -> set[str]:
    """Check every message of the daemon among `messages`, and give the kinds that there were."""
    ours = [message for message in messages if not message.topic.startswith("homeassistant/")]
    for message in ours:
        kind = kind_of(message.topic)
        assert kind in RETAINED, f"{message.topic} is not in docs/mqtt.md"
        if message.value is not None and kind != "command":
            assert message.qos == 1
            validate(kind, message.value)
    return {kind_of(message.topic) for message in ours}
