from hypothesis import given
from hypothesis import strategies as st

from edged.mqtt.clock import Clock
from edged.mqtt.presence import Presence
from edged.records.events import Sighting
from edged.records.times import timestamp
from tests.support.contract import validate
from tests.support.link import HOUSEHOLD

HOLD = 10


def zoe(track=1, probability=0.995):
    return Sighting(track, person="zoe", name="Zoë", probability=probability)


def stranger(track):
    return Sighting(track, stranger=True)


def after(*steps, at=None):
    """Play (moment, sightings...) steps."""
    presence = Presence(Clock(), HOLD)
    for moment, *sightings in steps:
        presence.update(sightings, moment)
    presence.expire(steps[-1][0] if at is None else at)
    return presence


def counts(presence):
    room = presence.occupancy(HOUSEHOLD)
    return room["count"], room["people"], room["strangers"], room["unidentified"]


def test_someone_who_leaves_is_held_and_then_absent():
    assert counts(after((0, zoe()), (5,), at=14.9)) == (1, ["zoe"], 0, 0)
    assert counts(after((0, zoe()), (5,), at=15)) == (0, [], 0, 0)


def test_someone_who_sits_still_stays_present():
    assert counts(after((0, zoe()), at=86_400)) == (1, ["zoe"], 0, 0)


def test_being_hidden_for_a_moment_changes_no_payload():
    presence = after((0, zoe()))
    before = presence.person("zoe", "Zoë"), presence.occupancy(HOUSEHOLD)
    for moment, sightings in [(5, []), (7, [Sighting(2)]), (9, [zoe(2, 0.9991)]), (30, [zoe(2)])]:
        presence.update(sightings, moment)
        presence.expire(moment)
        assert (presence.person("zoe", "Zoë"), presence.occupancy(HOUSEHOLD)) == before


def test_a_hidden_stranger_counts_once():
    assert counts(after((0, stranger(1)), (5,), (6, Sighting(2)))) == (1, [], 1, 0)
    assert counts(after((0, stranger(1)), (5,), (6, stranger(2)))) == (1, [], 1, 0)


def test_a_revoked_name_or_stranger_is_not_held():
    assert counts(after((0, zoe()), (1, Sighting(1)))) == (1, [], 0, 1)
    assert counts(after((0, stranger(1)), (1, zoe()))) == (1, ["zoe"], 0, 0)


def test_a_revoked_name_was_never_a_sighting():
    assert after((0, zoe()), (1, Sighting(1))).person("zoe", "Zoë")["last_seen"] is None


def test_a_revocation_does_not_cut_short_an_earlier_hold():
    assert counts(after((0, zoe()), (5,), (6, zoe(2)), (7, Sighting(2))))[1] == ["zoe"]


def test_nobody_is_held_once_the_camera_is_gone():
    presence = after((0, zoe(), stranger(2)))
    presence.blind(1)
    assert counts(presence) == (0, [], 0, 0)


def test_a_stay_is_last_seen_at_leaving_and_over_when_the_hold_ends():
    clock = Clock()
    presence = Presence(clock, HOLD)
    presence.update([zoe()], 100)
    presence.update([], 160)
    presence.expire(170)
    payload = presence.person("zoe", "Zoë")
    assert (payload["last_seen"], payload["since"]) == (
        timestamp(clock.date(160)),
        timestamp(clock.date(170)),
    )


def test_dates_from_the_broker_are_used_only_if_they_are_dates():
    presence = Presence(Clock(), HOLD)
    presence.recall("zoe", {"present": False, "last_seen": "2027-01-03T18:04:05.120Z", "since": ["x"]})
    payload = presence.person("zoe", "Zoë")
    assert (payload["last_seen"], payload["since"]) == ("2027-01-03T18:04:05.120Z", None)


views = st.dictionaries(st.integers(1, 5), st.sampled_from(["zoe", "ann", "stranger", None]), max_size=4)


@given(st.lists(st.tuples(st.floats(0, 15), views), max_size=20))
def test_the_count_adds_up_covers_the_view_and_returns_to_zero(steps):
    presence, now = Presence(Clock(), HOLD), 0.0
    for pause, view in steps:
        now += pause
        sightings = [
            Sighting(track, person=who if who in HOUSEHOLD else None, stranger=who == "stranger")
            for track, who in view.items()
        ]
        presence.update(sightings, now)
        validate("occupancy", presence.occupancy(HOUSEHOLD))
        count, people, strangers, unidentified = counts(presence)
        assert count == len(people) + strangers + unidentified >= len(view)
        assert set(people) >= HOUSEHOLD.keys() & view.values()
    presence.update([], now)
    presence.expire(now + HOLD)
    assert counts(presence) == (0, [], 0, 0)
