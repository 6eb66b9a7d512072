"""Runs in the peers' own environment: `python peer_faces.py VISIT...` prints face_recognition's encodings.

Each line of output is a visit's path and the encodings of all faces in it, found with the library's defaults.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import face_recognition

VIDEO_FPS = 2.0  # about what it keeps up with on one core


def pictures(visit: Path) -> Iterator[Any]:
    """Give the RGB pictures of a photo, a folder of photos or a video."""
    if visit.suffix != ".mp4":
        yield from map(
            face_recognition.load_image_file, sorted(visit.iterdir()) if visit.is_dir() else [visit]
        )
        return
    capture = cv2.VideoCapture(str(visit))
    every = round(capture.get(cv2.CAP_PROP_FPS) / VIDEO_FPS)
    while capture.grab():
        if capture.get(cv2.CAP_PROP_POS_FRAMES) % every == 1:
            yield cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB)


if __name__ == "__main__":
    for path in sys.argv[1:]:
        faces = [
            face.tolist()
            for picture in pictures(Path(path))
            for face in face_recognition.face_encodings(picture)
        ]
        print(json.dumps([path, faces]), flush=True)
