"""Made-up visits, and ways to compare and exchange galleries."""

import io
from datetime import datetime, timezone

import numpy as np

from edged.gallery.store import Gallery
from edged.records.observations import DEPTH_SENSOR, FACE_NETWORK
from edged.records.tracks import Series, Visit

DAY = datetime(2026, 5, 1, 12, tzinfo=timezone.utc)


def noise_visit(seed: int, looks: int = 20) -> tuple[Visit, datetime]:
    """Random numbers in the shape of a visit, so that its bytes can be searched for."""
    random = np.random.default_rng(seed)
    body = Series(DEPTH_SENSOR, np.arange(looks) / 15, random.normal(size=(looks, 20, 3)).astype(np.float32))
    face = Series(FACE_NETWORK, np.arange(2.0), random.normal(size=(2, 135)).astype(np.float32))
    return Visit(body, face), DAY


def exported(gallery: Gallery) -> bytes:
    stream = io.BytesIO()
    gallery.export(stream)
    return stream.getvalue()


def sync(source: Gallery, target: Gallery):
    return target.merge(io.BytesIO(exported(source)))


def names(gallery: Gallery) -> dict[str, str]:
    return {person.id: person.name for person in gallery.summaries()}
