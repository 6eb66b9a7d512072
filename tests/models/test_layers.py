"""Each rewrite gives what the plain formula gives."""

import dataclasses

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edged.models import catalogue, runtime
from edged.models.convert import layers
from edged.models.convert.writer import write_onnx

SPEC = dataclasses.replace(catalogue.FACE_DETECTOR, size=6)
CROP = np.random.default_rng(0).integers(0, 256, (1, 6, 6, 3), dtype=np.uint8)
PLANES = (CROP.transpose(0, 3, 1, 2) - 127.5) / 127.5


def run(layer):
    return runtime.open_session(write_onnx(SPEC, [layer])).run(None, {"crop": CROP})[0]


@given(st.lists(st.floats(-2, 2, width=32), min_size=3, max_size=3))
def test_prelu_holds_for_slopes_of_any_size_and_sign(slopes):
    slopes = np.array(slopes, np.float32)
    expected = np.where(PLANES > 0, PLANES, PLANES * slopes[:, None, None])
    np.testing.assert_allclose(run(layers.prelu(layers.picture(SPEC), slopes)), expected, atol=1e-5)


@given(*[st.tuples(st.just(0), *[st.integers(0, 2)] * 3)] * 2)
def test_a_padded_shortcut_is_surrounded_by_zeros(before, after):
    padded = layers.pad(layers.picture(SPEC), before, after)
    expected = 2 * np.pad(PLANES, list(zip(before, after, strict=True)))
    np.testing.assert_allclose(run(layers.add(padded, padded)), expected, atol=1e-5)
