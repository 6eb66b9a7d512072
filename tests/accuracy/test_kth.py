"""Floors for the colour camera's body cue.

The shipped prior has seen these walkers. `python -m tests.system.kth` measures people left out of the fit.
"""

import numpy as np

from edged.evaluation.corpus import list_visits, perceive
from edged.evaluation.draws import Protocol, draw_households
from edged.evaluation.trials import run_trials
from tests.support.models import networks
from tests.support.passers import RESIDENTS, SETTINGS, try_passers


def test_the_body_points_to_the_right_walker_and_names_no_other(data):
    paths = [
        path
        for person in sorted((data / "kth").iterdir())[:RESIDENTS]
        for path in sorted(person.glob("*.mp4"))
    ]
    results = list(try_passers([perceive(path, networks(), SETTINGS.cues) for path in paths]))
    assert np.mean([best for _, best in results]) >= 0.8
    assert not any(trial.misnamed or trial.called_stranger for trial, _ in results)


def test_people_who_walk_sit_and_fall_at_home_are_not_misjudged_by_body(data):
    takes = [perceive(path, networks(), SETTINGS.cues) for path in list_visits(data / "homes")]
    trials = list(run_trials(draw_households(takes, Protocol(household=3, draws=12)), SETTINGS))
    assert any(trial.final for trial in trials)
    assert not any(trial.misnamed or trial.called_stranger for trial in trials)
