"""Run as `tether.py PARENT_PID PROGRAM...`: become PROGRAM, to be killed when the parent dies.

A stuck capture program writes nothing, so a broken pipe would never end it, and it would keep the camera.
"""

import ctypes
import os
import signal
import sys

PR_SET_PDEATHSIG = 1

if __name__ == "__main__":
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() == int(sys.argv[1]):  # otherwise it died before the line above
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execv(sys.argv[2], sys.argv[2:])  # noqa: S606
