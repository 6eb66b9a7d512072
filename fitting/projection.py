"""The projection that every cue's prior starts from."""

import numpy as np
import scipy.linalg

from edged.records.arrays import Floats


def diagonalise(between: Floats, within: Floats, keep: int) -> Floats:
    """Find the [f, keep] projection that makes `within` the identity and `between` diagonal, largest first."""
    _, directions = scipy.linalg.eigh(between, within)
    return np.ascontiguousarray(directions[:, ::-1][:, :keep])
