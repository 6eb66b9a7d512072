"""The constants of a TensorFlow Lite file, dense or sparse, as arrays."""

from typing import Any

import numpy as np
import tflite
from numpy.typing import NDArray

_ELEMENTS = {
    tflite.TensorType.FLOAT32: "<f4",
    tflite.TensorType.FLOAT16: "<f2",
    tflite.TensorType.INT32: "<i4",
}
_INDEX_VECTORS = {
    tflite.SparseIndexVector.Int32Vector: tflite.Int32Vector,
    tflite.SparseIndexVector.Uint16Vector: tflite.Uint16Vector,
    tflite.SparseIndexVector.Uint8Vector: tflite.Uint8Vector,
}


def read_constant(model: tflite.Model, tensor: tflite.Tensor) -> NDArray[Any]:
    """Return a tensor's stored values in its own shape."""
    values = model.Buffers(tensor.Buffer()).DataAsNumpy().view(_ELEMENTS[tensor.Type()])
    shape = tuple(tensor.Shape(axis) for axis in range(tensor.ShapeLength()))
    sparsity = tensor.Sparsity()
    return np.reshape(values, shape) if sparsity is None else _densify(values, shape, sparsity)


def _indices(kind: int, table: tflite.Int32Vector) -> NDArray[np.int64]:
    vector = _INDEX_VECTORS[kind]()
    vector.Init(table.Bytes, table.Pos)
    return np.asarray(vector.ValuesAsNumpy(), np.int64)


def _densify(
    values: NDArray[Any], shape: tuple[int, ...], sparsity: tflite.SparsityParameters
) -> NDArray[Any]:
    """Expand a tensor stored axis by axis, each either whole or as compressed rows."""
    places = np.zeros(1, np.int64)  # the flat index of every stored slice, over the axes walked so far
    for axis, length in enumerate(shape):
        level = sparsity.DimMetadata(axis)
        if level.Format() == tflite.DimensionType.DENSE:
            places = (places[:, None] * length + np.arange(length)).ravel()
        else:
            counts = np.diff(_indices(level.ArraySegmentsType(), level.ArraySegments()))
            places = np.repeat(places, counts) * length + _indices(
                level.ArrayIndicesType(), level.ArrayIndices()
            )
    dense = np.zeros(shape, values.dtype)
    dense.flat[places] = values
    return dense
