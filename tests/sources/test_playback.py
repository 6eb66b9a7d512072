import itertools

import pytest

from edged.records.frames import Frame
from edged.records.observations import Scene
from edged.sources import playback
from edged.sources.live import SourceEnded
from edged.sources.playback import Playback


class Clock:
    """Stands in for the module `time`."""

    now = 100.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(playback, "time", clock := Clock())
    return clock


FRAMES = [Frame(n / 10, pytest.fail) for n in range(20)]


def test_frames_come_at_their_own_pace_from_the_first_read(clock):
    source = Playback(FRAMES, "a", loop=False)
    clock.sleep(5)
    for frame in FRAMES:
        assert source.read(1).t == frame.t
        assert clock.now == pytest.approx(105 + frame.t) == source.started + frame.t
    with pytest.raises(SourceEnded):
        source.read(1)
    assert source.dropped == 0


def test_a_late_reader_gets_the_newest_frame(clock):
    source = Playback(FRAMES, "a", loop=False)
    source.read(1)
    clock.sleep(0.55)
    assert (source.read(1).t, source.dropped) == (0.5, 4)


def test_unwanted_frames_are_passed_over_and_not_counted_as_dropped(clock):
    source = Playback(FRAMES, "a", loop=False)
    assert source.read(0.25, not_before=1.0) is None
    assert clock.now == pytest.approx(100.25)
    assert (source.read(5, not_before=1.0).t, source.dropped) == (1.0, 0)
    with pytest.raises(SourceEnded):
        source.read(5, not_before=99)
    assert clock.now == pytest.approx(101.9)


def test_a_board_that_decodes_too_slowly_still_sees_frames(clock):
    slow = (clock.sleep(0.3) or Frame(n / 10, pytest.fail) for n in itertools.count())
    source = Playback(slow, "a", loop=False)
    assert all(source.read(0.5) for _ in range(10))


def test_skeletons_are_never_dropped(clock):
    source = Playback([Scene(n / 10) for n in range(3)], "a", loop=False)
    source.read(1)
    clock.sleep(9)
    assert [source.read(1, not_before=5).t for _ in range(2)] == [0.1, 0.2]


def test_time_goes_on_through_a_loop(clock):
    source = Playback(FRAMES, "a", loop=True)
    assert [source.read(1).t for _ in range(50)] == pytest.approx([n / 10 for n in range(50)])
