import bz2
import dataclasses
import functools
import hashlib
import http.server
import os
import shutil
import stat
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from edged.errors import EdgedError
from edged.models import catalogue, shelf
from edged.models.catalogue import FACE_EMBEDDER, FACE_MESH, NEAR_FACE_DETECTOR
from edged.models.fetch import fetch
from tests.support.cli import write_config
from tests.support.disks import files_under
from tests.support.models import models_dir

WHEEL = "mediapipe-0.10.18-cp311-cp311-manylinux2014_x86_64.whl"
ARCHIVE = f"{FACE_EMBEDDER.file}.bz2"


def original(spec):
    return shelf.original_path(models_dir(), spec).read_bytes()


def ready(folder):
    return {spec for spec in catalogue.ALL if shelf.find_converted(folder, spec)}


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    """The makers' files, packed the way that their makers pack them."""
    folder = tmp_path_factory.mktemp("packed")
    (folder / ARCHIVE).write_bytes(bz2.compress(original(FACE_EMBEDDER)))
    with zipfile.ZipFile(folder / WHEEL, "w") as wheel:
        wheel.writestr(
            "mediapipe-0.10.18.dist-info/METADATA",
            "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.18\n",
        )
        wheel.writestr("mediapipe-0.10.18.dist-info/WHEEL", "Wheel-Version: 1.0\n")
        for spec in catalogue.MEDIAPIPE:
            wheel.writestr(f"mediapipe/modules/some/{spec.file}", original(spec))
    return folder


