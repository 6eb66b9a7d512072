"""Fixtures for every test. None of them can reach the user's own configuration or gallery."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.broker import Broker, Subscriber
from tests.support.cli import run_edged

settings.register_profile("edged", derandomize=True, deadline=None, database=None)
settings.load_profile("edged")

SYSTEMD_VARIABLES = (
    "CACHE_DIRECTORY",
    "CREDENTIALS_DIRECTORY",
    "JOURNAL_STREAM",
    "NOTIFY_SOCKET",
    "RUNTIME_DIRECTORY",
    "STATE_DIRECTORY",
    "WATCHDOG_USEC",
)


@pytest.fixture(scope="session", autouse=True)
def _apart_from_the_user(tmp_path_factory):
    """Covers fixtures of wider scope, which run before `_own_state`."""
    with pytest.MonkeyPatch.context() as patch:
        for name in SYSTEMD_VARIABLES:
            patch.delenv(name, raising=False)
        patch.setenv("EDGED_CONFIG", os.devnull)
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True)
def _own_state(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture(scope="session")
def data() -> Path:
    """The folder of public recordings of real people."""
    named = os.environ.get("EDGED_DATA")
    if not named:
        pytest.skip("needs recordings of real people: set EDGED_DATA to their folder")
    if not Path(named).is_dir():
        pytest.fail(f"EDGED_DATA is {named}, which is not a folder")
    return Path(named).resolve()


@pytest.fixture(scope="session")
def edged():
    """Runs the real command in a process of its own."""
    return run_edged


@pytest.fixture
def broker(request):
    """Mosquitto where it is installed. A test marked `on_each_broker` gets the embedded one too."""
    with Broker(**getattr(request, "param", {})) as running:
        yield running


@pytest.fixture
def heard(broker):
    """Everything on the test's broker."""
    with Subscriber(broker) as subscriber:
        yield subscriber
