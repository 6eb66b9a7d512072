"""Layers to an ONNX file."""

from collections.abc import Sequence

from onnx import NodeProto, TensorProto, helper, numpy_helper

from edged.models.catalogue import Spec
from edged.models.convert.layers import Layer

# The oldest that hold every operator we use, so that a Jetson's older runtime reads the file too.
OPSET = 13
IR_VERSION = 7


def in_order(outputs: Sequence[Layer]) -> list[Layer]:
    """List the layers that the outputs need, each after its inputs. All others are thereby pruned."""
    ordered: dict[Layer, None] = {}
    pending = list(outputs)
    while pending:
        waiting = [x for x in pending[-1].inputs if isinstance(x, Layer) and x not in ordered]
        if waiting:
            pending += waiting
        else:
            ordered[pending.pop()] = None
    return list(ordered)


def write_onnx(spec: Spec, outputs: Sequence[Layer]) -> bytes:
    """Serialise a network whose one input is called `crop`."""
    ordered = in_order(outputs)
    first = next(layer for layer in ordered if layer.op == "Input")
    layers = [layer for layer in ordered if layer is not first]
    names = {first: "crop"} | {layer: f"{layer.op}{number}" for number, layer in enumerate(layers)}
    nodes: list[NodeProto] = []
    constants: list[TensorProto] = []
    for layer in layers:
        inputs = []
        for place, value in enumerate(layer.inputs):
            if isinstance(value, Layer):
                inputs.append(names[value])
            elif value.size == 0:
                inputs.append("")  # an optional input, left out
            else:
                constants.append(numpy_helper.from_array(value, f"{names[layer]}.{place}"))
                inputs.append(constants[-1].name)
        nodes.append(helper.make_node(layer.op, inputs, [names[layer]], **layer.attributes))
    graph = helper.make_graph(
        nodes,
        spec.name,
        [helper.make_tensor_value_info("crop", TensorProto.UINT8, first.shape)],
        [helper.make_tensor_value_info(names[layer], TensorProto.FLOAT, layer.shape) for layer in outputs],
        constants,
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)
    return bytes(model.SerializeToString())
