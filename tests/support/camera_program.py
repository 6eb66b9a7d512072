"""A stand-in for rpicam-vid and gst-launch-1.0, with the habits and faults that the real ones are known for.

Run as `camera_program.py FOLDER NAME ARGUMENTS...`. FOLDER/fault chooses the fault; FOLDER/runs is a log.
A picture's left half is black (level 16) and its right half white (235), but for a red top-left corner.
"""

import itertools
import json
import os
import re
import signal
import sys
import time
from pathlib import Path

import numpy as np

LISTING = """Available cameras
-----------------
0 : imx708 [4608x2592 10-bit RGGB] (/base/soc/i2c0mux/i2c@1/imx708@1a)
    Modes: 'SRGGB10_CSI2P' : 1536x864 [120.13 fps - (768, 432)/3072x1728 crop]
                             2304x1296 [56.03 fps - (0, 0)/4608x2592 crop]
                             4608x2592 [14.35 fps - (0, 0)/4608x2592 crop]
"""
PI_FATAL = {
    "absent": "no cameras available",
    "busy": "failed to acquire camera /base/soc/i2c0mux/i2c@1/imx708@1a",
    "odd": "something nobody has seen",
}
JETSON_FATAL = {
    "absent": "Error generated. gstnvarguscamerasrc.cpp, execute:751 No cameras available",
    "no-daemon": "(Argus) Error FileOperationFailed: Connecting to nvargus-daemon failed",
    "no-plugin": 'WARNING: erroneous pipeline: no element "nvarguscamerasrc"',
    "no-group": "NvRmMemInitNvmap failed with Permission denied",
}


def stream(out, frame, fps, count=None):
    sent = 0
    while count is None or sent < count:
        for start in range(0, len(frame), 50_001):  # reads come back short
            out.write(frame[start : start + 50_001])
            out.flush()
        sent += 1
        time.sleep(1 / fps)


def hang(words, log):
    for request in (signal.SIGINT, signal.SIGTERM, signal.SIGPIPE):
        signal.signal(request, signal.SIG_IGN)
    while True:
        if words:
            print(*[words] * 200, sep="\n", file=log, flush=True)  # more than a pipe holds, soon
        time.sleep(0.05)


def rpicam_vid(arguments, fault):
    if "--list-cameras" in arguments:
        print("No cameras available!" if fault == "absent" else LISTING)
        return 0
    if fault in PI_FATAL:
        print(f"ERROR: *** {PI_FATAL[fault]} ***", file=sys.stderr)
        return 255
    option = dict(itertools.pairwise(arguments))
    assert (option["-t"], option["--codec"], option["-o"]) == ("0", "yuv420", "-")
    assert "--flush" in arguments
    width, height = int(option["--width"]), int(option["--height"])
    row = -(-width // 128) * 128
    y, (u, v) = np.zeros((height, row), np.uint8), np.full((2, height // 2, row // 2), 128, np.uint8)
    y[:, : width // 2], y[:, width // 2 : width] = 16, 235
    y[:16, :16], u[:8, :8], v[:8, :8] = 76, 85, 255
    frame = y.tobytes() + u.tobytes() + v.tobytes()
    fps = 100 if fault == "fast" else float(option["--framerate"])
    stream(sys.stdout.buffer, frame, fps, 3 if fault in {"timeout", "stuck"} else None)
    return hang(fault == "timeout" and "ERROR: Device timeout detected, attempting a restart!!!", sys.stderr)


def gst_launch(arguments, fault):
    print("GST_ARGUS: Creating output stream\nCONSUMER: Waiting until producer is connected...", flush=True)
    if fault in JETSON_FATAL:
        print(JETSON_FATAL[fault])
        return 0  # a failure looks like the end of the stream
    line = " ".join(arguments)
    width, height, fd = map(
        int, re.search(r"x-raw,width=(\d+),height=(\d+),format=BGRx.*fd=(\d+)", line).groups()
    )
    picture = np.full((height, width, 4), 16, np.uint8)
    picture[:, width // 2 :], picture[:16, :16] = 235, (0, 0, 255, 0)
    fps = int(re.search(r"framerate=(\d+)/1,", line)[1])
    stream(
        os.fdopen(fd, "wb", closefd=False), picture.tobytes(), fps, 3 if fault in {"ends", "loop"} else None
    )
    return (
        0 if fault == "ends" else hang("(Argus) Error InvalidState: (propagating from src/api)", sys.stdout)
    )


if __name__ == "__main__":
    folder, name, *given = sys.argv[1:]
    with Path(folder, "runs").open("a") as runs:
        print(json.dumps({"pid": os.getpid(), "arguments": given}), file=runs)
    program = gst_launch if name.startswith("gst") else rpicam_vid
    sys.exit(program(given, Path(folder, "fault").read_text()))
