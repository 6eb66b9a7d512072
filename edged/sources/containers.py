"""Tells whether a video file is shorter than its container says. FFmpeg plays such a file without a word."""

import os
import struct
from typing import BinaryIO

_MATROSKA = b"\x1a\x45\xdf\xa3"
_MAX_BOXES = 100_000  # a day of fragments, a second each


def is_cut_off(file: BinaryIO) -> bool:
    """Judge MP4, QuickTime, Matroska, WebM and AVI. Other containers state no length."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = file.read(256)
    if head[4:8] == b"ftyp":
        return _boxes_overrun(file, size)
    if head.startswith(_MATROSKA):
        return _segment_end(head) > size
    if head.startswith(b"RIFF") and head[8:12] == b"AVI ":
        stated = int.from_bytes(head[4:8], "little")
        return size < stated < 0xFFFFFFFF  # all ones: written to a pipe, length unknown
    return False


def _boxes_overrun(file: BinaryIO, size: int) -> bool:
    offset, indexed = 0, False
    for _ in range(_MAX_BOXES):
        file.seek(offset)
        header = file.read(16)
        if len(header) < 8:
            break
        length, kind, long_length = struct.unpack(">I4sQ", header.ljust(16, b"\0"))
        length = long_length if length == 1 else length
        indexed |= kind == b"moov"
        if offset + length > size:
            return kind in (b"moov", b"moof", b"mdat") or not indexed  # phones append trailers of their own
        if length < 8:
            break
        offset += length
    return not indexed


def _segment_end(head: bytes) -> int:
    """Read where the segment ends, or 0 if it was left open, as browsers leave it."""
    segment = head.find(b"\x18\x53\x80\x67")
    start = segment + 4
    if segment < 0 or start >= len(head):
        return 0
    width = 9 - head[start].bit_length()
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(head[start : start + width], "big") & unknown
    return 0 if length == unknown else start + width + length
