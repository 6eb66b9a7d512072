"""The link's lines in the log: each trouble once, however often it is met."""

import logging
import time

log = logging.getLogger(__name__)

QUIET_S = 60.0  # a trouble is not told again sooner, even if the broker comes and goes in between


class Notices:
    """`error` is the trouble that stands now, if any."""

    def __init__(self) -> None:
        self.error: str | None = None
        self._quiet_until: dict[str, float] = {}
        self._standing: set[str] = set()  # told since all was last well
        self._was_well = False

    def trouble(self, text: str) -> None:
        self.error, now = text, time.monotonic()
        if text not in self._standing and now >= self._quiet_until.get(text, now):
            self._standing.add(text)
            self._quiet_until[text] = now + QUIET_S
            log.warning("%s", text)

    def all_well(self, text: str) -> None:
        self.error = None
        if self._standing or not self._was_well:
            log.info("%s", text)
        self._was_well = True
        self._standing.clear()
