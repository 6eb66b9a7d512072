"""The converted networks against their makers' own runtimes."""

import cv2
import dlib
import numpy as np
import onnx
import pytest
from ai_edge_litert.interpreter import Interpreter

from edged.models import catalogue, runtime, shelf
from edged.models.networks import Network
from edged.simulator.cast import MIDDLING
from edged.simulator.play import Play, Walk
from tests.support.models import models_dir

each_mediapipe_network = pytest.mark.parametrize("spec", catalogue.MEDIAPIPE, ids=lambda spec: spec.name)


def crops(size):
    """A whole figure, its face, noise, and the extremes, at which wrong padding shows."""
    picture = Play([Walk(MIDDLING, ((0, 0, 0.5), (1, 0, 0.5)))], 1, 1080, 1080).picture(0)[..., ::-1]
    drawn = [cv2.resize(part, (size, size)) for part in (picture, picture[230:390, 460:620])]
    noise = np.random.default_rng(0).integers(0, 256, (size, size, 3), dtype=np.uint8)
    return [*drawn, noise, np.zeros_like(noise), np.full_like(noise, 255)]


def ours(spec):
    return Network(spec, runtime.open_session(shelf.find_converted(models_dir(), spec), accelerate=True))


@each_mediapipe_network
def test_a_converted_network_agrees_with_litert(spec):
    network = ours(spec)
    oracle = Interpreter(str(shelf.original_path(models_dir(), spec)))
    oracle.allocate_tensors()
    for crop in crops(spec.size):
        normalised = ((crop - np.array(spec.mean)) / spec.spread).astype(np.float32)
        oracle.set_tensor(oracle.get_input_details()[0]["index"], normalised[None])
        oracle.invoke()
        for output, result in zip(spec.outputs, network(crop), strict=True):
            expected = oracle.get_tensor(oracle.get_output_details()[output.index]["index"])
            assert result.shape == output.shape
            # The two add in different orders, and some eighty layers amplify the rounding.
            rounding = 1e-3 * max(1, np.abs(expected).max())
            np.testing.assert_allclose(result, expected.reshape(output.shape), atol=rounding)


def test_the_face_embedding_agrees_with_dlib():
    spec = catalogue.FACE_EMBEDDER
    network = ours(spec)
    oracle = dlib.face_recognition_model_v1(str(shelf.original_path(models_dir(), spec)))
    for crop in crops(spec.size):
        np.testing.assert_allclose(network(crop)[0], oracle.compute_face_descriptor(crop), atol=1e-4)


@pytest.mark.parametrize("spec", catalogue.ALL, ids=lambda spec: spec.name)
def test_a_converted_network_is_valid_onnx_without_the_slow_operators(spec):
    model = onnx.load(shelf.find_converted(models_dir(), spec))
    onnx.checker.check_model(model, full_check=True)
    assert not {node.op_type for node in model.graph.node} & {"Pad", "PRelu", "Mul"}


def test_the_pose_mask_and_heat_map_are_pruned():
    model = onnx.load(shelf.find_converted(models_dir(), catalogue.POSE_LANDMARKS))
    assert "Resize" not in {node.op_type for node in model.graph.node}
