"""Fit the face cue's prior on FRMDB, ORL and the London set: `python -m fitting.face DATA`."""

import sys
from pathlib import Path

from edged.config import load_config
from edged.models.networks import Networks
from fitting.face_prior import fit_prior
from fitting.face_samples import collect
from fitting.projection import save_prior

if __name__ == "__main__":
    save_prior("face", fit_prior(collect(Path(sys.argv[1]), Networks(load_config(None).models_dir))))
