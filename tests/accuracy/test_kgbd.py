"""Floors for the depth camera's body cue, on people left out of the prior's fit.

These few walks catch a regression. `python -m tests.system.kgbd` measures all of them.
"""

import pytest

from edged.evaluation.draws import Protocol
from fitting.depth import read_kgbd
from tests.support import walks


@pytest.fixture(scope="module")
def fold(data):
    people = read_kgbd(data)
    return walks.split(people, list(people)[::5])


def test_three_walks_name_residents_quickly_and_strangers_are_called_so(fold):
    shares = walks.shares(walks.try_walks(fold, Protocol(draws=4, strangers=15)))
    assert shares["right"] >= 0.92
    assert shares["seconds"] <= 3.5
    assert shares["wrong"] == shares["residents_called_stranger"] == 0
    assert shares["strangers_named"] <= 0.02
    assert shares["strangers_called_stranger"] >= 0.65


def test_one_walk_names_most(fold):
    shares = walks.shares(walks.try_walks(fold, Protocol(visits=1, draws=4, strangers=25)))
    assert shares["right"] >= 0.85
    assert shares["wrong"] == 0
    assert shares["strangers_named"] <= 0.04


@pytest.mark.parametrize("change", ["other days", "seated", "standing_still"])
def test_harder_visits_may_cost_names_but_give_no_wrong_one(fold, change):
    alter = walks.on_other_days(fold[0]) if change == "other days" else getattr(walks, change)
    trials = walks.try_walks(
        fold, Protocol(draws=2, strangers=10), alter, enrolled_too=change == "other days"
    )
    assert not any(trial.misnamed for trial in trials)
    assert any(trial.final for trial in trials)
