"""Cross-validate the colour camera's body cue: `python -m tests.system.kth DATA`."""

import sys
from pathlib import Path

from edged.evaluation.corpus import list_visits, perceive
from edged.evaluation.rates import MEASURES, rate
from tests.support.models import networks
from tests.support.passers import left_out, try_passers

SPLITS = 12


def report(takes):
    results = [each for seed in range(SPLITS) for each in try_passers(*left_out(takes, seed))]
    for measure in MEASURES.values():
        found = rate([trial for trial, _ in results], measure)
        print(f"{measure.label}: {found.count} of {found.total}, {found.rate:.1%}")
    together = [best for trial, best in results if trial.resident]
    print(f"Own name likeliest on all passes together: {sum(together) / len(together):.1%}")


if __name__ == "__main__":
    report([perceive(path, networks(), ("body",)) for path in list_visits(Path(sys.argv[1]) / "kth")])
