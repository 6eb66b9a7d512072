import json
from importlib import resources

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_softmax, logsumexp
from scipy.stats import multivariate_t

from edged.identity import graphs
from edged.identity.beliefs import believe
from edged.identity.export import export_graph
from edged.identity.scoring import NEIGHBOURS, RELATIVES, VisitScorer
from edged.models.runtime import open_session
from edged.profiles.catalogue import shipped_cues
from edged.profiles.clothes import ClothesCue
from edged.profiles.cue import Block, Statistic
from tests.support.rooms import SIZE, household, point

BLOCKS = (
    Block("walk", "body", np.linspace(9, 1, 11), replaces=("sit",), likeness=0.1, adapts=True),
    Block("sit", "body", np.linspace(3, 1, 3), kinship=0.3, tails=7),
    Block("face", "face", np.linspace(6, 2, 16), weight=0.7, fluke=0.05),
)


def draw(chance):
    """Any of the blocks may be missing."""
    return {
        block.name: Statistic(
            chance.normal(0.5, np.sqrt(block.between)),
            chance.uniform(1, 4, len(block.between)),
            chance.uniform(0.5, 1),
        )
        for block in BLOCKS
        if chance.random() < 0.7
    }


def scorer_of(people):
    return VisitScorer({block.name: believe(block, people) for block in BLOCKS})


def oracle(beliefs, track, log_prior):
    count = len(log_prior) - 1
    totals = np.zeros((3, count))
    for person in range(count):
        shared = [each for name, each in beliefs.items() if name in track and each.has[person]]
        for each in shared:
            block, own = each.block, track[each.block.name]
            if any(block.name in other.block.replaces for other in shared):
                continue
            m, p, b, k = each.mean[:, person], each.variance[:, person], block.between, block.kinship
            hypotheses = [(m, p), (k * m, (1 - k**2) * b + k**2 * b / (1 + b)), (m, 2 * b), (0 * m, b)]
            *densities, population = (
                multivariate_t(
                    mean, np.diag(spread + own.variance + each.steadiness - 1), block.tails
                ).logpdf(own.mean - each.centre)
                for mean, spread in hypotheses
            )
            ratios = block.weight * own.trust * (np.array(densities) - population)
            ratios /= 1 + np.abs(ratios) * each.damping
            totals[:, person] += np.maximum(ratios, np.log(block.fluke))
    shares = [1 - RELATIVES - NEIGHBOURS, *np.repeat([RELATIVES, NEIGHBOURS], count) / count]
    return log_softmax(np.append(totals[0], logsumexp([0, *totals[1:].ravel()], b=shares)) + log_prior)


@pytest.mark.parametrize("seed", range(6))
def test_the_graph_agrees_with_scipy(seed):
    chance = np.random.default_rng(seed)
    people = [[(draw(chance), 0.5) for _ in range(chance.integers(1, 3))] for _ in range(1 + seed)]
    tracks = [people[0][0][0], *(draw(chance) for _ in range(6))]
    log_priors = list(np.log(chance.dirichlet(np.ones(len(people) + 1), len(tracks))))
    scorer = scorer_of(people)
    for track, log_prior, scores in zip(tracks, log_priors, scorer.score(tracks, log_priors), strict=True):
        np.testing.assert_allclose(scores.log_posterior, oracle(scorer.beliefs, track, log_prior), atol=2e-5)
        if evidence := scores.evidence(0):
            assert sum(evidence.values()) == pytest.approx(scores.log_ratio[0])


@pytest.mark.parametrize("names", [("depth.walk",), ("pose.walk", "face", "clothes.torso")])
def test_32_bits_hold_the_shipped_blocks_to_scipy(names):
    chance = np.random.default_rng(0)
    cues = (*shipped_cues().values(), ClothesCue())
    blocks = [block for cue in cues for block in cue.blocks if block.name in names]

    def visit(own):
        spread = chance.uniform(1, 3)
        return {
            name: Statistic(chance.normal(mean), np.full(len(mean), spread)) for name, mean in own.items()
        }

    people = [{each.name: chance.normal(0, np.sqrt(each.between)) for each in blocks} for _ in range(16)]
    enrolled = [[(visit(own), 0.0) for _ in range(3)] for own in people[:8]]
    scorer = VisitScorer({block.name: believe(block, enrolled) for block in blocks})
    log_prior = np.full(9, -np.log(9))
    for track in map(visit, people):
        (scores,) = scorer.score([track], [log_prior])
        np.testing.assert_allclose(scores.log_posterior, oracle(scorer.beliefs, track, log_prior), atol=1e-4)


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.permutations(range(5)))
def test_the_posterior_sums_to_one_whatever_the_order_of_enrolment(seed, order):
    chance = np.random.default_rng(seed)
    people, track = [[(draw(chance), 0.0) for _ in range(3)] for _ in range(5)], draw(chance)
    log_prior = np.log([0.1] * 5 + [0.5])
    (first,) = scorer_of(people).score([track], [log_prior])
    (second,) = scorer_of([people[index][::-1] for index in order]).score([track], [log_prior])
    assert np.exp(first.log_posterior).sum() == pytest.approx(1)
    np.testing.assert_allclose(second.log_posterior, first.log_posterior[[*order, 5]], atol=1e-5)


