"""A summary in words and rows of text, for the terminal and the report alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from edged.evaluation.rates import MEASURES

MOST_MISTAKES = 10
MOST_NAMES = 5


@dataclass(frozen=True, slots=True)
class Table:
    """The first column is words, and the others are figures."""

    title: str
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]


def percent(share: float | None) -> str:
    """Write a share, with a second decimal where one would round it to nothing or everything."""
    if share is None:
        return "-"
    return f"{share:.2%}" if 0 < min(share, 1 - share) < 0.01 else f"{share:.1%}"


def method(summary: Mapping[str, Any]) -> list[str]:
    """Say what was measured, and whom it leaves out."""
    protocol, settings = summary["protocol"], summary["settings"]
    lines = [
        f"{summary['people']} people in {summary['recordings']} recordings, seed {protocol['seed']}.",
        f"Households: {protocol['draws']}, of {protocol['household']} each.",
        f"Visits enrolled per person: up to {protocol['visits']}.",
        f"Model {settings['model']}, rule {settings['rule']}, threshold {settings['threshold']}.",
    ]
    lines = [" ".join(lines)]
    for key, words in (
        ("not_enrollable", "Tested but never enrolled, as no one person is seen well in them"),
        ("never_residents", "Never residents, for want of one visit to enrol and another to test"),
    ):
        if names := summary[key]:
            more = f" and {len(names) - MOST_NAMES} more" if len(names) > MOST_NAMES else ""
            lines.append(f"{words}: {', '.join(names[:MOST_NAMES])}{more}.")
    return lines


def tables(summary: Mapping[str, Any]) -> list[Table]:
    """Lay out the rates, the choice of thresholds, and the mistakes if there were any."""
    thresholds: list[tuple[str, ...]] = [
        (
            str(point["threshold"]),
            *(percent(point[key]) for key in ("right", "wrong", "strangers_named", "precision")),
        )
        for point in summary["thresholds"]
    ]
    mistakes: list[tuple[str, ...]] = [
        (f"{each['person']} was called {each['name']}", str(each["count"]))
        for each in summary["mistakes"][:MOST_MISTAKES]
    ]
    laid_out = [
        Table("Visits", ("", "count", "rate", "95% interval"), _outcomes(summary)),
        Table(
            "Other thresholds",
            ("threshold", "right", "wrong", "strangers named", "names that are right"),
            thresholds,
        ),
        Table("Most frequent mistakes", ("", "times"), mistakes),
    ]
    return [table for table in laid_out if table.rows]


def _outcomes(summary: Mapping[str, Any]) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = [
        (
            measure.label,
            f"{rate['count']} of {rate['total']}",
            percent(rate["rate"]),
            " to ".join(map(percent, rate["interval"])),
        )
        for key, measure in MEASURES.items()
        if (rate := summary[key])["total"]
    ]
    if delay := summary["seconds_to_name"]:
        low, high = delay["interval"]
        rows.append(
            (
                "Median time to a name",
                str(delay["count"]),
                f"{delay['median']:.1f} s",
                f"{low:.1f} s to {high:.1f} s",
            )
        )
    return rows
