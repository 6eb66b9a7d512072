import pytest

from tests.support.console import Client
from tests.support.daemon import Daemon


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("console")
    (folder / "tmp").mkdir()
    with Daemon(folder, console=True, env={"TMPDIR": str(folder / "tmp")}) as running:
        yield running


@pytest.fixture(scope="module")
def client(daemon):
    return Client(daemon)
