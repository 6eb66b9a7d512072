"""Enrolled people, as the gallery hands them out."""

from dataclasses import dataclass
from datetime import datetime

from edged.records.tracks import Visit


@dataclass(frozen=True, slots=True)
class EnrolledVisit:
    """A stored visit, with its random id and the UTC date on which it was recorded."""

    id: str
    date: datetime
    visit: Visit


@dataclass(frozen=True, slots=True)
class Person:
    """Someone enrolled. `id` is the `person` of events and topics, which a rename keeps."""

    id: str
    name: str
    visits: tuple[EnrolledVisit, ...]
