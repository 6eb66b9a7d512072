"""Floors for faces, through the whole pipeline.

The shipped prior has seen the people of the photo sets, so these guard against regressions.
`python -m benchmarks.face_accuracy` measures people who were left out of the fit.
"""

import functools

import pytest

from benchmarks.face_accuracy import home_draws, lookalike_draws
from edged.config import IdentityConfig
from edged.evaluation.corpus import list_visits, perceive
from edged.evaluation.draws import Protocol, draw_households
from edged.evaluation.rates import MEASURES, rate
from edged.evaluation.trials import run_trials
from tests.support.models import networks

SETTINGS = IdentityConfig()


@functools.cache
def takes_in(folder):
    return [perceive(path, networks(), SETTINGS.cues) for path in list_visits(folder)]


def rates_of(draws):
    trials = list(run_trials(draws, SETTINGS))
    return {key: rate(trials, measure).rate for key, measure in MEASURES.items()}


def test_posed_photos_name_people_on_cctv(data):
    protocol = Protocol(enroll="posed", test="cctv", draws=27, strangers=40)
    rates = rates_of(draw_households(takes_in(data / "frmdb"), protocol))
    assert rates["right"] >= 0.8
    assert rates["wrong"] <= 0.005
    assert rates["strangers_named"] <= 0.005
    assert rates["residents_called_stranger"] <= 0.005


@pytest.mark.parametrize(("name", "floor"), [("orl", 0.97), ("london", 0.99)])
def test_one_photo_names_another_and_strangers_are_called_so(data, name, floor):
    rates = rates_of(draw_households(takes_in(data / name), Protocol(visits=1, draws=40, strangers=40)))
    assert rates["right"] >= floor
    assert rates["wrong"] <= 0.002
    assert rates["strangers_named"] <= 0.005
    assert rates["residents_called_stranger"] <= 0.005
    assert rates["strangers_called_stranger"] >= 0.7


def test_a_stranger_is_seldom_named_after_their_closest_lookalike(data):
    assert rates_of(lookalike_draws(takes_in(data / "london")))["strangers_named"] <= 0.04


def test_nobody_in_the_homes_gets_another_name_or_raises_a_false_alarm(data):
    rates = rates_of(home_draws(takes_in(data / "homes")))
    assert rates["wrong"] == rates["strangers_named"] == rates["residents_called_stranger"] == 0
