"""The one place that opens ONNX Runtime."""

import os
from pathlib import Path
from typing import Any, TypeAlias

# The library reports home as it loads, so its own switch would come too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

Session: TypeAlias = onnxruntime.InferenceSession
Provider: TypeAlias = tuple[str, dict[str, Any]]

TENSORRT = "TensorrtExecutionProvider"
CUDA = "CUDAExecutionProvider"
CPU = "CPUExecutionProvider"

# More lets TensorRT try faster kernels, but a Jetson's GPU shares its memory with everything else.
TENSORRT_WORKSPACE_BYTES = 256 << 20
ERRORS_ONLY = 3


def choose_providers(available: list[str], engine_cache: Path | None) -> list[Provider]:
    """Order the providers that this build has: TensorRT, then CUDA, then the CPU."""
    tensorrt: dict[str, Any] = {"trt_fp16_enable": True, "trt_max_workspace_size": TENSORRT_WORKSPACE_BYTES}
    if engine_cache is not None:
        tensorrt |= {
            "trt_engine_cache_enable": True,
            "trt_timing_cache_enable": True,
            # An engine only fits the runtime that built it.
            "trt_engine_cache_path": str(engine_cache / onnxruntime.__version__),
        }
    cuda = {"arena_extend_strategy": "kSameAsRequested", "cudnn_conv_algo_search": "HEURISTIC"}
    wanted: list[Provider] = [(TENSORRT, tensorrt), (CUDA, cuda), (CPU, {})]
    return [provider for provider in wanted if provider[0] in available]


def open_session(
    model: bytes | Path, *, accelerate: bool = False, engine_cache: Path | None = None, threads: int = 1
) -> Session:
    """Open a graph on the CPU or, with `accelerate`, on the best provider at hand. Idle threads sleep."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = ERRORS_ONLY
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.inter_op.allow_spinning", "0")
    available = onnxruntime.get_available_providers() if accelerate else [CPU]
    return onnxruntime.InferenceSession(model, options, providers=choose_providers(available, engine_cache))
