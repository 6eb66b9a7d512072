import shutil

import pytest

from tests.support.cli import run_edged, write_config
from tests.support.daemon import Daemon
from tests.support.sensor import walks


@pytest.fixture(scope="session")
def with_zoe(tmp_path_factory):
    """A state folder in which simulated person 1 is enrolled as Zoë."""
    folder = tmp_path_factory.mktemp("zoe")
    run_edged("-c", write_config(folder), "enroll", "Zoë", *walks(folder, 1))
    return folder / "state"


@pytest.fixture
def daemon(tmp_path, broker, with_zoe):
    """Not started yet. It knows Zoë, and reads skeletons from its standard input."""
    shutil.copytree(with_zoe, tmp_path / "state")
    daemon = Daemon(tmp_path, broker_port=broker.port, presence={"hold": 0})
    yield daemon
    daemon.kill()
