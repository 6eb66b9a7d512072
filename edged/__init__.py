"""Tells a home who is in the room."""

import os

__version__ = "0.1.0"

# These libraries read their settings once, on import, so the settings must be in place before any of them.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are small, and idle BLAS threads spin
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
