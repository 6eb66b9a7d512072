"""The report's four plots, each as SVG."""

import io
import warnings
from collections.abc import Mapping, Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from edged.evaluation.curves import Bin, Mistake, Operating
from edged.evaluation.rates import MEASURES, Rate

COLOURS = ("#e69f00", "#cc79a7", "#0072b2")  # told apart with any colour vision
MARKERS = (11, 7, 5)  # falling, so that points which coincide all show
MOST_PEOPLE = 16  # on each side of the grid of mistakes
LONGEST_NAME = 18
_STYLE = {
    "svg.fonttype": "none",  # the browser draws the text, so that names in any script show
    "svg.hashsalt": "edged",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def draw(
    rivals: Mapping[str, Sequence[Operating]],
    threshold: float,
    bins: Sequence[Bin],
    sizes: Mapping[int, Mapping[str, Rate]],
    closest: Mapping[tuple[str, str], float],
    mistakes: Sequence[Mistake],
) -> list[str]:
    """Give precision against recall, calibration, accuracy against size, and the grid of mistakes."""
    with mpl.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figures = [Figure(figsize=(6, 4.4), layout="constrained") for _ in range(4)]
        first, second, third, fourth = (figure.subplots() for figure in figures)
        _precision(first, rivals, threshold)
        _calibration(second, bins)
        _sizes(third, sizes)
        _confusion(fourth, closest, mistakes)
        return [_svg(figure) for figure in figures]


def _precision(axes: Axes, rivals: Mapping[str, Sequence[Operating]], threshold: float) -> None:
    for (label, points), colour, size in zip(rivals.items(), COLOURS, MARKERS, strict=True):
        named = [point for point in points if point.precision is not None]
        recall, precision = [point.right for point in named], np.array([point.precision for point in named])
        axes.plot(recall, precision, color=colour, label=label if named else f"{label} (names nobody)")
        for point in points:
            if point.threshold == threshold and point.precision is not None:
                axes.plot(point.right, point.precision, "o", color=colour, markersize=size)
    axes.plot([], [], "o", color="grey", label=f"at threshold {threshold}")
    _shares(axes, "recall: residents' visits named rightly", "precision: named visits that are right")
    axes.legend(loc="best")


def _calibration(axes: Axes, bins: Sequence[Bin]) -> None:
    axes.plot([0, 1], [0, 1], ":", color="grey", label="perfect")
    axes.plot(
        [each.claimed for each in bins],
        [each.observed for each in bins],
        "o-",
        color=COLOURS[2],
        label="measured, with the number of visits",
    )
    for place, each in enumerate(bins):
        offset = (-5, 7) if place % 2 else (5, -13)
        axes.annotate(
            str(each.count),
            (each.claimed, each.observed),
            offset,
            textcoords="offset points",
            ha="center",
            size=8,
        )
    _shares(axes, "probability of the likeliest name at the end", "visits in which that name was true")
    axes.legend(loc="best")


def _sizes(axes: Axes, sizes: Mapping[int, Mapping[str, Rate]]) -> None:
    for key, colour, marker in zip(("strangers_named", "wrong", "right"), COLOURS, MARKERS, strict=True):
        measured = [
            (size, rates[key].rate, *span) for size, rates in sizes.items() if (span := rates[key].interval)
        ]
        if measured:
            size, rate, low, high = np.array(measured).T
            axes.plot(size, rate, "o-", color=colour, markersize=marker, label=MEASURES[key].label.lower())
            axes.fill_between(size, low, high, color=colour, alpha=0.15, linewidth=0)
    axes.set(xscale="log", xlabel="people enrolled", ylabel="share of visits", ylim=(-0.04, 1.04))
    axes.set_xticks(list(sizes), [str(size) for size in sizes])
    axes.minorticks_off()
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="best")


def _confusion(axes: Axes, closest: Mapping[tuple[str, str], float], mistakes: Sequence[Mistake]) -> None:
    counts = {(each.person, each.name): each.count for each in mistakes}
    worst = sorted(closest, key=lambda pair: (-counts.get(pair, 0), -closest[pair]))
    people, names = (
        sorted(list(dict.fromkeys(pair[side] for pair in worst))[:MOST_PEOPLE]) for side in (0, 1)
    )
    if not worst:
        axes.text(0.5, 0.5, "Nobody met another person's name.", ha="center")
        axes.set_axis_off()
        return
    grid = np.array([[closest.get((person, name), np.nan) for name in names] for person in people])
    axes.set_facecolor("#d9d9d9")
    cells = axes.pcolormesh(
        np.ma.masked_invalid(grid), cmap="YlOrRd", vmin=0, vmax=1, edgecolors="white", linewidth=0.5
    )
    axes.figure.colorbar(cells, label="highest probability of the wrong name")
    for (person, name), count in counts.items():
        if person in people and name in names:
            axes.text(
                names.index(name) + 0.5,
                people.index(person) + 0.5,
                str(count),
                color="white",
                ha="center",
                va="center",
                size=8,
            )
    axes.set_xticks(np.arange(len(names)) + 0.5, map(_short, names), rotation=60, ha="right", size=8)
    axes.set_yticks(np.arange(len(people)) + 0.5, map(_short, people), size=8)
    axes.set(xlabel="taken for", ylabel="person in view")
    axes.invert_yaxis()


def _short(name: str) -> str:
    printable = "".join(letter if letter.isprintable() else "?" for letter in name)
    return printable if len(printable) <= LONGEST_NAME else f"{printable[: LONGEST_NAME - 1]}…"


def _shares(axes: Axes, across: str, up: str) -> None:
    axes.set(xlabel=across, ylabel=up, xlim=(-0.04, 1.04), ylim=(-0.06, 1.06))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]
