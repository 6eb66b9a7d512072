"""What moves, and what is not part of the room, judged on a grey thumbnail."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from edged.records.arrays import Floats, Image
from edged.records.observations import Box

Thumbnail: TypeAlias = NDArray[np.float32]
Mask: TypeAlias = NDArray[np.bool_]

THUMBNAIL_PIXELS = 160 * 120  # enough for a person a tenth of the picture tall
LEAST_CHANGE = 7.0  # grey levels; lower finds dark clothes on dark walls, and wakes on codec flicker
NOISE_MARGIN = 6.0  # times the median difference, which is 4 standard deviations of noise
UPHEAVAL = 0.5  # when this share changes at once, the light or the camera did it
BACKGROUND_MEMORY_S = 6.0
LEAST_BLOB_PIXELS = 20
LEAST_OUTLINE = 5.0  # grey levels across a blob's rim
RIM = np.ones((5, 5), np.uint8)
JOIN = np.ones((5, 3), np.uint8)  # joins a figure's head, trunk and legs, but not neighbours


class Blob(NamedTuple):
    """Something that moves where nobody is followed. It is `solid` if it has an outline of its own."""

    box: Box
    solid: bool


class Motion:
    """Compares each thumbnail with the one before, and with the room as it looks without people."""

    def __init__(self, t: float, image: Image) -> None:
        self.thumbnail = _thumbnail(image)
        self.upheaval = True
        self._t = t
        self._background = self.thumbnail.copy()
        self._moved: Mask = np.zeros(self.thumbnail.shape, dtype=bool)
        self._foreground = self._moved
        self._threshold = LEAST_CHANGE

    def update(self, t: float, image: Image, people: Sequence[Box]) -> None:
        """Take in a picture. `people` were in the one before, and are kept out of the background."""
        previous, self.thumbnail = self.thumbnail, _thumbnail(image)
        rate = 1 - math.exp(-(t - self._t) / BACKGROUND_MEMORY_S)
        resting = ~(self._cover(people) | self._moved)
        cv2.accumulateWeighted(previous, self._background, rate, resting.view(np.uint8))
        self._t = t
        gain = _gain(self.thumbnail, previous)
        difference = np.abs(self.thumbnail - previous * gain)
        self._threshold = max(LEAST_CHANGE, NOISE_MARGIN * _typical(difference))
        self._moved = difference > self._threshold
        self.upheaval = bool((difference > 2 * LEAST_CHANGE).mean() > UPHEAVAL) or not 0.6 < gain < 1.6
        if self.upheaval:
            self._background = self.thumbnail.copy()
        self._background *= _gain(self.thumbnail, self._background)
        self._foreground = cv2.absdiff(self.thumbnail, self._background) > 1.5 * self._threshold

    def changed(self, box: Box, since: Thumbnail) -> float:
        """The share of a box that differs from an earlier thumbnail."""
        window = self._window(box)
        return _share(np.abs(self.thumbnail[window] - since[window]) > self._threshold)

    def foreground(self, box: Box) -> float:
        """The share of a box that differs from the empty room."""
        return _share(self._foreground[self._window(box)])

    def blobs(self, people: Sequence[Box]) -> list[Blob]:
        """Find what moves outside the given boxes, largest first."""
        free = ~self._cover(people)
        moved = self._moved & free
        if self.upheaval or np.count_nonzero(moved) < LEAST_BLOB_PIXELS / 4:
            return []
        shapes = cv2.morphologyEx((self._foreground & free).view(np.uint8), cv2.MORPH_CLOSE, JOIN)
        count, labels, stats, _ = cv2.connectedComponentsWithStats(shapes)
        moving = np.bincount(labels[moved], minlength=count)
        # A body brings its own outline. A shadow has none, and the place that someone left has lost one.
        rim = (cv2.erode(shapes, RIM) == 0) & (shapes > 0)
        gained = _edges(self.thumbnail)[rim] - _edges(self._background)[rim]
        rim_labels = labels[rim]
        outline = np.bincount(rim_labels, gained, count) / np.maximum(np.bincount(rim_labels, None, count), 1)
        ghosts = np.take(outline < 0, np.asarray(labels, np.intp))
        np.copyto(self._background, self.thumbnail, where=ghosts)

        height, width = self.thumbnail.shape
        blobs = []
        for label, (x, y, across, down, pixels) in enumerate(stats.tolist()):
            if label and pixels >= LEAST_BLOB_PIXELS and moving[label] >= LEAST_BLOB_PIXELS / 4:
                box = Box(x / width, y / height, across / width, down / height)
                blobs.append(Blob(box, bool(outline[label] > LEAST_OUTLINE)))
        return sorted(blobs, key=lambda blob: -blob.box.width * blob.box.height)

    def _cover(self, boxes: Sequence[Box]) -> Mask:
        covered = np.zeros(self.thumbnail.shape, dtype=bool)
        for box in boxes:
            covered[self._window(box)] = True
        return covered

    def _window(self, box: Box) -> tuple[slice, slice]:
        height, width = self.thumbnail.shape
        return (
            slice(max(int(box.y * height), 0), max(math.ceil((box.y + box.height) * height), 0)),
            slice(max(int(box.x * width), 0), max(math.ceil((box.x + box.width) * width), 0)),
        )


def _thumbnail(image: Image) -> Thumbnail:
    height, width = image.shape[:2]
    scale = math.sqrt(THUMBNAIL_PIXELS / (height * width))
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    # Sampling at twice the size and then averaging costs a tenth of averaging every pixel.
    double = cv2.resize(image, (2 * size[0], 2 * size[1]), interpolation=cv2.INTER_LINEAR)
    grey = cv2.resize(cv2.cvtColor(double, cv2.COLOR_BGR2GRAY), size, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.blur(grey.astype(np.float32), (2, 2)), dtype=np.float32)


def _edges(thumbnail: Thumbnail) -> Thumbnail:
    return np.asarray(cv2.morphologyEx(thumbnail, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)), np.float32)


def _gain(now: Thumbnail, before: Thumbnail) -> float:
    """How much brighter the exposure or the light has made most of the picture."""
    return _typical((now + 1) / (before + 1))


def _typical(values: Floats) -> float:
    sample = values[::4, ::4].ravel()
    return float(np.partition(sample, len(sample) // 2)[len(sample) // 2])


def _share(mask: Mask) -> float:
    return np.count_nonzero(mask) / max(mask.size, 1)
