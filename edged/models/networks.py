"""The pretrained networks as functions of a crop, each fetched, converted and opened on first use."""

import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from edged.errors import EdgedError
from edged.files import INSTALLED_IN
from edged.models import catalogue, runtime, shelf
from edged.models.catalogue import Spec
from edged.records.arrays import Floats, Image


class Network:
    """One open network. `name` tags what it measures, and `size` is the side of its square input."""

    def __init__(self, spec: Spec, session: runtime.Session) -> None:
        self.name = spec.name
        self.size = spec.size
        self._session = session

    def __call__(self, crop: Image) -> tuple[Floats, ...]:
        """Run on a [size, size, 3] RGB crop. The catalogue gives the outputs' shapes."""
        return tuple(self._session.run(None, {"crop": crop[None]}))

    @property
    def provider(self) -> str:
        """What really runs it: the runtime leaves out a provider that it cannot use, without raising."""
        return str(self._session.get_providers()[0])


class Networks:
    """All the networks of one models folder. Safe to share between threads."""

    def __init__(self, models_dir: Path) -> None:
        self._models_dir = models_dir
        self._open: dict[Spec, Network] = {}
        self._opening = threading.Lock()

    @property
    def pose_detector(self) -> Network:
        """Gives boxes [2254, 12] and logits [2254]."""
        return self._network(catalogue.POSE_DETECTOR)

    @property
    def pose_landmarks(self) -> Network:
        """Gives landmarks [39, 5], the probability of presence [1] and metric points [39, 3]."""
        return self._network(catalogue.POSE_LANDMARKS)

    @property
    def face_detector(self) -> Network:
        """Finds faces at any range. Gives boxes [2304, 16] and logits [2304]."""
        return self._network(catalogue.FACE_DETECTOR)

    @property
    def near_face_detector(self) -> Network:
        """Finds faces that fill much of the crop. Gives boxes [896, 16] and logits [896]."""
        return self._network(catalogue.NEAR_FACE_DETECTOR)

    @property
    def face_mesh(self) -> Network:
        """Gives points [468, 3] and the logit of presence [1]."""
        return self._network(catalogue.FACE_MESH)

    @property
    def face_embedder(self) -> Network:
        """Gives the embedding [128] of an aligned face."""
        return self._network(catalogue.FACE_EMBEDDER)

    @property
    def provider(self) -> str:
        """The execution providers that the open networks really use; the CPU while none is open."""
        return ", ".join(sorted({network.provider for network in list(self._open.values())})) or runtime.CPU

    def warm_up(self, *, faces: bool = True) -> None:
        """Open and run every network, so that no frame waits for a download or a GPU engine's build.

        Without `faces` the embedder is neither fetched nor opened.
        """
        # Opening briefly takes twice a network's memory, so the largest goes first, while there is room.
        for spec in catalogue.needed(faces=faces):
            self._network(spec)(np.zeros((spec.size, spec.size, 3), np.uint8))

    def _network(self, spec: Spec) -> Network:
        with self._opening:
            if spec not in self._open:
                session = runtime.open_session(
                    self._file(spec), accelerate=True, engine_cache=self._models_dir / "engines"
                )
                self._open[spec] = Network(spec, session)
            return self._open[spec]

    def _file(self, spec: Spec) -> Path:
        if path := shelf.find_converted(self._models_dir, spec):
            return path
        # MediaPipe's networks come in one download, so they are fetched together.
        failure = _fetch_apart(
            self._models_dir, catalogue.MEDIAPIPE if spec in catalogue.MEDIAPIPE else [spec]
        )
        if path := shelf.find_converted(self._models_dir, spec):
            return path
        raise EdgedError(
            failure or f"Converting {spec.file} did not finish. Run `edged models fetch` to see why."
        )


def is_quick_to_open(models_dir: Path, *, faces: bool) -> bool:
    """Tell whether no network must be fetched, and no GPU may have to compile one."""
    ready = all(shelf.find_converted(models_dir, spec) for spec in catalogue.needed(faces=faces))
    return ready and not runtime.has_gpu()


def _fetch_apart(models_dir: Path, specs: Sequence[Spec]) -> str:
    """Fetch in a process of its own, so that the converters never weigh on this one. Returns any failure."""
    names = [spec.name for spec in specs]
    return subprocess.run(
        [sys.executable, "-m", "edged.models.fetch", str(models_dir.absolute()), *names],
        cwd=INSTALLED_IN,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    ).stdout