@pytest.fixture(autouse=True)
def makers(tmp_path, packed, monkeypatch):
    """A loopback server, empty at first, which stands in for both makers. Gives its folder and its log."""
    folder, asked = tmp_path / "served", []
    (folder / "mediapipe").mkdir(parents=True)

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Handler, directory=folder)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        address = f"http://127.0.0.1:{server.server_port}"
        for name in [name for name in os.environ if name.startswith("PIP_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_INDEX_URL", address)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        wheel_sha256 = hashlib.sha256((packed / WHEEL).read_bytes()).hexdigest()
        monkeypatch.setattr(
            catalogue, "MEDIAPIPE_WHEEL", dataclasses.replace(catalogue.MEDIAPIPE_WHEEL, sha256=wheel_sha256)
        )
        # Packing the plain file again gives the maker's very bytes, so the real checksum is the one tested.
        monkeypatch.setattr(
            catalogue,
            "DLIB_ARCHIVE",
            dataclasses.replace(catalogue.DLIB_ARCHIVE, address=f"{address}/{ARCHIVE}"),
        )
        yield folder, asked
        server.shutdown()


def test_everything_is_downloaded_and_converted_once(tmp_path, packed, makers):
    served, asked = makers
    shutil.copy(packed / WHEEL, served / "mediapipe")
    shutil.copy(packed / ARCHIVE, served)
    fetch(tmp_path / "models")
    assert ready(tmp_path / "models") == set(catalogue.ALL)
    asked.clear()
    written = files_under(tmp_path / "models")
    fetch(tmp_path / "models")
    assert not asked
    assert written == files_under(tmp_path / "models")


def test_without_the_face_network_the_rest_is_kept_and_the_error_says_how_to_supply_it(
    tmp_path, packed, makers
):
    shutil.copy(packed / WHEEL, makers[0] / "mediapipe")
    with pytest.raises(
        EdgedError, match=rf"(?s)Cannot download the face network.*{ARCHIVE}.*--from.*identity.cues"
    ):
        fetch(tmp_path / "models")
    assert ready(tmp_path / "models") == set(catalogue.MEDIAPIPE)


def test_without_the_wheel_the_face_network_is_kept(tmp_path, packed, makers):
    shutil.copy(packed / ARCHIVE, makers[0])
    with pytest.raises(EdgedError, match=r"(?s)Cannot download the pose networks.*--from"):
        fetch(tmp_path / "models")
    assert ready(tmp_path / "models") == {FACE_EMBEDDER}


@pytest.mark.parametrize(("spec", "name"), [(FACE_EMBEDDER, ARCHIVE), (FACE_MESH, f"mediapipe/{WHEEL}")])
def test_an_altered_download_is_refused(tmp_path, packed, makers, spec, name):
    (makers[0] / name).write_bytes((packed / name.split("/")[-1]).read_bytes() + b"\0")
    with pytest.raises(EdgedError, match="wrong checksum"):
        fetch(tmp_path / "models", [spec])
    assert not list((tmp_path / "models").iterdir())


def test_a_folder_of_packed_files_needs_no_network(tmp_path, packed, makers):
    fetch(tmp_path / "models", folder=packed)
    assert ready(tmp_path / "models") == set(catalogue.ALL)
    assert not makers[1]


@pytest.mark.parametrize("name", [FACE_MESH.file, WHEEL, ARCHIVE, FACE_EMBEDDER.file])
@pytest.mark.parametrize("kept_bytes", [0, 5000])
def test_an_empty_or_cut_off_file_in_the_folder_is_named_and_changes_nothing(
    tmp_path, packed, name, kept_bytes
):
    whole = packed / name if (packed / name).exists() else models_dir() / "originals" / name
    (tmp_path / "stick").mkdir()
    (tmp_path / "stick" / name).write_bytes(whole.read_bytes()[:kept_bytes])
    with pytest.raises(EdgedError, match=f"{name} has the wrong checksum"):
        fetch(tmp_path / "models", folder=tmp_path / "stick")
    assert not (tmp_path / "models").exists()


def test_a_good_copy_is_taken_from_beside_a_bad_one(tmp_path, packed):
    (tmp_path / "stick").mkdir()
    (tmp_path / "stick" / FACE_MESH.file).write_text("<html>Not found</html>")
    shutil.copy(packed / WHEEL, tmp_path / "stick")
    fetch(tmp_path / "models", [FACE_MESH], tmp_path / "stick")
    assert ready(tmp_path / "models") == {FACE_MESH}


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(EdgedError, match="nowhere is not a folder"):
        fetch(tmp_path / "models", folder=tmp_path / "nowhere")


def test_a_models_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(EdgedError, match=r"(?s)Cannot keep the networks in .*file/models.*models_dir"):
        fetch(tmp_path / "file" / "models", [FACE_MESH], models_dir())


@pytest.mark.parametrize("outdated", [False, True])
def test_a_damaged_or_outdated_file_is_converted_again_with_no_network(
    tmp_path, makers, monkeypatch, caplog, outdated
):
    folder = tmp_path / "models"
    fetch(folder, [FACE_MESH], models_dir())
    path = shelf.find_converted(folder, FACE_MESH)
    intact = path.read_bytes()
    if outdated:
        monkeypatch.setattr(shelf, "CONVERSION", shelf.CONVERSION + 1)
    else:
        path.write_bytes(intact[:9000] + bytes([intact[9000] ^ 1]) + intact[9001:])
    assert not ready(folder)
    fetch(folder, [FACE_MESH])
    assert [each.read_bytes() for each in shelf.converted_files(folder, FACE_MESH)] == [intact]
    assert "wrong checksum or is out of date" in caplog.text
    assert not makers[1]


def test_what_a_killed_fetch_left_behind_is_cleared(tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / ".edged-x.partial").touch()
    fetch(tmp_path / "models", [FACE_MESH], models_dir())
    assert not list((tmp_path / "models").rglob("*.partial"))


def test_two_processes_at_once_convert_each_network_once(tmp_path, edged):
    config = write_config(tmp_path, models_dir=str(tmp_path / "models"))
    with ThreadPoolExecutor() as pool:
        runs = list(
            pool.map(lambda _: edged("-c", config, "models", "fetch", "--from", models_dir()), range(2))
        )
    assert all("6 networks are ready" in run.stdout for run in runs)
    assert sum(run.stderr.count("Converting") for run in runs) == 6


def test_the_command_refuses_a_wrong_checksum_in_two_lines(tmp_path, edged):
    (tmp_path / FACE_MESH.file).write_bytes(b"something else")
    config = write_config(tmp_path, models_dir=str(models_dir()))
    run = edged("-c", config, "models", "fetch", "--from", tmp_path, status=1)
    assert "wrong checksum" in run.stderr
    assert len(run.stderr.splitlines()) == 2


def test_the_command_leaves_out_the_face_network_where_faces_are_off(tmp_path, edged, packed):
    (tmp_path / "stick").mkdir()
    shutil.copy(packed / WHEEL, tmp_path / "stick")
    config = write_config(tmp_path, models_dir=str(tmp_path / "models"), identity={"cues": ["body"]})
    edged("-c", config, "models", "fetch", "--from", tmp_path / "stick")
    assert ready(tmp_path / "models") == set(catalogue.MEDIAPIPE)


def test_a_strict_umask_leaves_the_networks_readable(tmp_path):
    before = os.umask(0o077)
    try:
        fetch(tmp_path / "models", [NEAR_FACE_DETECTOR], models_dir())
    finally:
        os.umask(before)
    assert all(
        path.stat().st_mode & stat.S_IROTH
        for path in [tmp_path / "models", *(tmp_path / "models").rglob("*")]
    )


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_what_root_fetches_belongs_to_the_service(tmp_path):
    state = tmp_path / "state"
    state.mkdir()
    os.chown(state, 4321, 4321)
    fetch(state / "models", [NEAR_FACE_DETECTOR], models_dir())
    assert {path.stat().st_uid for path in state.rglob("*")} == {4321}
