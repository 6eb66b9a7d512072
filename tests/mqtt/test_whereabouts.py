import itertools
import json
import time
from datetime import datetime, timedelta, timezone

from hypothesis import given, settings
from hypothesis import strategies as st

from edged.mqtt.clock import Clock
from edged.mqtt.whereabouts import Place, Whereabouts
from tests.support.broker import on_each_broker
from tests.support.link import Node
from tests.support.waiting import wait_for

ZOE = "edged/people/zoe"
ROOM_SENSOR = "homeassistant/sensor/edged_people/zoe/config"


def in_room(room):
    return lambda place: place["room"] == room


def record(room, seconds_from_now):
    return Place(room, room, datetime.now(timezone.utc) + timedelta(seconds=seconds_from_now)).payload()


@on_each_broker
def test_the_room_follows_a_person_across_boards(broker, heard):
    with Node(broker.port, "hall") as hall, Node(broker.port, "kitchen") as kitchen:
        for track, node in enumerate([hall, kitchen, hall]):
            node.arrive(track, "zoe")
            heard.wait_state(ZOE, in_room(node.config.room))
            node.leave(track)
    rooms = [room for room, _ in itertools.groupby(place["room"] for place in heard.values(ZOE))]
    assert rooms == ["hall", "kitchen", "hall"]


@on_each_broker
def test_a_board_that_was_offline_does_not_overwrite_a_newer_room(broker, heard):
    offline = Node(broker.port, "hall")
    offline.arrive(1, "zoe", age=60)
    offline.arrive(2, "ann", age=60)
    heard.publish(ZOE, record("kitchen", -30), retain=True)
    heard.publish("edged/people/ann", record("kitchen", -90), retain=True)
    with offline:
        heard.wait_state("edged/people/ann", in_room("hall"))
        heard.wait("edged/hall/late", offline.sent[-1])
    assert [place["room"] for place in heard.values(ZOE)] == ["kitchen"]


def test_an_older_record_that_slips_through_is_put_right(broker, heard):
    with Node(broker.port) as hall:
        hall.arrive(1, "zoe")
        newest = heard.wait(ZOE)
        heard.publish(ZOE, record("cellar", -60), retain=True)
        heard.wait(ZOE, in_room("cellar"))
        heard.wait_state(ZOE, newest)


def test_a_board_whose_clock_is_behind_still_moves_the_person(broker, heard):
    heard.publish(ZOE, record("kitchen", 86_400), retain=True)
    with Node(broker.port) as hall:
        wait_for(hall.connected)
        hall.arrive(1, "zoe")
        assert heard.wait_state(ZOE, in_room("hall"))["time"] > heard.values(ZOE)[0]["time"]


def test_a_revoked_name_gives_the_room_back(broker, heard):
    heard.publish(ZOE, record("kitchen", -60), retain=True)
    with Node(broker.port) as hall:
        for track, person, before in [(1, "zoe", heard.wait(ZOE)), (2, "ann", None)]:
            hall.arrive(track, person)
            heard.wait_state(f"edged/people/{person}", in_room("hall"))
            hall.revoke(track)
            heard.wait_state(f"edged/people/{person}", before)


def test_a_board_leaves_alone_the_people_whom_only_others_know(broker, heard):
    with Node(broker.port, "hall") as hall:
        hall.arrive(1, "zoe")
        heard.wait("edged/hall/status", "online")
        with Node(broker.port, "kitchen", names={}):
            heard.wait("edged/kitchen/status", "online")
        assert {ZOE, ROOM_SENSOR} <= broker.retained().keys()


def test_a_forget_on_one_board_clears_the_room_until_another_names_the_person_again(broker, heard):
    with Node(broker.port, "hall") as hall:
        hall.arrive(1, "zoe")
        heard.wait("edged/hall/status", "online")
        with Node(broker.port, "kitchen") as kitchen:
            heard.wait("edged/kitchen/status", "online")
            assert len(heard.values(ROOM_SENSOR)) == 1
            kitchen.enrol({})
            heard.wait_state("edged/kitchen/person/zoe", None)
        heard.wait("edged/kitchen/status", "offline")
        assert not {ZOE, ROOM_SENSOR} & broker.retained().keys()
        hall.arrive(2, "zoe")
        heard.wait_state(ZOE, in_room("hall"))
        heard.wait_state(ROOM_SENSOR)


class Boards:
    """Three boards and one retained topic, with every delivery under the test's control."""

    def __init__(self):
        clock = Clock()
        self.boards = [Whereabouts(clock, str(number), str(number)) for number in range(3)]
        self.inboxes: dict[int, list[bytes]] = {}  # of the connected boards
        self.retained: list[bytes] = []
        self.newest: list[str] = []
        self.moments = itertools.count(int(time.monotonic()))

    def name(self, number):
        self.boards[number].named("zoe", 1, next(self.moments))
        self.newest = [str(number)]

    def connect(self, number):
        self.boards[number].reconnected()
        self.inboxes[number] = list(self.retained)
        self.hear(number)

    def disconnect(self, number):
        self.inboxes.pop(number, None)

    def hear(self, number):
        while self.inboxes.get(number):
            self.boards[number].heard("zoe", self.inboxes[number].pop(0))

    def send(self, number):
        for _, payload in self.boards[number].changes({"zoe"}, ()) if number in self.inboxes else ():
            self.retained = [payload]
            for inbox in self.inboxes.values():
                inbox.append(payload)


actions = st.sampled_from([Boards.name, Boards.connect, Boards.disconnect, Boards.hear, Boards.send])


@settings(max_examples=300)
@given(st.lists(st.tuples(actions, st.integers(0, 2)), max_size=40))
def test_however_messages_cross_the_newest_naming_wins_in_the_end(script):
    home = Boards()
    calm = itertools.product([Boards.connect, *[Boards.send, Boards.hear] * 3], range(3))
    for action, number in [*script, *calm]:
        action(home, number)
    assert [json.loads(payload)["room"] for payload in home.retained] == home.newest
    assert not any(list(board.changes({"zoe"}, ())) for board in home.boards)
