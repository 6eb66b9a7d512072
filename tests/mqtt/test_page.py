"""docs/mqtt.md and its schema agree with each other. Other tests hold real messages to both."""

import json
import re

import pytest
from jsonschema import Draft202012Validator, ValidationError

from tests.support.contract import PAGE, RETAINED, SCHEMA, kind_on_page, validate

EXAMPLES = {
    kind_on_page(topic): json.loads(example)
    for topic, example in re.findall(r"^### `(.*?)`\n\n```json\n(.*?)```", PAGE, re.MULTILINE | re.DOTALL)
}


def test_every_documented_topic_has_a_schema():
    Draft202012Validator.check_schema(SCHEMA)
    assert RETAINED.keys() == {kind for kind in SCHEMA["$defs"] if not kind.startswith("_")}


@pytest.mark.parametrize("kind", sorted(RETAINED.keys() - {"status", "camera", "late"}))
def test_the_example_fits_the_schema_and_an_undocumented_key_does_not(kind):
    validate(kind, EXAMPLES[kind])
    with pytest.raises(ValidationError):
        validate(kind, EXAMPLES[kind] | {"extra": 1})
