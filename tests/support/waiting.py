"""The one way in which tests wait."""

import time

PATIENCE_S = 30.0


def wait_for(condition, what="the condition", timeout=PATIENCE_S):
    """Poll until `condition()` is truthy, and return its value."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(0.02)
    return result
