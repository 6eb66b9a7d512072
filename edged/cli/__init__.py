"""The command line. Each command is a thin module that imports what it needs only when it runs."""

import io
import os
import signal
import sys

from edged.errors import EdgedError


def main() -> None:
    """Run one command. This is the only place where an expected failure is printed."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # JSON is UTF-8 whatever the locale, and a file's name may be in no encoding at all.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        _run()
    except EdgedError as error:
        from edged.cli.logs import report_failure

        report_failure(str(error))
        sys.exit(error.exit_status)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def _run() -> None:
    from edged.cli.app import app

    try:
        try:
            app(prog_name="edged")
        finally:
            sys.stdout.flush()
    except OSError as error:
        from edged.files import file_error

        # Python flushes again on its way out, and would complain of the same failure.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        raise file_error("use", error.filename or "a file or stream", error) from None
