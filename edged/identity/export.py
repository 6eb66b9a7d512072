"""The scoring graph with the enrolled people baked in, for use outside edged."""

import json

import onnx

from edged.errors import EdgedError
from edged.identity.beliefs import believe
from edged.identity.graphs import parse_graph
from edged.identity.household import Household
from edged.identity.scoring import VisitScorer, people_inputs
from edged.profiles.clothes import ClothesCue


def export_graph(household: Household) -> bytes:
    """Give an ONNX file whose inputs are the tracks alone. Its metadata names the columns and the blocks."""
    model, scorer = parse_graph(household.model), household.scorer
    if isinstance(scorer, VisitScorer):
        every = [block for cue in household.cues.values() for block in cue.blocks] or ClothesCue.blocks
        beliefs = list(scorer.beliefs.values()) or [
            believe(block, [[]] * len(household.ids)) for block in every
        ]
        baked = people_inputs(beliefs)
        blocks = {each.block.name: len(each.block.between) for each in beliefs}
        columns: list[str | None] = [*household.labels, None]
    elif scorer.inputs:
        name, baked = next(iter(scorer.inputs.items()))
        blocks = {name: baked["centre" if household.model == "shared" else "person_mean"].shape[-1]}
        columns = [household.labels[index] for index in scorer.members[name]]
    else:
        raise EdgedError(f"The model {household.model} has no graph while nobody is enrolled. Enrol someone.")
    for entry in [entry for entry in model.graph.input if entry.name in baked]:
        model.graph.input.remove(entry)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in baked.items())
    onnx.helper.set_model_props(
        model, {"model": household.model, "columns": json.dumps(columns), "blocks": json.dumps(blocks)}
    )
    return bytes(model.SerializeToString())
