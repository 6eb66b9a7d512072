"""Runs in the peers' own environment: `python peers.py PEER EVERY VIDEO...` prints one JSON object.

The videos are cut into stretches, and every EVERY-th is timed, decoding included. Starting up is not timed.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

STRETCH_S = 2.0
FACE_FPS = 5.0
ENROLLED = 5

Look = Callable[[Any], bool]  # takes an RGB frame, and tells whether anyone is in it


def pose_peer() -> Look:
    """MediaPipe Pose with its defaults."""
    import mediapipe

    pose = mediapipe.solutions.pose.Pose()
    return lambda frame: pose.process(frame).pose_landmarks is not None


def face_peer() -> Look:
    """The usual face_recognition loop. Who is enrolled makes no difference to its cost."""
    import face_recognition

    known = np.zeros((ENROLLED, 128))

    def look(frame: Any) -> bool:  # noqa: ANN401
        faces = face_recognition.face_encodings(frame, face_recognition.face_locations(frame))
        return bool([face_recognition.compare_faces(known, face) for face in faces])

    return look


def measure(peer: str, every: int, videos: list[str]) -> dict[str, float]:
    """Add up CPU and video seconds: over all timed frames, and over those in which the peer saw someone."""
    follows = peer == "mediapipe"
    look = pose_peer() if follows else face_peer()
    totals = dict.fromkeys(("cpu_s", "video_s", "person_cpu_s", "person_video_s"), 0.0)
    t = due_t = 0.0

    def timed(moment: float) -> bool:
        return int(moment / STRETCH_S) % every == every // 2

    for video in videos:
        capture = cv2.VideoCapture(video)
        interval_s = 1 / capture.get(cv2.CAP_PROP_FPS)
        while True:
            began = time.process_time()
            if not capture.grab():
                break
            # A tracker is shown the frame before a stretch too, so that it is not charged for our jump.
            wanted = timed(t) or timed(t + interval_s) if follows else timed(t) and t >= due_t
            seen = wanted and look(cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB))
            if timed(t):
                spent_s = time.process_time() - began
                for prefix in ("", "person_") if seen else ("",):
                    totals[f"{prefix}cpu_s"] += spent_s
                    totals[f"{prefix}video_s"] += interval_s
            if t >= due_t:
                due_t += 1 / FACE_FPS
            t += interval_s
    return totals


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], int(sys.argv[2]), sys.argv[3:])))
