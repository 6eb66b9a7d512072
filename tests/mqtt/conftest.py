import pytest

from tests.support.contract import assert_documented


@pytest.fixture
def heard(heard):
    """Here, all that a test has heard is afterwards held to the documented contract."""
    yield heard
    assert_documented([message for message in heard.messages() if not message.retained])
