"""Starts a program that is killed when its parent dies. This file is the launcher, and becomes the program.

A stuck capture program writes nothing, so a broken pipe would never end it, and it would keep the camera.
"""

import ctypes
import os
import signal
import sys
from collections.abc import Sequence

PR_SET_PDEATHSIG = 1


def tethered(command: Sequence[str]) -> list[str]:
    """Wrap a command whose first word is a path. The kernel kills it when the thread that starts it ends."""
    return [sys.executable, "-I", "-S", __file__, str(os.getpid()), *command]


if __name__ == "__main__":
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() == int(sys.argv[1]):  # otherwise it died before the line above
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execv(sys.argv[2], sys.argv[2:])  # noqa: S606
