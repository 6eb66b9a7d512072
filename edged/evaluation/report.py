"""The report as one HTML file that needs nothing else, and holds names but no picture of anyone."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from edged.evaluation import curves, plots
from edged.evaluation.study import Study
from edged.evaluation.tables import Table, method, tables
from edged.evaluation.trials import Trial

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1b1b1b; background: white;
       max-width: 76rem; margin: 2rem auto; padding: 0 1rem }
main { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 32rem), 1fr)); gap: 1rem 3rem }
section { overflow-x: auto }
h1, p, td { overflow-wrap: break-word }
h2 { font-size: 1.15rem }
svg { width: 100%; height: auto }
table { border-collapse: collapse; width: 100%; font-size: 0.9rem; font-variant-numeric: tabular-nums }
th, td { text-align: right; padding: 0.25rem 0.5rem; border-bottom: 1px solid #ddd }
th:first-child, td:first-child { text-align: left }
"""
_READING = (
    "A visit is right if it got its own name and no other, and wrong if it got another name at any moment, "
    "even one that was revoked. Intervals come from resampling people. Choose the lowest threshold whose "
    "wrong names and named strangers you can live with, and set it as identity.threshold."
)
_CAPTIONS = {
    "Precision against recall": "Each line follows the threshold from 0.5 upward. The top right is best. "
    "Strangers' visits are weighed as identity.stranger_prior says.",
    "Calibration": "Points above the dotted line claim too little, and points below it too much.",
    "Accuracy against household size": "The bands are 95% intervals.",
    "Who is mistaken for whom": "The closest calls. A number counts wrong names that were given. "
    "Grey pairs never met.",
}


def render(title: str, study: Study, trials: Sequence[Trial], summary: Mapping[str, Any]) -> str:
    """Run what the plots still need, and give the page."""
    drawn = plots.draw(
        study.rivals(trials),
        study.settings.threshold,
        curves.calibration(trials, study.settings.stranger_prior),
        study.by_size(trials),
        curves.closest_calls(trials),
        curves.mistakes(trials),
    )
    first, second, *rest = map(_table, tables(summary))
    figures = [
        f'<section><h2>{heading}</h2><div role="img" aria-label="{heading}">{svg}</div>'
        f"<p>{escape(caption)}</p></section>"
        for (heading, caption), svg in zip(_CAPTIONS.items(), drawn, strict=True)
    ]
    return "\n".join(
        (
            '<!doctype html><html lang="en"><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>Accuracy on {escape(title)}</title><style>{_STYLE}</style>",
            f"<h1>Accuracy on {escape(title)}</h1>",
            *(f"<p>{escape(line)}</p>" for line in (*method(summary), _READING)),
            "<main>",
            first,
            second,
            *figures,
            *rest,
            "</main></html>\n",
        )
    )


def _table(table: Table) -> str:
    header = "".join(f"<th>{escape(cell)}</th>" for cell in table.header)
    rows = "".join(
        "<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>" for row in table.rows
    )
    return f"<section><h2>{escape(table.title)}</h2><table><tr>{header}</tr>{rows}</table></section>"
