"""Cross-validate the depth camera's body cue: `python -m tests.system.kgbd DATA [ROW...]`.

Every figure is measured on people whom the prior in use was not fitted on.
"""

import sys
from dataclasses import replace
from pathlib import Path

from edged.config import IdentityConfig
from edged.evaluation.draws import Protocol
from fitting.depth import read_kgbd
from tests.support import walks

FOLDS = 5
COLUMNS = ("right", "wrong", "strangers_named", "residents_called_stranger", "strangers_called_stranger")


def rows(people):
    """Give each row's protocol, and what else `try_walks` needs for it."""
    usual, brief = Protocol(draws=9, strangers=20), Protocol(draws=4, strangers=15)
    return {
        "three-walks": (usual, {}),
        "one-walk": (replace(brief, visits=1, strangers=30), {}),
        "published": (replace(brief, draws=2), {"settings": IdentityConfig(model="shared")}),
        "turned": (brief, {"change": walks.turned}),
        "5-fps": (brief, {"change": walks.at_5_fps}),
        "30-fps": (brief, {"change": walks.at_30_fps}),
        "doubled-v": (brief, {"change": walks.on_other_days(people)}),
        "tilted": (brief, {"change": walks.tilted}),
        "no-hands-or-feet": (brief, {"change": walks.without("hand", "foot", "spine")}),
        "flickering": (brief, {"change": walks.flickering, "enrolled_too": False}),
        "legs-hidden": (brief, {"change": walks.without("knee", "ankle", "foot"), "enrolled_too": False}),
        "seated": (brief, {"change": walks.seated, "enrolled_too": False}),
        "standing-still": (brief, {"change": walks.standing_still, "enrolled_too": False}),
        "25-enrolled": (Protocol(household=25, draws=2, strangers=100), {}),
        "60-enrolled": (Protocol(household=60, draws=3, strangers=50), {}),
    }


def main(data, *wanted):
    people = read_kgbd(Path(data))
    everyone, table = list(people), rows(people)
    groups = {
        None: [everyone[fold::FOLDS] for fold in range(FOLDS)],
        25: [everyone[::2], everyone[1::2]],
        60: [everyone[:70]],
    }
    folds = {}
    print(
        "| test | residents' walks | strangers' walks |",
        " | ".join(COLUMNS).replace("_", " "),
        "| median s |",
    )
    for name in wanted or table:
        protocol, options = table[name]
        size = protocol.household
        if size not in folds:
            folds[size] = [walks.split(people, tested) for tested in groups[size]]
        trials = [trial for fold in folds[size] for trial in walks.try_walks(fold, protocol, **options)]
        shares, residents = walks.shares(trials), sum(trial.resident for trial in trials)
        cells = [name, residents, len(trials) - residents, *(f"{shares[column]:.1%}" for column in COLUMNS)]
        print("|", " | ".join(map(str, cells)), f"| {shares['seconds'] or float('nan'):.1f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
