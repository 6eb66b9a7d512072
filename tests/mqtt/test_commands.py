import threading

import pytest

from edged.errors import EdgedError
from edged.mqtt.commands import MAX_BYTES, MAX_WAITING, PERMISSIONS, check
from tests.support.broker import on_each_broker
from tests.support.link import Node
from tests.support.waiting import wait_for

COMMAND, RESPONSE = "edged/hall/command", "edged/hall/response"
ALL = ("pause", "enroll", "forget", "reload")


def ask(heard, request_id, action, **fields):
    heard.wait("edged/hall/status", "online")
    heard.publish(COMMAND, {"id": request_id, "action": action, **fields})
    return heard.wait(RESPONSE, lambda response: response["id"] == request_id)


@on_each_broker
def test_an_allowed_command_is_carried_out_and_answered_by_id(broker, heard):
    with Node(broker.port, commands=ALL) as node:
        assert ask(heard, "1", "forget", person="zoe") == {"id": "1", "ok": True, "error": None}
        assert ask(heard, 2, "enroll", name="O'Neil Jr.", track=7, force=True)["ok"]
    assert node.commands == [
        {"action": "forget", "person": "zoe"},
        {"action": "enroll", "name": "O'Neil Jr.", "track": 7},
    ]


def test_a_request_to_forget_one_visit_never_widens_to_the_whole_person():
    request = {"action": "forget", "person": "zoe", "visit": "3f9a"}
    assert check(request, ALL) == request
    with pytest.raises(EdgedError, match="needs visit"):
        check({**request, "visit": 3}, ALL)


def test_every_command_is_off_by_default(broker, heard):
    with Node(broker.port) as node:
        for action in PERMISSIONS:
            assert "mqtt.commands" in ask(heard, action, action, person="zoe")["error"]
    assert node.commands == []


@pytest.mark.parametrize("action", PERMISSIONS)
def test_listing_the_others_does_not_allow_a_command(action):
    with pytest.raises(EdgedError, match="not allowed"):
        check({"action": action, "person": "zoe"}, set(ALL) - {"pause" if action == "resume" else action})


@pytest.mark.parametrize(
    "request_",
    [
        {"action": "forget"},
        {"action": "forget", "person": ["zoe"]},
        {"action": "enroll", "name": " "},
        {"action": "enroll", "name": "Ann", "track": "7"},
        {"action": "enroll", "name": "Ann", "track": True},
        {"action": ["pause"]},
        {"action": "export"},
    ],
)
def test_a_malformed_request_is_refused(request_):
    with pytest.raises(EdgedError):
        check(request_, ALL)


def test_rubbish_is_answered_and_the_link_carries_on(broker, heard):
    too_long = {"action": "pause", "padding": "x" * MAX_BYTES}
    rubbish = [b"\xff", "pause", "[]", "[" * 4000, '{"id": NaN}', '{"id": {"a": 1}}', too_long]
    with Node(broker.port, commands=ALL) as node:
        heard.wait("edged/hall/status", "online")
        for payload in rubbish:
            heard.publish(COMMAND, payload)
        assert ask(heard, "\ud800", "resume")["ok"]
    assert [(each["id"], each["ok"]) for each in heard.values(RESPONSE)[:-1]] == [(None, False)] * len(
        rubbish
    )
    assert node.commands == [{"action": "resume"}]


@pytest.mark.parametrize("while_running", [False, True])
@on_each_broker
def test_a_retained_command_is_ignored_and_removed(broker, heard, while_running):
    request = {"id": "old", "action": "forget", "person": "zoe"}
    if not while_running:
        heard.publish(COMMAND, request, retain=True)
    with Node(broker.port, commands=ALL) as node:
        if while_running:
            heard.wait("edged/hall/status", "online")
            heard.publish(COMMAND, request, retain=True)
        assert ask(heard, "next", "pause")["ok"]
        heard.wait(COMMAND, None)
        assert node.commands == [{"action": "pause"}]
        assert ask(heard, "old", "forget", person="zoe")["ok"]  # the same request, not retained


def test_a_refusal_and_a_failure_are_both_answered(broker, heard):
    def carry_out(command):
        raise EdgedError("Nobody is in view.") if command["action"] == "enroll" else KeyError("secret")

    with Node(broker.port, commands=ALL, on_command=carry_out):
        assert "secret" not in ask(heard, 1, "reload")["error"]
        assert ask(heard, 2, "enroll", name="Ann") == {"id": 2, "ok": False, "error": "Nobody is in view."}


def test_a_slow_command_delays_no_event_and_only_so_many_wait_behind_it(broker, heard):
    began, release = threading.Event(), threading.Event()
    with Node(broker.port, commands=ALL, on_command=lambda _: began.set() or release.wait()) as node:
        heard.wait("edged/hall/status", "online")
        for number in range(MAX_WAITING + 1):
            heard.publish(COMMAND, {"id": number, "action": "reload"})
            wait_for(began.is_set)
        assert "waiting" in ask(heard, "too many", "reload")["error"]
        node.enter(1)
        heard.wait("edged/hall/event")
        release.set()
        heard.wait(RESPONSE, {"id": MAX_WAITING, "ok": True, "error": None})
