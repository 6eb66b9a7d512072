import json
import stat

from edged.models.runtime import open_session
from edged.simulator import skeletons
from tests.support.cli import write_config


def test_the_exported_graph_opens_and_holds_the_enrolled_people(tmp_path, edged):
    config, graph = write_config(tmp_path), tmp_path / "household.onnx"
    edged("-c", config, "enroll", "Zoë", skeletons.write_walk(tmp_path / "walk.jsonl", 1))
    edged("-c", config, "models", "export", graph)
    session = open_session(graph)
    assert json.loads(session.get_modelmeta().custom_metadata_map["columns"]) == ["Zoë", None]
    assert not any(entry.name.startswith("person") for entry in session.get_inputs())
    assert stat.S_IMODE(graph.stat().st_mode) == 0o600


def test_the_graph_for_nobody_can_go_to_standard_output(edged):
    assert open_session(edged("models", "export", "-", encoding=None).stdout).get_outputs()


def test_a_place_that_cannot_be_written_is_named(tmp_path, edged):
    assert f"Cannot write {tmp_path}" in edged("models", "export", tmp_path, status=1).stderr
