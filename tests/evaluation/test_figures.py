import numpy as np
import pytest
import scipy.stats

from edged.evaluation import curves
from edged.evaluation.rates import MEASURES, delay, rate
from edged.evaluation.trials import Trial


def trial(person="ann", names=(), *, visit="", resident=True, seconds=None, **peaks):
    return Trial(person, visit or person, resident, frozenset(names), False, seconds, peaks, peaks)


def test_a_visit_that_ever_had_another_name_is_wrong_and_not_right():
    trials = [trial(names=["ann"]), trial(names=["ann", "bo"]), trial(), trial("cy", ["bo"], resident=False)]
    counts = {key: rate(trials, MEASURES[key]) for key in ("right", "wrong", "unnamed", "strangers_named")}
    assert [(each.count, each.total) for each in counts.values()] == [(1, 3), (1, 3), (1, 3), (1, 1)]


def test_no_trials_give_no_rate():
    assert rate([trial()], MEASURES["strangers_named"]).rate is None
    assert delay([trial()]) is None


def test_the_interval_is_wide_when_people_differ_however_many_visits_each_has():
    def interval(is_right):
        trials = [
            trial(str(person), [str(person)] * is_right(person, n), visit=f"{person}/{n}")
            for person in range(8)
            for n in range(100)
        ]
        return np.ptp(rate(trials, MEASURES["right"]).interval)

    assert interval(lambda person, _: person % 2) > 0.5
    assert interval(lambda _, n: n % 2) < 0.1


def test_no_mistake_in_a_few_recordings_is_not_certainty_however_often_they_are_replayed():
    wrong = rate([trial(str(person)) for person in range(10)] * 50, MEASURES["wrong"])
    assert wrong.interval == pytest.approx(
        scipy.stats.binomtest(0, 10).proportion_ci(method="wilson"), abs=1e-4
    )


def test_time_to_a_name_counts_only_right_visits():
    trials = [
        trial(name, [name], seconds=seconds) for name, seconds in zip("abc", (1.0, 2.0, 9.0), strict=True)
    ]
    took = delay([*trials, trial("d", ["d", "a"], seconds=50.0)])
    assert (took.count, took.median, took.interval) == (3, 2.0, (1.0, 9.0))


def test_a_higher_threshold_trades_recall_for_precision():
    trials = [trial(ann=0.95), trial(ann=0.999), *[trial("cy", resident=False, ann=0.92)] * 8]
    low, high, none = curves.operating_points(trials, (0.9, 0.99, 0.9999), stranger_prior=0.5)
    assert (low.right, low.strangers_named, low.precision) == (1, 1, pytest.approx(0.5))
    assert (high.right, high.strangers_named, high.precision) == (0.5, 0, 1)
    assert none.precision is None


def test_calibration_weighs_strangers_by_their_prior():
    trials = [trial(ann=0.8), *[trial("cy", resident=False, ann=0.8)] * 7, trial()]
    (only,) = curves.calibration(trials[:-1], stranger_prior=0.2)
    assert (only.claimed, only.observed, only.count) == (pytest.approx(0.8), pytest.approx(0.8), 8)
    assert sum(each.count for each in curves.calibration(trials, 0.2)) == 8


def test_mistakes_come_most_frequent_first():
    trials = [trial(names=["cy"]), trial("bo", ["ann"]), trial("bo", ["ann", "bo"])]
    assert curves.mistakes(trials) == [curves.Mistake("bo", "ann", 2), curves.Mistake("ann", "cy", 1)]
