"""MediaPipe's TensorFlow Lite files to layers. It reads the operators that those files use, and no more."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import tflite
from numpy.typing import NDArray

from edged.models.catalogue import Spec
from edged.models.convert import layers
from edged.models.convert.layers import Layer, Pads
from edged.models.convert.tflite_constants import read_constant

_ACTIVATIONS: dict[int, Callable[[Layer], Layer]] = {
    tflite.ActivationFunctionType.NONE: lambda x: x,
    tflite.ActivationFunctionType.RELU: layers.relu,
    tflite.ActivationFunctionType.RELU6: layers.relu6,
}


@dataclass(frozen=True)
class _Call:
    """One operator, with its inputs sorted by kind and its result's shape in TensorFlow's order."""

    operator: tflite.Operator
    maps: list[Layer]
    constants: list[NDArray[Any]]
    shape: tuple[int, ...]

    def options(self, kind: type) -> tflite.Conv2DOptions:
        table, options = self.operator.BuiltinOptions(), kind()
        options.Init(table.Bytes, table.Pos)
        return options

    def pads(self, kernel: int, stride: int) -> Pads:
        """Find the padding that gives the result its size. TensorFlow puts an odd pixel last."""
        rows, columns = (
            max((after - 1) * stride + kernel - before, 0)
            for before, after in zip(self.maps[0].shape[2:], self.shape[1:3], strict=True)
        )
        return rows // 2, columns // 2, rows - rows // 2, columns - columns // 2


def _convolution(call: _Call, kind: type, axes: tuple[int, ...]) -> Layer:
    options, (weights, bias) = call.options(kind), call.constants
    stride = options.StrideH()
    x = layers.convolve(
        call.maps[0], weights.transpose(axes), bias, stride, call.pads(weights.shape[1], stride)
    )
    return _ACTIVATIONS[options.FusedActivationFunction()](x)


def _add(call: _Call) -> Layer:
    return _ACTIVATIONS[call.options(tflite.AddOptions).FusedActivationFunction()](layers.add(*call.maps))


def _pad(call: _Call) -> Layer:
    before, after = call.constants[0][[0, 3, 1, 2]].T.tolist()
    return layers.pad(call.maps[0], tuple(before), tuple(after))


def _max_pool(call: _Call) -> Layer:
    options = call.options(tflite.Pool2DOptions)
    kernel, stride = options.FilterHeight(), options.StrideH()
    return layers.pool("MaxPool", call.maps[0], kernel, stride, call.pads(kernel, stride))


def _depth_to_space(call: _Call) -> Layer:
    _, height, width, channels = call.shape
    attributes = {"blocksize": call.options(tflite.DepthToSpaceOptions).BlockSize(), "mode": "DCR"}
    return Layer("DepthToSpace", (1, channels, height, width), (call.maps[0],), attributes)


def _resize(call: _Call) -> Layer:
    _, height, width, channels = call.shape
    x = call.maps[0]
    centred = call.options(tflite.ResizeBilinearOptions).HalfPixelCenters()
    attributes = {
        "mode": "linear",
        "coordinate_transformation_mode": "half_pixel" if centred else "asymmetric",
    }
    scales = np.array([1, 1, height / x.shape[2], width / x.shape[3]], np.float32)
    return Layer("Resize", (1, channels, height, width), (x, np.empty(0), scales), attributes)


_OPERATORS: dict[str, Callable[[_Call], Layer]] = {
    "CONV_2D": lambda call: _convolution(call, tflite.Conv2DOptions, (0, 3, 1, 2)),
    "DEPTHWISE_CONV_2D": lambda call: _convolution(call, tflite.DepthwiseConv2DOptions, (3, 0, 1, 2)),
    "ADD": _add,
    "PAD": _pad,
    "RELU": lambda call: layers.relu(call.maps[0]),
    "PRELU": lambda call: layers.prelu(call.maps[0], call.constants[0].ravel()),
    "LOGISTIC": lambda call: Layer("Sigmoid", call.maps[0].shape, (call.maps[0],)),
    "MAX_POOL_2D": _max_pool,
    "DEPTH_TO_SPACE": _depth_to_space,
    "RESIZE_BILINEAR": _resize,
    "RESHAPE": lambda call: layers.reshape(layers.channels_last(call.maps[0]), call.shape),
    "CONCATENATION": lambda call: Layer("Concat", call.shape, tuple(call.maps), {"axis": 1}),
}


def read_tflite(spec: Spec, content: bytes) -> list[Layer]:
    """Return the layers that give the outputs which `spec` names."""
    model = tflite.Model.GetRootAsModel(content, 0)
    graph = model.Subgraphs(0)
    values: dict[int, Layer | NDArray[Any]] = {graph.Inputs(0): layers.picture(spec)}
    for number in range(graph.OperatorsLength()):
        operator = graph.Operators(number)
        name = tflite.opcode2name(model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode())
        inputs = [
            values[index] if index in values else read_constant(model, graph.Tensors(index))
            for index in operator.InputsAsNumpy().tolist()
        ]
        maps = [value for value in inputs if isinstance(value, Layer)]
        constants = [value for value in inputs if not isinstance(value, Layer)]
        result = operator.Outputs(0)
        if name in {"DEQUANTIZE", "DENSIFY"}:
            values[result] = constants[0].astype(np.float32)
        else:
            shape = tuple(graph.Tensors(result).ShapeAsNumpy().tolist())
            values[result] = _OPERATORS[name](_Call(operator, maps, constants, shape))
    results = {index: value for index, value in values.items() if isinstance(value, Layer)}
    return [layers.reshape(results[graph.Outputs(output.index)], output.shape) for output in spec.outputs]