@pytest.mark.parametrize("far", [0.0, 1e8])
@pytest.mark.parametrize("variance", [1e-9, 1e9])
def test_extreme_statistics_stay_finite(far, variance):
    track = {block.name: Statistic(far + 0 * block.between, variance + 0 * block.between) for block in BLOCKS}
    (scores,) = scorer_of([[(track, 0.0)]]).score([track], [np.log([0.5, 0.5])])
    assert np.isfinite(scores.log_posterior).all()


def test_enrolment_follows_the_formula_and_old_visits_count_for_less():
    block = Block("face", "face", np.array([4.0, 1.0]), drift_per_year=0.5)
    new, old = (Statistic(np.array(mean), np.array([1.0, 2.0])) for mean in ([2.0, 0.0], [-1.0, 3.0]))
    beliefs = believe(block, [[({"face": new}, 0.0), ({"face": old}, 2.0)]])
    aged = old.variance + block.between
    variance = 1 / (1 / block.between + 1 / new.variance + 1 / aged)
    np.testing.assert_allclose(beliefs.variance[:, 0], variance)
    np.testing.assert_allclose(beliefs.mean[:, 0], variance * (new.mean / new.variance + old.mean / aged))


def test_two_people_far_outside_the_population_are_not_drawn_onto_each_other():
    block = Block("walk", "body", np.full(40, 0.7))
    small, smaller = ({"walk": Statistic(np.full(40, far), np.ones(40))} for far in (4.0, 6.0))
    scorer = VisitScorer({"walk": believe(block, [[(small, 0.0)], [(smaller, 0.0)]])})
    assert [each.log_ratio.argmax() for each in scorer.score([small, smaller], [np.zeros(3)] * 2)] == [0, 1]


def test_one_sitting_enrolled_ten_times_counts_once():
    visit = ({"walk": Statistic(np.arange(11.0), np.ones(11))}, 0.0)
    once, often = (believe(BLOCKS[0], [[visit] * times]) for times in (1, 10))
    np.testing.assert_allclose(often.variance, once.variance)
    assert often.steadiness == 1


def test_a_camera_that_shifts_everyone_costs_no_names_and_gives_none_away():
    chance, block = np.random.default_rng(0), Block("walk", "body", np.full(40, 2.0), likeness=0.0)
    people = chance.normal(4, 2**0.5, (305, 40))

    def visit(own):
        return {"walk": Statistic(chance.normal(own), np.ones(40))}

    def named(block, tested):
        scorer = VisitScorer({"walk": believe(block, [[(visit(own), 0.0)] for own in people[:5]])})
        scores = scorer.score(list(map(visit, tested)), [np.log([0.1] * 5 + [0.5])] * len(tested))
        return np.mean([each.log_posterior[:-1].max() > np.log(0.99) for each in scores])

    residents = np.tile(people[:5], (20, 1))
    assert named(block, people[5:]) < 0.01
    assert named(block, residents) > 0.7
    assert believe(block, [[(visit(own), 0.0)] for own in people[:5]]).centre.mean() > 2


def test_visits_that_repeat_well_make_a_block_that_adapts_sharper():
    chance = np.random.default_rng(0)

    def beliefs(spread, visits=3):
        own = [({"walk": Statistic(chance.normal(0, spread, 11), np.ones(11))}, 0.0) for _ in range(visits)]
        return believe(BLOCKS[0], [own])

    assert beliefs(0.3).steadiness < beliefs(0.3, visits=1).steadiness == 1 < beliefs(1.5).steadiness
    assert beliefs(0.3).damping == 0
    assert beliefs(0.3, visits=1).damping == beliefs(1.5).damping > 0.5


@pytest.mark.parametrize("model", graphs.MODELS)
def test_the_shipped_graph_is_its_text_compiled(model):
    import onnx

    shipped = onnx.load_from_string((resources.files(graphs) / f"{model}.onnx").read_bytes())
    written = graphs.parse_graph(model)
    assert [(each.op_type, each.attribute) for each in shipped.graph.node] == [
        (each.op_type, each.attribute) for each in written.graph.node
    ]
    assert shipped.graph.input == written.graph.input


@pytest.mark.parametrize("names", [[], ["Zoë"], ["Zoë", "Bob"]])
def test_the_exported_graph_scores_as_the_product_does(names):
    home, log_prior = household(names), np.full(len(names) + 1, -np.log(len(names) + 1))
    track = Statistic(np.float64(point("Zoë")), np.full(SIZE, 2.0))
    session = open_session(export_graph(home))
    inputs = {"mean": track.mean, "variance": track.variance, "trust": np.ones(1), "log_prior": log_prior}
    (log_posterior,) = session.run(["log_posterior"], {name: row[None] for name, row in inputs.items()})
    np.testing.assert_allclose(
        log_posterior[0], home.scorer.score([{"face": track}], [log_prior])[0].log_posterior
    )
    assert json.loads(session.get_modelmeta().custom_metadata_map["columns"]) == [*names, None]
