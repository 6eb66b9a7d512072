"""The one place that opens ONNX Runtime."""

import ctypes
import functools
import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import onnxruntime

from edged.files import make_folder

log = logging.getLogger(__name__)

Session: TypeAlias = onnxruntime.InferenceSession
Provider: TypeAlias = tuple[str, dict[str, Any]]

TENSORRT = "TensorrtExecutionProvider"
CUDA = "CUDAExecutionProvider"
CPU = "CPUExecutionProvider"

# More lets TensorRT try faster kernels, but a Jetson's GPU shares its memory with everything else.
TENSORRT_WORKSPACE_BYTES = 256 << 20
ERRORS_ONLY = 3
# Room for any one run, of which only the pages in use count. Growing by steps would leave each step behind.
ARENA_BYTES = 32 << 20
# These would widen once and for all the weights that a network keeps in 16 bits.
_WIDENERS = ["ConstantFolding", "FuseFp16InitializerToFp32NodeTransformer"]


def choose_providers(available: list[str], engine_cache: Path | None) -> list[Provider]:
    """Order the providers that this build has: TensorRT, then CUDA, then the CPU."""
    tensorrt: dict[str, Any] = {"trt_fp16_enable": True, "trt_max_workspace_size": TENSORRT_WORKSPACE_BYTES}
    if engine_cache is not None:
        tensorrt |= {
            "trt_engine_cache_enable": True,
            "trt_timing_cache_enable": True,
            "trt_engine_cache_path": str(engine_cache),
        }
    cuda = {"arena_extend_strategy": "kSameAsRequested", "cudnn_conv_algo_search": "HEURISTIC"}
    wanted: list[Provider] = [(TENSORRT, tensorrt), (CUDA, cuda), (CPU, {})]
    return [provider for provider in wanted if provider[0] in available]


def has_gpu() -> bool:
    """Tell whether this build of the runtime can use a GPU."""
    return len(choose_providers(onnxruntime.get_available_providers(), None)) > 1


def open_session(
    model: bytes | Path, *, accelerate: bool = False, engine_cache: Path | None = None
) -> Session:
    """Open a graph on the CPU, or with `accelerate` a network on the best provider."""
    _share_one_arena()
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.use_env_allocators", "1")
    # A network's one large block would lie beside what its first run has used.
    options.enable_mem_pattern = not accelerate
    options.intra_op_num_threads = 1  # on networks this small, a second thread adds far more CPU than speed
    options.log_severity_level = ERRORS_ONLY
    available = onnxruntime.get_available_providers() if accelerate else [CPU]
    if engine_cache is not None and TENSORRT in available:
        # An engine only fits the software that built it, and a new JetPack brings a new kernel.
        engine_cache /= f"{onnxruntime.__version__}-{os.uname().release}"
        make_folder(engine_cache)
    session = _on_first_that_loads(
        lambda providers: onnxruntime.InferenceSession(
            model,
            options,
            providers=providers,
            enable_fallback=False,
            disabled_optimizers=_WIDENERS if accelerate else [],
        ),
        choose_providers(available, engine_cache),
    )
    _return_freed_memory()
    return session


def _on_first_that_loads(load: Callable[[list[Provider]], Session], providers: list[Provider]) -> Session:
    """Step down the list. The runtime's own way prints to standard output, and in 1.23 it skips CUDA."""
    try:
        return load(providers)
    except (RuntimeError, ValueError) as error:
        if len(providers) == 1:
            raise
        log.warning("%s cannot be loaded, so %s is tried. -v says why.", providers[0][0], providers[1][0])
        log.debug("%s", error)
    return _on_first_that_loads(load, providers[1:])


@functools.cache
def _share_one_arena() -> None:
    """Let all sessions work in the same scratch memory, since they take turns."""
    cpu = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    onnxruntime.create_and_register_allocator(
        cpu, onnxruntime.OrtArenaCfg({"initial_chunk_size_bytes": ARENA_BYTES})
    )


def _return_freed_memory() -> None:
    """Loading copies the weights several times, and glibc keeps what is freed unless it is asked."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
