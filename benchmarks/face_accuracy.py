"""Measure faces on people left out of the prior's fit, beside the published rule and face_recognition.

From the repository's root: `python -m benchmarks.face_accuracy`. It prints the table of docs/accuracy.md.
"""

import argparse
import json
import pickle
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from benchmarks.material import data_folder
from edged.config import IdentityConfig
from edged.enrolment import read_visit
from edged.evaluation.corpus import Take, list_visits, perceive
from edged.evaluation.draws import Draw, Protocol, draw_households
from edged.evaluation.rates import MEASURES, rate
from edged.evaluation.tables import percent
from edged.evaluation.trials import Trial, run_trials
from edged.profiles import face
from edged.profiles.catalogue import shipped_cues
from edged.profiles.cue import Cue
from edged.records.arrays import Floats
from edged.records.observations import FACE_NETWORK
from edged.sources.recordings import open_recording
from fitting.face_prior import fit_prior
from fitting.face_samples import Samples, collect
from tests.support.models import networks

SETS = ("frmdb", "orl", "london", "homes")
FOLDS, REPEATS = 3, 4
TOLERANCES = (0.6, 0.47)  # face_recognition's default, and about where it names 1% of FRMDB's strangers
ONE_PHOTO = Protocol(visits=1, draws=9, strangers=40)
LEFT_OUT = {
    "FRMDB, posed to CCTV": ("frmdb", replace(ONE_PHOTO, enroll="posed", test="cctv")),
    "FRMDB, CCTV to posed": ("frmdb", replace(ONE_PHOTO, enroll="cctv", test="posed")),
    "ORL": ("orl", replace(ONE_PHOTO, draws=4)),
    "London": ("london", replace(ONE_PHOTO, draws=7)),
}
COLUMNS = ("right", "wrong", "strangers_named", "residents_called_stranger", "strangers_called_stranger")

Cues = Mapping[str, Cue]
Split = tuple[list[Draw], Cues]
Kept = TypeVar("Kept")


def kept(file: Path, make: Callable[[], Kept]) -> Kept:
    """Make something once for each cache folder."""
    if not file.exists():
        file.write_bytes(pickle.dumps(make()))
    return pickle.loads(file.read_bytes())  # noqa: S301


def takes_in(folder: Path) -> list[Take]:
    """Perceive a set. A video is read again as `enroll` reads it, which is more closely."""
    cues, takes = IdentityConfig().cues, []
    for path in list_visits(folder):
        take = perceive(path, networks(), cues)
        if take.visit is not None and not take.photos:
            take = replace(take, visit=read_visit(open_recording(path), networks(), cues, force=True))
        takes.append(take)
    return takes


def cues_without(samples: Samples, people: Iterable[str]) -> Cues:
    """Fit the face cue on everyone else."""
    prior = fit_prior(samples[~np.isin(samples.person, list(people))])
    return {**shipped_cues(), FACE_NETWORK: face.FaceCue(prior)}


def folds(samples: Samples) -> Iterator[tuple[set[str], Cues]]:
    """Leave out a third of each set's people at a time."""
    random, people = np.random.default_rng(0), np.unique(samples.person)
    for _ in range(REPEATS):
        dealt = sorted(random.permutation(people), key=lambda person: person.split("/")[0])
        for fold in range(FOLDS):
            yield set(dealt[fold::FOLDS]), cues_without(samples, dealt[fold::FOLDS])


def lookalike_draws(takes: Sequence[Take]) -> Iterator[Draw]:
    """Let each person visit a household that holds the one most like them, and four others."""
    neutral = [take for take in takes if take.name.startswith("neutral")]
    embeddings = np.array([face.split(take.visit.face.values)[0][0] for take in neutral])
    random = np.random.default_rng(0)
    for take, embedding in zip(neutral, embeddings, strict=True):
        _, nearest, *others = np.argsort(np.linalg.norm(embeddings - embedding, axis=1))
        household = [neutral[index] for index in (nearest, *random.choice(others, 4, replace=False))]
        yield Draw(
            {each.person: [each] for each in household},
            [each for each in takes if each.person == take.person],
        )


