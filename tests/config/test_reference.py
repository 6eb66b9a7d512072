import json

import jsonschema
import pytest
import yaml

from edged.config import Config, load_config
from edged.config.reference import commented_file, json_schema, markdown_table
from tests.support.repository import manual


def test_the_commented_file_means_the_same_as_no_file(tmp_path):
    (tmp_path / "c.yaml").write_text(commented_file(), encoding="utf-8")
    assert load_config(tmp_path / "c.yaml").model_dump() == Config().model_dump()


def test_the_schema_takes_the_commented_file_and_refuses_mistakes():
    schema = json.loads(json.dumps(json_schema()))
    jsonschema.validate(yaml.safe_load(commented_file()), schema)
    jsonschema.validate({"camera": {"source": 0, "ignore": [[[0, 0], [1, 0], [1, 1]]]}}, schema)
    for mistake in ({"nod": "a"}, {"camera": {"rotate": 45}}, {"identity": {"threshold": 2}}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(mistake, schema)


def test_the_manual_holds_the_table_that_the_schema_gives():
    assert f"\n\n{markdown_table()}\n\n" in manual("configuration.md"), (
        "replace the table with the output of `python -m edged.config.reference`"
    )
