import os
import shutil
import subprocess
import sys

import numpy as np
import psutil
import pytest

from edged.errors import EdgedError
from edged.models import catalogue, runtime, shelf
from edged.models.networks import Networks
from tests.support.models import models_dir


def python(program, *arguments):
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True, env=environment
    ).stdout.strip()


def test_first_use_converts_without_loading_the_converters_and_needs_no_face_weights(tmp_path):
    for spec in catalogue.MEDIAPIPE:
        shutil.copy(shelf.original_path(models_dir(), spec), tmp_path)
    program = """
import sys, pathlib
from edged.models.networks import Networks
Networks(pathlib.Path(sys.argv[1])).warm_up(faces=False)
print(sorted({"onnx", "tflite", "pooch"} & set(sys.modules)))
"""
    assert python(program, tmp_path) == "[]"
    assert len(list(tmp_path.glob("*.onnx"))) == len(catalogue.MEDIAPIPE)


def test_telemetry_is_off_before_the_runtime_loads():
    program = """
import os, sys
seen = []
def note(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        seen.append(os.getenv("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(note)
import edged.models.networks
print(seen[0])
"""
    assert python(program) == "1"


def test_a_failed_fetch_on_first_use_is_passed_on(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(EdgedError, match="Cannot keep the networks in"):
        Networks(tmp_path / "file" / "models").warm_up(faces=False)


def test_a_network_is_opened_once_and_takes_a_view_of_a_picture():
    networks = Networks(models_dir())
    assert networks.face_mesh is networks.face_mesh
    view = np.random.default_rng(0).integers(0, 256, (300, 300, 3), dtype=np.uint8)[:192, :192, ::-1]
    np.testing.assert_array_equal(networks.face_mesh(view)[0], networks.face_mesh(view.copy())[0])


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_gpu_that_fails_to_load_is_not_reported_as_in_use(tmp_path, monkeypatch):
    if runtime.CUDA in runtime.onnxruntime.get_available_providers():
        pytest.skip("this runtime can really use a GPU")
    shutil.copy(shelf.find_converted(models_dir(), catalogue.FACE_MESH), tmp_path)
    monkeypatch.setattr(
        runtime.onnxruntime, "get_available_providers", lambda: [runtime.TENSORRT, runtime.CUDA, runtime.CPU]
    )
    networks = Networks(tmp_path)
    networks.face_mesh(np.zeros((192, 192, 3), np.uint8))
    assert networks.provider == runtime.CPU
    assert len(list((tmp_path / "engines").iterdir())) == 1


def test_providers_go_tensorrt_then_cuda_then_cpu_and_no_others(tmp_path):
    available = ["AzureExecutionProvider", runtime.CPU, runtime.CUDA, runtime.TENSORRT]
    chosen = dict(runtime.choose_providers(available, tmp_path))
    assert list(chosen) == [runtime.TENSORRT, runtime.CUDA, runtime.CPU]
    assert chosen[runtime.TENSORRT]["trt_engine_cache_path"] == str(tmp_path)


def test_a_network_starts_no_thread_that_could_spin():
    spec, process = catalogue.FACE_MESH, psutil.Process()
    path = shelf.find_converted(models_dir(), spec)
    runtime.open_session(path, accelerate=True)  # the runtime itself may start one
    before = {thread.id for thread in process.threads()}
    session = runtime.open_session(path, accelerate=True)
    session.run(None, {"crop": np.zeros((1, spec.size, spec.size, 3), np.uint8)})
    assert {thread.id for thread in process.threads()} <= before


def test_cuda_is_tried_when_tensorrt_cannot_load(monkeypatch, caplog):
    real, tried = runtime.onnxruntime.InferenceSession, []

    def without_a_gpu(model, options, *, providers, **others):
        tried.append(providers[0][0])
        if tried[-1] != runtime.CPU:
            raise RuntimeError("its library is missing")
        return real(model, options, providers=providers, **others)

    order = [runtime.TENSORRT, runtime.CUDA, runtime.CPU]
    monkeypatch.setattr(runtime.onnxruntime, "InferenceSession", without_a_gpu)
    monkeypatch.setattr(runtime.onnxruntime, "get_available_providers", lambda: order)
    runtime.open_session(shelf.find_converted(models_dir(), catalogue.FACE_MESH), accelerate=True)
    assert tried == order
    assert caplog.text.count("cannot be loaded") == 2
