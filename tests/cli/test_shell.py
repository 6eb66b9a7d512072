"""What all commands share: exit statuses, streams, logs and a quick start."""

import json
import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
import typer

from edged import __version__
from edged.cli.app import app
from tests.support.cli import COMMAND, write_config
from tests.support.disks import run_unprivileged
from tests.support.repository import manual


def test_version_and_help_need_no_configuration(edged):
    assert edged("--version").stdout == f"edged {__version__}\n"
    assert "Usage" in edged("-c", "missing.yaml", "people", "forget", "--help").stdout


@pytest.mark.parametrize("arguments", [["peple"], ["people", "forget"], ["run", "--fast"], []])
def test_a_wrong_call_exits_2(edged, arguments):
    assert "Usage" in edged(*arguments, status=2).stderr


def test_a_bad_configuration_exits_78_with_one_line(edged, tmp_path):
    (tmp_path / "c.yaml").write_text("\nrom: hall\n")
    result = edged("-c", "c.yaml", "people", "list", status=78, cwd=tmp_path)
    assert (result.stdout, result.stderr) == (
        "",
        "error: c.yaml, line 2: unknown key rom; did you mean room?\n",
    )
    assert "No such file" in edged("-c", tmp_path / "missing", "config", "check", status=78).stderr


def test_the_file_from_init_passes_check_and_the_schema_is_json(edged, tmp_path):
    (tmp_path / "c.yaml").write_text(edged("config", "init").stdout, encoding="utf-8")
    assert "c.yaml is valid" in edged("-c", tmp_path / "c.yaml", "config", "check").stdout
    assert "mqtt" in json.loads(edged("config", "schema").stdout)["properties"]


def test_the_file_may_follow_the_command_and_a_missing_recording_is_mentioned(edged, tmp_path):
    (file := tmp_path / "c.yaml").write_text("camera: {source: nope.mp4}")
    for arguments in (["-c", file], [file]):
        result = edged("config", "check", *arguments)
        assert "c.yaml is valid" in result.stdout
        assert "nope.mp4, which does not exist" in result.stderr


def test_a_user_without_permission_is_told_to_use_sudo():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        config = write_config(folder)
        (folder / "state").mkdir(mode=0)
        for mode, status in ((0o644, 1), (0, 78)):
            config.chmod(mode)
            result = run_unprivileged("-c", config, "people", "list")
            assert (result.returncode, result.stderr.count("\n")) == (status, 1), result.stderr
            assert "sudo" in result.stderr


@pytest.mark.parametrize("arguments", [["config", "schema"], ["people", "export", "-"], ["--help"]])
def test_a_closed_pipe_or_a_full_disk_gives_no_traceback(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    buffered = {**os.environ, "PYTHONUNBUFFERED": ""}
    with open(writer, "wb") as closed, Path("/dev/full").open("wb") as full:  # noqa: PTH123
        for stream, complaint in ((closed, ""), (full, r"error: .*No space left on device.*\n")):
            result = subprocess.run(
                [*COMMAND, *arguments],
                stdout=stream,
                stderr=subprocess.PIPE,
                text=True,
                env=buffered,
                check=False,
            )
            assert result.returncode == 1
            assert re.fullmatch(complaint, result.stderr), result.stderr


def test_ctrl_c_ends_quietly(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    command = subprocess.Popen(
        [*COMMAND, "people", "import", tmp_path / "pipe"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    )
    with command, (tmp_path / "pipe").open("wb"):  # opens once the command is reading
        command.send_signal(signal.SIGINT)
        assert (command.communicate(timeout=60)[1], command.returncode) == (b"", 130)


@pytest.mark.parametrize(("arguments", "priority"), [(["list"], "<6>"), (["forget", "Ann"], "<3>")])
def test_lines_for_the_journal_carry_their_priority(tmp_path, edged, arguments, priority):
    with (tmp_path / "journal").open("w") as journal:
        status = os.fstat(journal.fileno())
        environment = {**os.environ, "JOURNAL_STREAM": f"{status.st_dev}:{status.st_ino}"}
        subprocess.run([*COMMAND, "people", *arguments], stderr=journal, env=environment, check=False)
    assert (tmp_path / "journal").read_text().startswith(f"{priority}Nobody")
    assert "<" not in edged("people", *arguments, status=None, env=environment).stderr


@pytest.mark.parametrize("arguments", [["--help"], ["people", "list"], ["config", "check"]])
def test_light_commands_import_nothing_heavy(edged, arguments):
    report = edged(*arguments, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = set(re.findall(r"\| +(\w+)", report))
    assert "typer" in imported
    assert imported.isdisjoint({"numpy", "cv2", "onnxruntime", "scipy", "rich", "PIL", "paho", "aiohttp"})


def _commands(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _commands(command, f"{name} ")
        else:
            yield prefix + name, command


def test_the_manual_has_a_row_for_every_command_with_all_its_options():
    rows = manual("commands.md").splitlines()
    for name, command in _commands(typer.main.get_command(app)):
        (row,) = [row for row in rows if re.match(rf"\| `{name}[ `]", row)]
        options = {max(each.opts, key=len) for each in command.params if each.opts[0].startswith("-")}
        usage = row.split("|")[1]
        assert "[OPTIONS]" in usage or set(re.findall(r"--[a-z-]+", usage)) == options, name
