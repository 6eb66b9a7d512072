"""A network as a graph of layers on [1, channels, height, width] maps.

The constructors fold what they can into the convolution next to them, since ONNX Runtime's fast kernels
work on a blocked layout that any other layer makes it leave and enter again.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from edged.models.catalogue import Spec
from edged.records.arrays import Floats

Pads = tuple[int, int, int, int]  # top, left, bottom, right
NO_PADS: Pads = (0, 0, 0, 0)

# Large layers on small maps hold most of a network's weights and do little of its work. Kept in 16 bits, and
# widened for each run, they save 20 MB in all for 3 to 7% more time. MediaPipe's have only 16 bits to begin
# with, and an embedding moves by about 5e-5.
MANY_WEIGHTS, SMALL_MAP = 50_000, 8


@dataclass(frozen=True, eq=False)
class Layer:
    """One ONNX operator with its result's shape. Inputs are other layers or constants."""

    op: str
    shape: tuple[int, ...]
    inputs: tuple["Layer | NDArray[Any]", ...] = ()
    attributes: dict[str, Any] = field(default_factory=dict)

    @property
    def source(self) -> "Layer":
        first = self.inputs[0]
        if not isinstance(first, Layer):
            raise TypeError(f"{self.op} starts from a constant")
        return first

    @property
    def channels(self) -> int:
        return self.shape[1]


def picture(spec: Spec) -> Layer:
    """Take a [size, size, 3] crop of bytes, and normalise it as the network expects."""
    side = spec.size
    crop = Layer("Input", (1, side, side, 3))
    # TensorRT takes bytes only if the first thing done to them is a cast.
    x = Layer("Cast", crop.shape, (crop,), {"to": TensorProto.FLOAT})
    x = Layer("Transpose", (1, 3, side, side), (x,), {"perm": (0, 3, 1, 2)})
    if any(spec.mean):
        x = Layer("Sub", x.shape, (x, np.array(spec.mean, np.float32).reshape(1, 3, 1, 1)))
    return Layer("Mul", x.shape, (x, np.array(1 / spec.spread, np.float32)))


def _slid(x: Layer, kernel: int, stride: int, pads: Pads) -> tuple[int, int]:
    height, width = x.shape[2] + pads[0] + pads[2], x.shape[3] + pads[1] + pads[3]
    return (height - kernel) // stride + 1, (width - kernel) // stride + 1


def convolve(x: Layer, weights: Floats, bias: Floats, stride: int = 1, pads: Pads = NO_PADS) -> Layer:
    """Convolve with [out, in / groups, k, k] weights, taking in any padding or scaling just before."""
    if x.op == "Pad" and x.channels == x.source.channels:
        _, _, top, left, _, _, bottom, right = np.asarray(x.inputs[1]).tolist()
        pads = (pads[0] + top, pads[1] + left, pads[2] + bottom, pads[3] + right)
        x = x.source
    if x.op == "Mul":
        x, weights = x.source, weights * np.asarray(x.inputs[1])
    kernel = weights.shape[2]
    if x.op == "Resize" and kernel == stride == 1 and pads == NO_PADS:
        # Both are linear and act on different axes, so the convolution may run on the smaller map.
        small = convolve(x.source, weights, bias)
        return replace(x, shape=(1, small.channels, *x.shape[2:]), inputs=(small, *x.inputs[1:]))
    if x.shape[2:] == (1, 1) and kernel == 3 and pads == (1, 1, 1, 1):
        return convolve(x, weights[:, :, 1:2, 1:2], bias)  # the other taps only ever meet padding
    attributes = {
        "kernel_shape": (kernel, kernel),
        "strides": (stride, stride),
        "pads": pads,
        "group": x.channels // weights.shape[1],
    }
    shape = (1, len(weights), *_slid(x, kernel, stride, pads))
    kept: Layer | Floats = weights.astype(np.float32)
    if weights.size > MANY_WEIGHTS and shape[2] <= SMALL_MAP:
        kept = Layer("Cast", weights.shape, (weights.astype(np.float16),), {"to": TensorProto.FLOAT})
    return Layer("Conv", shape, (x, kept, bias.astype(np.float32)), attributes)


def pool(op: str, x: Layer, kernel: int, stride: int, pads: Pads = NO_PADS) -> Layer:
    """Apply `MaxPool` or `AveragePool`."""
    attributes = {"kernel_shape": (kernel, kernel), "strides": (stride, stride), "pads": pads}
    return Layer(op, (1, x.channels, *_slid(x, kernel, stride, pads)), (x,), attributes)


def pad(x: Layer, before: tuple[int, ...], after: tuple[int, ...]) -> Layer:
    """Surround a map with zeros, by so many on each of its four axes."""
    if not any(before + after):
        return x
    shape = tuple(map(sum, zip(x.shape, before, after, strict=True)))
    return Layer("Pad", shape, (x, np.array(before + after, np.int64)))


def add(a: Layer, b: Layer) -> Layer:
    """Add two maps of one shape."""
    return Layer("Add", a.shape, (_blocked(a), _blocked(b)))


def _blocked(x: Layer) -> Layer:
    """Write padding as a convolution that copies, which stays in the blocked layout and takes in the sum."""
    if x.op != "Pad":
        return x
    _, ahead, top, left, _, _, bottom, right = np.asarray(x.inputs[1]).tolist()
    copy = np.eye(x.channels, x.source.channels, -ahead)[:, :, None, None]
    return convolve(x.source, copy, np.zeros(x.channels), pads=(top, left, bottom, right))


def relu(x: Layer) -> Layer:
    """Clip at zero."""
    return Layer("Relu", x.shape, (x,))


def relu6(x: Layer) -> Layer:
    """Clip at zero and at six."""
    return Layer("Clip", x.shape, (x, np.array(0, np.float32), np.array(6, np.float32)))


def prelu(x: Layer, slopes: Floats) -> Layer:
    """Scale each channel's negative values by its slope, as `slope * x + (1 - slope) * relu(x)`.

    The runtime's own PRelu goes value by value, and is slower than the rest of the face mesh together.
    """
    rest = 1 - slopes
    # Scaling first lets the runtime clip in the same pass, but only keeps the result if no sign flips.
    rising = relu(_scale(x, rest)) if (rest >= 0).all() else _scale(relu(x), rest)
    return add(_scale(x, slopes), rising)


def _scale(x: Layer, gains: Floats) -> Layer:
    """Multiply each channel. Unlike Mul, a batch normalisation has a kernel for the blocked layout."""
    zeros, ones = np.zeros_like(gains), np.ones_like(gains)
    return Layer("BatchNormalization", x.shape, (x, gains, zeros, zeros, ones), {"epsilon": 0.0})


def reshape(x: Layer, shape: tuple[int, ...]) -> Layer:
    """Give the same values another shape."""
    if x.op == "Reshape":
        x = x.source
    return Layer("Reshape", shape, (x, np.array(shape, np.int64)))


def channels_last(x: Layer) -> Layer:
    """Order a map's values as TensorFlow does."""
    _, channels, height, width = x.shape
    if height * width == 1 or channels == 1:
        return x
    return Layer("Transpose", (1, height, width, channels), (x,), {"perm": (0, 2, 3, 1)})
