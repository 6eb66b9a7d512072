"""Picks and checks events as `identify` prints them and the broker carries them."""

from collections import defaultdict


def event(kind, **fields):
    """A test for `Subscriber.wait`: an event of this kind, with these fields."""
    return lambda heard: {"event_type": kind, **fields}.items() <= heard.items()


def named(events: list[dict]) -> list[dict]:
    return list(filter(event("identified"), events))


def arrivals(subscriber) -> list:
    """List the messages that carry an event, late or not, with any that came twice."""
    return [message for message in subscriber.messages() if message.topic.endswith(("/event", "/late"))]


def delivered(subscriber) -> list[dict]:
    """List each event once, in the order of its first arrival. A repeat must be the same event."""
    events: dict[str, dict] = {}
    for message in arrivals(subscriber):
        assert events.setdefault(message.value["id"], message.value) == message.value
    return list(events.values())


def assert_whole_stays(events: list[dict]) -> None:
    """Check that each track begins with `entered` and ends with `left`, once each."""
    stories = defaultdict(list)
    for each in events:
        stories[each["track"]].append(each["event_type"])
    for track, kinds in stories.items():
        assert (kinds[0], kinds[-1]) == ("entered", "left"), (track, kinds)
        assert kinds.count("entered") == kinds.count("left") == 1, (track, kinds)
