"""The checkout, for tests that hold its files and its manual to the code."""

from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]


def manual(page: str) -> str:
    return (REPOSITORY / "docs" / page).read_text(encoding="utf-8")
