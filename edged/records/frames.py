"""What a camera, a video or a photo gives."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from edged.records.arrays import Image


@dataclass(frozen=True)
class Frame:
    """One picture, `t` seconds after its source began.

    Pixels are decoded on first use, so a frame that nobody looks at costs next to nothing.
    Use `image` before asking the source for another frame, or not at all.
    """

    t: float
    decode: Callable[[], Image]
    photo: bool = False  # a still, unrelated in time and place to the frame before it

    @cached_property
    def image(self) -> Image:
        return self.decode()
