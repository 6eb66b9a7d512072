"""What the fits of all cues share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg

from edged.records.arrays import Floats

PRIORS = Path(__file__).parent.parent / "edged" / "profiles" / "priors"


def diagonalise(between: Floats, within: Floats, keep: int) -> Floats:
    """Find the [f, keep] projection that whitens `within` and makes `between` diagonal, largest first."""
    _, directions = scipy.linalg.eigh(between, within)
    return np.ascontiguousarray(directions[:, ::-1][:, :keep])


def save_prior(name: str, prior: Mapping[str, Floats]) -> None:
    """Write a prior where `load_prior` finds it."""
    arrays: dict[str, Any] = {key: np.asarray(array, np.float32) for key, array in prior.items()}
    np.savez_compressed(PRIORS / f"{name}.npz", **arrays)
