"""Who walks where and when: as frames, a video file or a live camera, with the truth about each frame."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from edged.errors import EdgedError
from edged.records.arrays import Floats, Image
from edged.records.frames import Frame
from edged.records.observations import Box
from edged.simulator.canvas import Canvas, project
from edged.simulator.figures import Figure, draw_figure
from edged.simulator.gait import Joints, posture, turn
from edged.simulator.room import empty_room
from edged.sources.live import LiveSource
from edged.sources.playback import Playback

SPEED_M_S = 0.9
TURN_S = 0.4  # a figure starts to turn, stop or set off this long before a corner of its route
SWAY_M = 0.012  # nobody stands quite still


@dataclass(frozen=True, slots=True)
class Walk:
    """A figure that is in the room from the first stop of `route` to the last. A stop is (t, x, z).

    The camera sees x from about -2.8 to 2.8 at z = 0, and whole figures from z = -0.8 to 1.2.
    Between two stops at one place the figure stands, and faces the camera.
    """

    figure: Figure
    route: tuple[tuple[float, float, float], ...]

    @classmethod
    def through(
        cls,
        figure: Figure,
        places: Sequence[tuple[float, float]],
        start_s: float = 0.0,
        speed_m_s: float = SPEED_M_S,
    ) -> "Walk":
        """Walk at an even pace from each (x, z) to the next."""
        legs_s = (math.dist(*pair) / speed_m_s for pair in itertools.pairwise(places))
        times = itertools.accumulate(legs_s, initial=start_s)
        return cls(figure, tuple((t, x, z) for t, (x, z) in zip(times, places, strict=True)))

    @property
    def end_s(self) -> float:
        return self.route[-1][0]

    def stance(self, t: float) -> tuple[Joints, float]:
        """Give the joints in the room's frame, and the heading."""
        times, xs, zs = np.array(self.route).T
        moments = np.array([t, t - TURN_S, t + TURN_S])
        now, before, after = np.column_stack([np.interp(moments, times, axis) for axis in (xs, 0 * xs, zs)])
        covered = np.concatenate([[0], np.hypot(np.diff(xs), np.diff(zs)).cumsum()])
        walked_m, before_m, after_m = np.interp(moments, times, covered)
        effort = min(1.0, (after_m - before_m) / (TURN_S * SPEED_M_S))
        across, _, ahead = after - before
        heading = math.atan2(across, ahead + 0.2 * (1 - effort))
        joints = posture(self.figure.build, walked_m, effort)
        points = np.array(list(joints.values()))
        points[:, 0] += SWAY_M * math.sin(1.7 * t) * points[:, 1]
        return dict(zip(joints, points @ turn(heading).T + now, strict=True)), heading


@dataclass(frozen=True)
class Play:
    """Some walks before one camera. Iterating gives its frames, each drawn only if it is looked at."""

    walks: Sequence[Walk]
    seconds: float
    width: int = 960
    height: int = 540
    fps: float = 15.0
    noise: float = 0.0  # the sensor's, as a deviation in grey levels

    def __iter__(self) -> Iterator[Frame]:
        times = (number / self.fps for number in range(round(self.seconds * self.fps)))
        return (Frame(t, partial(self.picture, t)) for t in times)

    def picture(self, t: float) -> Image:
        canvas = Canvas(empty_room(self.width, self.height).copy())
        cast = sorted(self._cast(t), key=lambda each: each[1]["hips"][2])
        for figure, joints, _ in cast:
            canvas.shadow(joints["hips"][0], joints["hips"][2], 0.45 * figure.girth)
        for figure, joints, heading in cast:
            draw_figure(canvas, figure, joints, heading)
        if not self.noise:
            return canvas.image
        grain = np.random.default_rng(round(t * 1000)).standard_normal(
            (self.height, self.width, 1), np.float32
        )
        return (canvas.image + (self.noise * grain).round()).clip(0, 255).astype(np.uint8)

    def truth(self, t: float) -> dict[str, Box]:
        """Give the box of everyone who is at least partly in the picture, by name."""
        boxes = {}
        for figure, joints, _ in self._cast(t):
            crown = joints["head"] + (0, figure.head_m, 0)
            points: Floats = project([*joints.values(), crown], self.width, self.height) / (
                self.width,
                self.height,
            )
            low, high = points.min(axis=0).clip(0, 1), points.max(axis=0).clip(0, 1)
            if (high > low).all():
                boxes[figure.name] = Box(*low.tolist(), *(high - low).tolist())
        return boxes

    def write_video(self, path: Path) -> Path:
        """Write an MPEG-4 file, and return its path."""
        writer = cv2.VideoWriter(
            str(path), cv2.VideoWriter.fourcc(*"mp4v"), self.fps, (self.width, self.height)
        )
        if not writer.isOpened():
            raise EdgedError(f"Cannot write {path}. Name an .mp4 or .avi file in a folder that exists.")
        try:
            for frame in self:
                writer.write(frame.image)
        finally:
            writer.release()
        return path

    def live(self, *, loop: bool = False) -> LiveSource:
        """Stand in for a camera, by the clock."""
        return Playback(self, "simulator", loop=loop)

    def _cast(self, t: float) -> list[tuple[Figure, Joints, float]]:
        return [(walk.figure, *walk.stance(t)) for walk in self.walks if walk.route[0][0] <= t <= walk.end_s]
