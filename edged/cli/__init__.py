"""The command line. Each command is a thin module that imports what it needs only when it runs."""

import atexit
import gc
import io
import itertools
import os
import signal
import sys

from edged.errors import EdgedError

GC_THRESHOLD = 10_000  # new containers between collections; more leaves cyclic garbage lying for longer


def main() -> None:
    """Run one command. This is the only place where an expected failure is printed."""
    # Importing is most of a light command's time. These spare it a search of every installed package for
    # plug-ins, and collections of garbage among objects that live until the end.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)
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


def _config_first(arguments: list[str]) -> list[str]:
    """Let `-c FILE` follow the command too."""
    for at, word in enumerate(itertools.takewhile(lambda word: word != "--", arguments[:-1])):
        if word in ("-c", "--config"):
            return [*arguments[at : at + 2], *arguments[:at], *arguments[at + 2 :]]
    return arguments


def _run() -> None:
    from edged.cli.app import app

    try:
        try:
            app(_config_first(sys.argv[1:]), prog_name="edged")
        finally:
            sys.stdout.flush()
    except OSError as error:
        from edged.files import file_error

        # Python flushes again on its way out, and would complain of the same failure.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        raise file_error("use", error.filename or "a file or stream", error) from None
