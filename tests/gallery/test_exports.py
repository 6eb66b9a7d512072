import io
import json

import numpy as np
import pytest

from edged.errors import EdgedError
from edged.gallery import exports
from edged.gallery.ledger import Entry
from edged.gallery.packing import pack
from edged.records.observations import FACE_NETWORK
from edged.records.tracks import Series, Visit
from tests.support.galleries import exported, names, noise_visit


@pytest.fixture
def export(other):
    other.enroll("Zoë", [noise_visit(1)])
    other.enroll("李明", [noise_visit(2)])
    return exported(other)


def test_an_export_survives_being_handled_as_text(gallery, other, export):
    gallery.merge(io.BytesIO(b"\xef\xbb\xbf" + export.replace(b"\n", b"\r\n\r\n").rstrip()))
    assert gallery.digest() == other.digest()


def test_an_export_survives_another_programs_spelling_of_json(gallery, other, export):
    records = (dict(reversed(json.loads(line).items())) for line in export.splitlines())
    lines = (json.dumps(record, ensure_ascii=False, separators=",:") for record in records)
    gallery.merge(io.BytesIO("\n".join(lines).encode()))
    assert gallery.digest() == other.digest()


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda _: b"", "is empty"),
        (lambda _: b"SQLite format 3\0" + bytes(4000), "not made by"),
        (lambda _: b"[" * 9999, "not made by"),
        (lambda export: export.decode().encode("utf-16"), "UTF-16"),
        (lambda export: export.replace(b'gallery": 1', b'gallery": 2'), "newer edged"),
        (lambda export: export[: len(export) // 3], "cut off at line 4"),
        (lambda export: export[: export.rindex(b"{")], "is cut off"),
        (lambda export: export.replace(b"Zo", b"Jo"), "checksum"),
        (lambda export: export.replace(b'"zoe"', b'"z/+"'), "line 3"),
        (lambda export: export.replace(b"Zo", b"\\u001b"), "line 3"),
        (lambda export: export.replace(b"20x20x3", b"21x20x3"), "line 4"),
        (lambda export: export + export, "one export at a time"),
        (lambda export: export[:21] + b"x" * (exports.MAX_LINE_BYTES + 1), "16 MiB"),
        (lambda export: export[:21] + b"\n" * exports.MAX_LINES, "200,000 lines"),
    ],
)
def test_a_bad_export_is_refused_and_changes_nothing(gallery, export, spoil, words):
    gallery.enroll("Ann", [noise_visit(3)])
    before = gallery.path.read_bytes()
    with pytest.raises(EdgedError, match=words):
        gallery.merge(io.BytesIO(spoil(export)))
    assert gallery.path.read_bytes() == before


@pytest.mark.parametrize(("limit", "value"), [("MAX_BYTES", 5000), ("MAX_PEOPLE", 1)])
def test_an_export_past_a_limit_is_refused(gallery, export, monkeypatch, limit, value):
    monkeypatch.setattr(exports, limit, value)
    with pytest.raises(EdgedError, match="limit"):
        gallery.merge(io.BytesIO(export))


def _export_of(face: Series) -> io.BytesIO:
    stream = io.BytesIO()
    entry = Entry("a" * 32, "ann", 0, False, "Ann", 0)
    exports.write_export(stream, [entry], [], [("b" * 32, entry.uid, 0, pack(Visit(face=face)))])
    stream.seek(0)
    return stream


@pytest.mark.parametrize("values", [np.ones((1, 64)), np.full((1, 135), np.nan)])
def test_looks_that_would_break_the_scorer_are_refused(gallery, values):
    with pytest.raises(EdgedError, match="line 3"):
        gallery.merge(_export_of(Series(FACE_NETWORK, np.zeros(1), values)))


def test_looks_from_a_later_network_are_kept(gallery):
    gallery.merge(_export_of(Series("some-later-network", np.zeros(1), np.ones((1, 512)))))
    assert names(gallery) == {"ann": "Ann"}
    assert gallery.people()[0].visits[0].visit.face.values.shape == (1, 512)
