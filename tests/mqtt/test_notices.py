from edged.mqtt import notices
from edged.mqtt.notices import Notices


def test_a_broker_that_comes_and_goes_does_not_fill_the_log(caplog):
    caplog.set_level("INFO")
    log = Notices()
    for _ in range(100):
        log.trouble("lost")
        log.all_well("connected")
    assert caplog.messages == ["lost", "connected"]


def test_a_trouble_that_stands_is_told_once_and_one_that_returns_later_is_told_again(caplog, monkeypatch):
    monkeypatch.setattr(notices, "QUIET_S", 0)
    log = Notices()
    for _ in range(2):
        log.trouble("lost")
        log.trouble("lost")
        log.all_well("connected")
    assert caplog.messages.count("lost") == 2
