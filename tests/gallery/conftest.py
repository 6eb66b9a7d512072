import pytest

from edged.gallery.store import Gallery


@pytest.fixture
def gallery(tmp_path):
    return Gallery(tmp_path / "state" / "gallery.sqlite")


@pytest.fixture
def other(tmp_path):
    return Gallery(tmp_path / "other board ?#%" / "gallery.sqlite")
