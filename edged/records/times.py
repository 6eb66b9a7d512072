"""Moments as every message writes them."""

from datetime import datetime, timezone


def timestamp(moment: datetime) -> str:
    """Write a moment in UTC, to the millisecond."""
    return moment.astimezone(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_timestamp(text: object) -> datetime | None:
    """Read a moment from a payload, or give None if it is not one."""
    try:
        date = datetime.fromisoformat(str(text).replace("Z", "+00:00"))
        return date.astimezone(timezone.utc) if date.tzinfo else None
    except (ValueError, OverflowError):
        return None
