"""The camera loop without broker, socket or console, for enrolling while no daemon runs."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from edged.config import Config
from edged.control import node, requests
from edged.control.actions import Control
from edged.daemon import watch
from edged.sources.live import open_live


@contextmanager
def camera_alone(config: Config) -> Iterator[Callable[[object], Any]]:
    """Open the camera, and give a function that answers requests as the control socket would."""
    for chatty in ("edged.control", "edged.daemon"):  # the prompts say what the log would
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with node.claimed(config):
        control = Control(config)
        control.warm_up(config)

        def answer(request: object) -> Any:  # noqa: ANN401
            control.tend()
            return requests.answer(control, request)

        with watch.watching(control, open_live, on_end=lambda: None):
            yield answer
