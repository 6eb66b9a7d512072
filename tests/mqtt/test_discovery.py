"""What can be checked without Home Assistant. `make test-home-assistant` runs the real one."""

import json
import re

from hypothesis import given
from hypothesis import strategies as st

from edged.config import Config
from edged.mqtt import discovery
from edged.mqtt.topics import Topics, wildcard_in
from tests.support.contract import SCHEMA
from tests.support.link import HOUSEHOLD


def components(names=HOUSEHOLD, **mqtt):
    config = Config(node="hall", mqtt=mqtt)
    return json.loads(discovery.device(config, Topics("edged", "hall"), names))["components"]


parts = st.tuples(*[st.text("ab_-/ é李", min_size=1, max_size=4)] * 2)


@given(parts, parts)
def test_any_base_and_node_give_a_valid_id_of_their_own(one, other):
    assert re.fullmatch(r"[a-zA-Z0-9_-]+", discovery.identifier(*one))
    assert (discovery.identifier(*one) == discovery.identifier(*other)) == (one == other)


def test_the_pause_switch_exists_only_where_pausing_is_allowed():
    assert "pause" not in components(commands=["forget"])
    assert json.loads(components(commands=["pause"])["pause"]["payload_off"])["action"] == "resume"


def test_people_named_like_entities_do_not_replace_them():
    described = components({key: key for key in components({})})
    assert len({component["unique_id"] for component in described.values()}) == 2 * len(components({}))


def test_a_name_never_enters_a_template():
    name = "{{ 6 * 7 }}"
    for component in components({"x": name}).values():
        assert all(name not in str(value) for key, value in component.items() if key != "name")


def test_the_entities_know_the_documented_events_and_readings():
    definitions = SCHEMA["$defs"]
    assert components()["event"]["event_types"] == definitions["event"]["properties"]["event_type"]["enum"]
    assert set(discovery.HEALTH_KEYS) <= set(definitions["health"]["required"])


def test_a_wildcard_stands_for_one_level():
    found = [wildcard_in(topic, "a/+/c") for topic in ("a/b/c", "a/b/b/c", "x/b/c", "a/b")]
    assert found == ["b", None, None, None]
