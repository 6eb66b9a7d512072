"""One folder of converted networks for all tests, kept between runs."""

import functools
import importlib.util
import os
from pathlib import Path

import platformdirs

from edged.models.fetch import fetch
from edged.models.networks import Networks


def dlib_folder() -> Path:
    """The folder of a test package that holds dlib's own files, so that no test needs GitHub."""
    package = importlib.util.find_spec("face_recognition_models")
    return Path(package.origin).parent / "models"


@functools.cache
def models_dir() -> Path:
    """A `models_dir` with every network ready. Tests must not change it."""
    folder = Path(
        os.environ.get("EDGED_TEST_MODELS") or platformdirs.user_cache_path("edged") / "test-models"
    )
    fetch(folder, folder=dlib_folder())
    return folder


@functools.cache
def networks() -> Networks:
    return Networks(models_dir())
