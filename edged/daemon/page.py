"""Keeps the console listening where the configuration says."""

import logging

from edged.console.server import Console
from edged.control.actions import Control
from edged.errors import EdgedError

log = logging.getLogger(__name__)


class Page:
    """The console is an extra: people are named whether or not it can start."""

    def __init__(self, control: Control) -> None:
        self._control = control
        self._console: Console | None = None
        self._listen: str | None = None

    def follow(self) -> None:
        config = self._control.config
        if config.console.listen == self._listen:
            return
        self.close()
        if config.console.listen is not None:
            try:
                console = Console(config, self._control)
                console.start()
            except EdgedError as error:
                log.warning("The console is off. %s", error)
            else:
                self._console, self._listen = console, config.console.listen

    def close(self) -> None:
        if self._console is not None:
            self._console.stop()
        self._console = self._listen = None
