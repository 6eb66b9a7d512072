"""dlib's face ResNet to layers. Its file holds the weights in order; the network's shape is written here."""

import math

import numpy as np

from edged.models.catalogue import Spec
from edged.models.convert import layers
from edged.models.convert.layers import Layer
from edged.records.arrays import Floats

# Whether each residual block halves the map. The file gives the channels.
_HALVES = (False,) * 3 + (True,) + (False,) * 3 + (True, False, False) * 2 + (True,)


class _Reader:
    """Walks dlib's serialisation, skipping to the layers that have weights."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._at = 0

    def skip_to(self, tag: bytes) -> None:
        self._at = self._content.index(tag, self._at) + len(tag)

    def integers(self, count: int) -> list[int]:
        """Read integers that are not negative: each is its length, then its bytes, least first."""
        values = []
        for _ in range(count):
            start = self._at + 1
            self._at = start + (self._content[self._at] & 0x0F)
            values.append(int.from_bytes(self._content[start : self._at], "little"))
        return values

    def tensor(self) -> Floats:
        _version, *shape = self.integers(5)
        values = np.frombuffer(self._content, "<f4", math.prod(shape), self._at)
        self._at += values.nbytes
        return values.astype(np.float64)


def _convolution(reader: _Reader, x: Layer) -> Layer:
    """Read a convolution and the affine layer after it, as one layer."""
    reader.skip_to(b"con_4")
    values = reader.tensor()
    filters, rows, columns, stride, _, margin, _ = reader.integers(7)
    weights, bias = values[:-filters].reshape(filters, -1, rows, columns), values[-filters:]
    reader.skip_to(b"affine_")
    gain, shift = reader.tensor().reshape(2, filters)
    pads = (margin, margin, margin, margin)
    return layers.convolve(x, weights * gain[:, None, None, None], bias * gain + shift, stride, pads)


def _grown(x: Layer, other: Layer) -> Layer:
    """Pad a map with zeros wherever the other is larger, as dlib does before it adds them."""
    missing = tuple(max(theirs - ours, 0) for ours, theirs in zip(x.shape, other.shape, strict=True))
    return layers.pad(x, (0, 0, 0, 0), missing)


def read_dlib(spec: Spec, content: bytes) -> list[Layer]:
    """Return the layer that gives the embedding."""
    reader = _Reader(content)
    x = layers.pool("MaxPool", layers.relu(_convolution(reader, layers.picture(spec))), 3, 2)
    for halves in _HALVES:
        residual = _convolution(reader, layers.relu(_convolution(reader, x)))
        shortcut = layers.pool("AveragePool", x, 2, 2) if halves else x
        x = layers.relu(layers.add(_grown(residual, shortcut), _grown(shortcut, residual)))
    x = layers.pool("AveragePool", x, x.shape[2], 1)
    reader.skip_to(b"fc_2")
    outputs, inputs = reader.integers(2)
    weights = reader.tensor().reshape(inputs, outputs).T[:, :, None, None]
    return [layers.reshape(layers.convolve(x, weights, np.zeros(outputs)), spec.outputs[0].shape)]
