"""The export file: JSON Lines, so that it survives any channel that carries text, and needs little memory.

A header line, a line for each person, forgotten id and visit, and a last line with the checksum of the rest.
"""

import base64
import codecs
import hashlib
import itertools
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO, Annotated, Any, Literal, TypeAlias

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter

from edged.errors import EdgedError
from edged.gallery.ledger import Entry
from edged.gallery.names import clean_name
from edged.gallery.rows import Packed

FORMAT = 1
MAX_BYTES = 2 * 1024**3  # about 1,700 visits of the largest kind
MAX_LINE_BYTES = 16 * 1024**2  # the largest visit takes 1.2 MB
MAX_PEOPLE = 10_000
MAX_LINES = 200_000

_MARK = "edged_gallery"


def _sound_name(name: str) -> str:
    try:
        return clean_name(name)
    except EdgedError as error:
        raise ValueError from error


_Id: TypeAlias = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
_Moment: TypeAlias = Annotated[int, Field(ge=0, lt=250 * 10**12)]  # before the year 9999


class _Line(BaseModel):
    model_config = ConfigDict(strict=True)


class _PersonLine(_Line):
    kind: Literal["person"]
    uid: _Id
    stem: Annotated[str, Field(pattern=r"^[a-z0-9_]{1,64}$")]
    created_ms: _Moment
    displaced: bool
    name: Annotated[str, AfterValidator(_sound_name)]
    named_ms: _Moment


class _ForgottenLine(_Line):
    kind: Literal["forgotten"]
    id: _Id


class _Series(_Line):
    network: Annotated[str, Field(max_length=100)]
    shape: Annotated[str, Field(pattern=r"^[1-9][0-9]{0,6}(x[1-9][0-9]{0,6}){1,3}$")]
    data: str


class _VisitLine(_Line):
    kind: Literal["visit"]
    id: _Id
    person: _Id
    date_ms: _Moment
    series: Annotated[dict[Literal["body", "face"], _Series], Field(min_length=1)]

    def packed(self) -> list[Packed]:
        return [
            Packed(cue, each.network, each.shape, base64.b64decode(each.data, validate=True))
            for cue, each in self.series.items()
        ]


class _EndLine(_Line):
    kind: Literal["end"]
    sha256: str


_AnyLine: TypeAlias = _PersonLine | _ForgottenLine | _VisitLine | _EndLine
_ANY_LINE: TypeAdapter[_AnyLine] = TypeAdapter(Annotated[_AnyLine, Field(discriminator="kind")])
StoredVisit: TypeAlias = tuple[str, str, int, list[Packed]]  # id, the person's uid, date_ms, series


def write_export(
    stream: IO[bytes], entries: Iterable[Entry], forgotten: Iterable[str], visits: Iterable[StoredVisit]
) -> None:
    """Write a whole gallery."""
    digest = hashlib.sha256()
    records = itertools.chain(
        [{_MARK: FORMAT}],
        ({"kind": "person", **entry._asdict()} for entry in entries),
        ({"kind": "forgotten", "id": each} for each in forgotten),
        itertools.starmap(_visit_record, visits),
    )
    for record in records:
        line = _canonical(record)
        digest.update(line)
        stream.write(line + b"\n")
    stream.write(_canonical({"kind": "end", "sha256": digest.hexdigest()}) + b"\n")


def _canonical(record: object) -> bytes:
    """Spell a record one way, so that the checksum survives tools that write JSON in their own."""
    return json.dumps(record, sort_keys=True).encode()


def _visit_record(visit_id: str, uid: str, date_ms: int, series: list[Packed]) -> dict[str, Any]:
    cues = {
        each.cue: {"network": each.network, "shape": each.shape, "data": base64.b64encode(each.data).decode()}
        for each in series
    }
    return {"kind": "visit", "id": visit_id, "person": uid, "date_ms": date_ms, "series": cues}


@dataclass
class Export:
    """An export that has been checked to its last line. Its visits wait in `spool`."""

    spool: IO[bytes]
    entries: dict[str, Entry] = field(default_factory=dict)
    forgotten: set[str] = field(default_factory=set)

    def visits(self) -> Iterator[StoredVisit]:
        self.spool.seek(0)
        for line in iter(self.spool.readline, b""):
            visit = _VisitLine.model_validate_json(line)
            yield visit.id, visit.person, visit.date_ms, visit.packed()

    def take(self, record: _PersonLine | _ForgottenLine | _VisitLine, line: bytes) -> None:
        from edged.gallery.packing import is_sound

        if isinstance(record, _ForgottenLine):
            self.forgotten.add(record.id)
        elif isinstance(record, _PersonLine):
            self.entries[record.uid] = Entry(**record.model_dump(exclude={"kind"}))
            if len(self.entries) > MAX_PEOPLE:
                raise _refusal(f"holds more than {MAX_PEOPLE:,} people, which is the limit")
        elif record.person in self.entries and all(map(is_sound, record.packed())):
            self.spool.write(line + b"\n")
        else:
            raise ValueError


def read_export(stream: IO[bytes], spool: IO[bytes]) -> Export:
    """Read and check all of `stream` before the gallery is touched, or even locked."""
    export = Export(spool)
    lines = _lines(stream)
    _, header = next(lines, (0, b""))
    _check_header(header)
    digest = hashlib.sha256(_canonical({_MARK: FORMAT}))
    for number, line in lines:
        try:
            if line.count(b",") > 1000:  # parsing a line of nothing but values takes 30 times its size
                raise ValueError  # noqa: TRY301
            record = _ANY_LINE.validate_json(line)
            if not isinstance(record, _EndLine):
                digest.update(_canonical(record.model_dump()))
                export.take(record, line)
                continue
        except ValueError:
            raise _refusal(f"is damaged or cut off at line {number}") from None
        if record.sha256 != digest.hexdigest():
            raise _refusal("does not match its checksum, so it was damaged or edited")
        if next(lines, None):
            raise _refusal(f"goes on after its end at line {number}", "Import one export at a time.")
        return export
    raise _refusal("is cut off")


def _lines(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    size = 0
    for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES + 1), b""), 1):
        size += len(line)
        if len(line) > MAX_LINE_BYTES and number > 1:
            raise _refusal(f"has a line longer than {MAX_LINE_BYTES // 1024**2} MiB, which is the limit")
        if size > MAX_BYTES or number > MAX_LINES:
            raise _refusal(f"is past the limit of {MAX_BYTES // 1024**3} GiB and {MAX_LINES:,} lines")
        if bare := line.removeprefix(codecs.BOM_UTF8).strip():
            yield number, bare


def _check_header(line: bytes) -> None:
    if not line:
        raise _refusal("is empty")
    if line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise _refusal("was saved as UTF-16, as PowerShell's > does", "Save it as UTF-8.")
    try:
        version = int(json.loads(line[:200])[_MARK])
    except (ValueError, LookupError, OverflowError, TypeError):
        raise _refusal("was not made by `edged people export`", "Make one with that command.") from None
    if version != FORMAT:
        raise _refusal(f"is from a newer edged (format {version}; this one reads {FORMAT})", "Upgrade edged.")


def _refusal(flaw: str, fix: str = "Export it again.") -> EdgedError:
    return EdgedError(f"The file to import {flaw}. Nothing was changed. {fix}")
