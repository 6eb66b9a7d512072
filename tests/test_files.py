import os

import pytest

from edged.errors import EdgedError
from edged.files import replacing, write_private
from tests.support.disks import small_disk


def test_files_and_their_new_folders_are_private(tmp_path):
    write_private(tmp_path / "a" / "b" / "c", b"secret")
    assert [path.stat().st_mode & 0o777 for path in sorted(tmp_path.rglob("*"))] == [0o700, 0o700, 0o600]


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    write_private(tmp_path / "a", b"old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "a") as file:  # noqa: PT012
        file.write(b"new")
        raise KeyboardInterrupt
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_full_disk_is_named_and_leaves_the_old_file(tmp_path):
    with small_disk(tmp_path / "disk", "64k"):
        write_private(tmp_path / "disk" / "a", b"old")
        with pytest.raises(EdgedError, match="Free some space"):
            write_private(tmp_path / "disk" / "a", bytes(100_000))
        assert [path.read_bytes() for path in (tmp_path / "disk").iterdir()] == [b"old"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_what_root_writes_goes_to_the_owner_of_the_folder(tmp_path):
    os.chown(tmp_path, 1234, 1235)
    write_private(tmp_path / "a" / "b", b"")
    assert {(path.stat().st_uid, path.stat().st_gid) for path in tmp_path.rglob("*")} == {(1234, 1235)}
