import pytest

from tests.support.broker import Broker, Subscriber, needs_mosquitto
from tests.support.link import assert_documented


@pytest.fixture
def broker():
    with Broker() as running:
        yield running


@pytest.fixture(params=[pytest.param(False, marks=needs_mosquitto), True], ids=["mosquitto", "embedded"])
def each_broker(request):
    with Broker(embedded=request.param) as running:
        yield running


@pytest.fixture
def heard(request):
    """Everything on the test's broker. Afterwards it is all held to the documented contract."""
    chosen = "each_broker" if "each_broker" in request.fixturenames else "broker"
    with Subscriber(request.getfixturevalue(chosen)) as subscriber:
        yield subscriber
    assert_documented([message for message in subscriber.messages() if not message.retained])
