"""The result of one check."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Finding:
    """`text` says what was found and, unless all is well, the fix.

    `fail` stops names from arriving, `warn` makes them slower or less sure, and `skip` could not be judged.
    """

    check: str
    level: Literal["ok", "warn", "fail", "skip"]
    text: str
