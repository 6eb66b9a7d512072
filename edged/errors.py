"""The failures that a user can mend. The CLI prints them in one place, without a traceback."""


class EdgedError(Exception):
    """An expected failure. The message names the cause and the fix, in one or two lines."""

    exit_status = 1


class ConfigError(EdgedError):
    """The configuration cannot be used. systemd does not restart on this status."""

    exit_status = 78
