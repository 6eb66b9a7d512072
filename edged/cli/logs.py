"""Logs go to standard error: plain for a person, and with priorities for systemd's journal."""

import logging
import os
import sys
from contextlib import suppress

_PRIORITIES = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4}
_ERROR_PRIORITY = 3


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        if _writing_to_journal():
            return _with_priority(text, _PRIORITIES.get(record.levelno, _ERROR_PRIORITY))
        return text if record.levelno == logging.INFO else f"{record.levelname.lower()}: {text}"


def _writing_to_journal() -> bool:
    """Compare with the stream itself, since a shell started by systemd passes the variable on."""
    with suppress(OSError):
        stream = os.fstat(2)
        return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"
    return False


def _with_priority(text: str, priority: int) -> str:
    return "\n".join(f"<{priority}>{line}" for line in text.split("\n"))


def start_logging(*, verbose: bool) -> None:
    """Show our own progress, and only the warnings of libraries."""
    # OpenCV reads these as it loads. Its complaints about a bad file would repeat ours, less clearly.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "WARNING" if verbose else "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("edged").setLevel(logging.DEBUG if verbose else logging.INFO)


def report_failure(message: str) -> None:
    """Print why a command failed."""
    text = _with_priority(message, _ERROR_PRIORITY) if _writing_to_journal() else f"error: {message}"
    sys.stderr.write(f"{text}\n")