def experiments(takes: Mapping[str, list[Take]], samples: Samples) -> Iterator[tuple[str, str, list[Split]]]:
    """Give each test's title, its set, and its draws with the cues that never saw their people."""
    fitted = list(folds(samples))
    for title, (name, protocol) in LEFT_OUT.items():
        splits = []
        for seed, (people, cues) in enumerate(fitted):
            own = [take for take in takes[name] if f"{name}/{take.person}" in people]
            splits.append((list(draw_households(own, replace(protocol, seed=seed))), cues))
        yield title, name, splits
    for title, name in (("ORL", "orl"), ("London", "london")):
        cues = cues_without(samples, {f"{name}/{take.person}" for take in takes[name]})
        draws = list(draw_households(takes[name], replace(ONE_PHOTO, draws=54)))
        yield f"{title}, whole set left out", name, [(draws, cues)]
    yield "London, closest lookalike enrolled", "london", [(list(lookalike_draws(takes["london"])), cues)]
    yield "Homes", "homes", [(list(home_draws(takes["homes"])), shipped_cues())]


def home_draws(takes: Sequence[Take]) -> Iterator[Draw]:
    """Leave out each person in turn, and test each clip with all others enrolled."""
    people = sorted({take.person for take in takes})
    for stranger in people:
        for tested in takes:
            usable = [take for take in takes if take is not tested and take.visit is not None]
            enrolled = {
                person: [take for take in usable if take.person == person]
                for person in people
                if person != stranger
            }
            yield Draw(enrolled, [tested])


def peer_encodings(python: Path, data: Path) -> dict[str, Floats]:
    """Have face_recognition encode every visit."""
    visits = [str(visit) for name in SETS for visit in list_visits(data / name)]
    command = [python, Path(__file__).with_name("peer_faces.py"), *visits]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    return {
        Path(path).relative_to(data).as_posix(): np.reshape(faces, (-1, 128))
        for path, faces in map(json.loads, lines)
    }


def peer_trials(
    draws: Iterable[Draw], encodings: Callable[[Take], Floats], tolerance: float
) -> Iterator[Trial]:
    """Give each face the name of the nearest enrolled one, if that is within the tolerance."""
    for draw in draws:
        known = [
            (person, each)
            for person, own in draw.enrolled.items()
            for take in own
            for each in encodings(take)
        ]
        for take in draw.tests:
            nearest = [
                min(((np.linalg.norm(seen - each), person) for person, each in known), default=(np.inf, ""))
                for seen in encodings(take)
            ]
            names = frozenset(person for distance, person in nearest if distance <= tolerance)
            unknown = any(distance > tolerance for distance, _ in nearest)
            yield Trial(take.person, take.id, take.person in draw.enrolled, names, unknown, None, {}, {})


def row(title: str, method: str, trials: Sequence[Trial]) -> str:
    """Write one row of the table, with an interval on the share that is right."""
    right, *others = (rate(trials, MEASURES[key]) for key in COLUMNS)
    span = "" if right.interval is None else " ({:.0%} to {:.0%})".format(*right.interval)
    cells = (title, method, percent(right.rate) + span, *(percent(each.rate) for each in others))
    return f"| {' | '.join(cells)} |"


def measure(cache: Path, peers: Path | None) -> None:
    """Print the table."""
    data, default = data_folder(), IdentityConfig()
    samples = kept(cache / "samples", lambda: collect(data, networks()))
    takes = {name: kept(cache / name, partial(takes_in, data / name)) for name in SETS}
    encodings = kept(cache / "peer", lambda: peer_encodings(peers, data)) if peers else {}
    for title, name, splits in experiments(takes, samples):
        draws = [draw for own, _ in splits for draw in own]
        ours = [trial for own, cues in splits for trial in run_trials(own, default, cues)]
        print(row(title, "`edged`", ours), flush=True)
        if peers:
            print(row("", "published rule", list(run_trials(draws, IdentityConfig(model="shared")))))
            for tolerance in TOLERANCES:
                trials = peer_trials(draws, lambda take, name=name: encodings[f"{name}/{take.id}"], tolerance)
                print(row("", f"`face_recognition` {tolerance}", list(trials)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peers", type=Path, default=Path(".venv-peers/bin/python"), help="the peers' Python"
    )
    parser.add_argument("--alone", action="store_true", help="leave out the published rule and the peer")
    parser.add_argument("--cache", type=Path, help="a folder that keeps what was extracted, for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.cache or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        measure(folder, None if arguments.alone else arguments.peers)
