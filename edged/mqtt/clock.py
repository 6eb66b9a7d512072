"""Dates for moments that were noted on the monotonic clock."""

import time
from datetime import datetime, timezone

JUMP_S = 1.0  # a smaller difference between the two clocks is noise, and would only republish state


class Clock:
    """A board without a battery learns the date late, so moments are dated only when they are published.

    A moment keeps its date until the wall clock jumps.
    """

    def __init__(self) -> None:
        self._offset_s = time.time() - time.monotonic()

    @property
    def offset_s(self) -> float:
        """Wall time less monotonic time."""
        measured = time.time() - time.monotonic()
        if abs(measured - self._offset_s) > JUMP_S:
            self._offset_s = measured
        return self._offset_s

    def date(self, moment: float) -> datetime:
        """Date a reading of `time.monotonic()`, to the millisecond that messages carry."""
        date = datetime.fromtimestamp(moment + self.offset_s, timezone.utc)
        return date.replace(microsecond=date.microsecond // 1000 * 1000)
