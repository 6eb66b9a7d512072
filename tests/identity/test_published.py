import numpy as np
import pytest
from scipy.special import log_softmax
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from edged.config import Config, IdentityConfig
from edged.errors import EdgedError
from edged.evaluation.trials import TODAY
from edged.identity.export import export_graph
from edged.identity.household import fit_household
from edged.identity.published import RIDGE, PublishedScorer
from edged.models.runtime import open_session
from edged.pipeline import Pipeline
from edged.profiles.plain import PlainCue, depth_limbs
from edged.records.observations import Observation, Scene
from tests.support.walks import drawn_person, drawn_walk, joints, scenes

MODELS = ("shared", "per_person")
CHANCE = np.random.default_rng(0)
PROFILES = [
    CHANCE.normal(CHANCE.normal(0, 0.3, 4), 1, (count, 4)) @ CHANCE.normal(np.eye(4), 0.2)
    for count in (30, 80, 190)
]
SHARES = np.array([0.1, 80 / 300, 190 / 300])
FRAMES = CHANCE.normal(size=(25, 4))


def moments(*batches):
    summary = PlainCue("body", np.asarray).start()
    for batch in batches:
        summary.add(np.zeros(len(batch)), batch)
    return summary.statistics()


def log_posterior(model, people, *batches, use_priors=True):
    visits = [[moments(part) for part in np.array_split(own, 2) if len(part)] for own in people]
    scorer = PublishedScorer(model, visits, use_priors=use_priors)
    return scorer.score([moments(*batches)], [None])[0].log_posterior[:-1]


def test_one_frame_under_shared_is_scikit_learns_linear_discriminant():
    labels = np.repeat(range(3), [len(each) for each in PROFILES])
    expected = (
        LinearDiscriminantAnalysis(solver="lsqr").fit(np.vstack(PROFILES), labels).predict_log_proba(FRAMES)
    )
    np.testing.assert_allclose(
        [log_posterior("shared", PROFILES, each[None]) for each in FRAMES], expected, atol=1e-6
    )


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("use_priors", [True, False])
def test_the_sequential_test_is_the_product_over_frames_with_the_prior_once(model, use_priors):
    covariances = [np.cov(each.T, bias=True) + RIDGE * np.eye(4) for each in PROFILES]
    if model == "shared":
        covariances = [np.tensordot(SHARES, covariances, 1)] * 3
    likelihoods = [
        multivariate_normal(own.mean(axis=0), covariance).logpdf(FRAMES).sum()
        for own, covariance in zip(PROFILES, covariances, strict=True)
    ]
    found = log_posterior(model, PROFILES, FRAMES[:1], FRAMES[1:9], FRAMES[9:], use_priors=use_priors)
    np.testing.assert_allclose(found, log_softmax(likelihoods + np.log(SHARES) * use_priors), atol=1e-6)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "people",
    [
        PROFILES,
        [PROFILES[0][:1]],
        [each[:1] for each in PROFILES],
        [each[:, [0, 0, 1, 1]] for each in PROFILES],
    ],
    ids=["usual", "one profile", "one profile each", "singular"],
)
def test_the_posterior_is_finite_after_a_million_frames(model, people):
    found = log_posterior(model, people, *[np.tile(FRAMES, (4000, 1))] * 10)
    assert np.isfinite(found).all()
    assert np.exp(found).sum() == pytest.approx(1)


def test_left_and_right_are_averaged_and_one_stands_in_for_the_other():
    skeleton = np.zeros((1, 20, 3))
    skeleton[0, joints("left_ankle", "right_ankle"), 1] = -0.4, -0.5
    assert depth_limbs(skeleton)[0, -1] == pytest.approx(0.45)
    skeleton[0, joints("right_ankle")] = np.nan
    assert depth_limbs(skeleton)[0, -1] == pytest.approx(0.4)


@pytest.mark.parametrize("model", MODELS)
def test_strangers_are_named_and_one_name_may_be_on_two_tracks(model):
    config = Config(identity=IdentityConfig(model=model))
    pipeline = Pipeline(config, fit_household([drawn_person(1), drawn_person(2)], config.identity, TODAY))
    for each in zip(*(scenes(drawn_walk(person, 9, 3)) for person in (1, 1, 7)), strict=True):
        bodies = [scene.observations[0].body for scene in each]
        step = pipeline.step(
            Scene(each[0].t, tuple(Observation(n, body=body) for n, body in enumerate(bodies)))
        )
    first, second, stranger = step.snapshot.sightings
    assert first.name == second.name == "P1"
    assert stranger.name is not None
    assert stranger.stranger_probability == 0


@pytest.mark.parametrize("model", MODELS)
def test_with_nobody_enrolled_nobody_is_named_and_there_is_nothing_to_export(model):
    config = Config(identity=IdentityConfig(model=model))
    household = fit_household([], config.identity, TODAY)
    pipeline = Pipeline(config, household)
    told = [
        event.event_type for scene in scenes(drawn_walk(1, 9, 1)) for event in pipeline.step(scene).events
    ]
    assert told == ["entered"]
    with pytest.raises(EdgedError, match="nobody is enrolled"):
        export_graph(household)


def test_the_exported_shared_graph_names_a_profile():
    household = fit_household([drawn_person(1), drawn_person(2)], IdentityConfig(model="shared"), TODAY)
    mean = depth_limbs(np.float64(drawn_walk(2, 9).values)).mean(axis=0, keepdims=True)
    inputs = {"mean": mean, "count": np.array([[50.0]]), "log_prior": np.zeros((1, 2))}
    assert np.exp(open_session(export_graph(household)).run(["log_posterior"], inputs)[0][0, 1]) > 0.99
