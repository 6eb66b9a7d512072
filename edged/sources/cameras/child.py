"""A capture program as a child process: its frames, its last words, and its end."""

import contextlib
import fcntl
import os
import shutil
import signal
import subprocess
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from edged.sources.cameras.tether import tethered
from edged.sources.live import CameraError

PIPE_BYTES = 1 << 20  # the most that Linux grants unprivileged; a larger pipe means fewer wake-ups a frame
LOG_BYTES = 16_384  # enough to hold the cause of a fault; a program that logs for ever costs no more
EXIT_S = 0.5  # how long each of SIGTERM and SIGKILL gets; a pause or a stop waits for this

Command = Callable[[int], Sequence[str]]  # the argument list, given the descriptor to write frames to


class Child:
    """A running capture program, which cannot outlive this process."""

    def __init__(self, command: Command, *, frames_on_stdout: bool) -> None:
        frames, frames_out = os.pipe()
        with contextlib.suppress(PermissionError):  # the user's allowance of pipe memory is spent
            fcntl.fcntl(frames, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        self._log = b""
        started: Future[subprocess.Popen[bytes]] = Future()
        # The kernel ties the child to the thread that started it, so that thread has to last as long.
        self._keeper = threading.Thread(
            target=self._keep,
            args=(command(frames_out), frames_out, started),
            kwargs={"on_stdout": frames_on_stdout},
            name="camera-log",
            daemon=True,
        )
        self._keeper.start()
        try:
            self._process = started.result()
        except OSError as error:
            os.close(frames)
            raise CameraError(f"Cannot start the capture program: {error}.") from error
        finally:
            os.close(frames_out)
        self.frames = os.fdopen(frames, "rb")

    @property
    def log(self) -> str:
        """The end of what the program printed."""
        return self._log.decode(errors="replace")

    @property
    def status(self) -> int | None:
        return self._process.returncode

    def send(self, message: bytes) -> None:
        """Write to the program's input. If it has gone, the end of its frames will tell."""
        if self._process.stdin is not None:
            with contextlib.suppress(BrokenPipeError, ValueError):
                self._process.stdin.write(message)

    def wait(self) -> None:
        """Give a program that is ending a moment to finish its last words."""
        self._keeper.join(EXIT_S)

    def stop(self) -> None:
        for request in (signal.SIGTERM, signal.SIGKILL):
            if self._keeper.is_alive():
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(self._process.pid, request)
                self.wait()

    def _keep(
        self,
        command: Sequence[str],
        frames: int,
        started: Future[subprocess.Popen[bytes]],
        *,
        on_stdout: bool,
    ) -> None:
        try:
            process = subprocess.Popen(
                tethered([shutil.which(command[0]) or command[0], *command[1:]]),
                stdin=subprocess.PIPE,
                stdout=frames if on_stdout else subprocess.PIPE,
                stderr=subprocess.PIPE if on_stdout else subprocess.STDOUT,
                pass_fds=[frames],
                bufsize=0,
                start_new_session=True,  # Ctrl-C is for the daemon, which then stops the camera in order
            )
        except OSError as error:
            started.set_exception(error)
            return
        started.set_result(process)
        with process:
            log = process.stderr or process.stdout
            while log and (text := log.read(LOG_BYTES)):
                self._log = (self._log + text)[-LOG_BYTES:]
