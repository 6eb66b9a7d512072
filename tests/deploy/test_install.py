"""What can be checked of the installer and the unit without booting a board, as tests/system does."""

import re
import shutil
import subprocess

import pytest

from edged.config.loading import SERVICE_CONFIG
from edged.config.schema import PASSWORD_CREDENTIAL
from edged.errors import ConfigError
from tests.support.repository import REPOSITORY, manual

UNIT = REPOSITORY / "systemd/edged.service"


def install(*options):
    """Only for calls that end before the installer looks at the machine."""
    command = [REPOSITORY / "deploy/install.sh", *options]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--mosqitto"], "Unknown option --mosqitto"),
        (["--password=hunter2"], "Unknown option --password."),
        (["--config", ""], "--config needs a value"),
        (["--models=/no such folder"], "/no such folder does not exist"),
        (["--config", REPOSITORY / "systemd"], "has no config.yaml"),
        (["--camera", "rtsp://me:hunter2@cam"], "NAME=SOURCE"),
    ],
)
def test_a_wrong_call_is_refused_in_one_line(options, complaint):
    result = install(*options, "--help")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert complaint in result.stderr
    assert "hunter2" not in result.stderr


def test_the_manual_has_the_options_that_help_has():
    documented = re.findall(r"(?m)^\| `(--[\w-]+)", manual("service.md"))
    assert "--purge" in documented
    assert documented == re.findall(r"(?m)^  (--[\w-]+)", install("-h").stdout)


def test_the_unit_agrees_with_the_program():
    lines = UNIT.read_text().splitlines()
    assert f"RestartPreventExitStatus={ConfigError.exit_status}" in lines
    assert f"Environment=EDGED_CONFIG={SERVICE_CONFIG}" in lines
    assert any(line.startswith(f"LoadCredential={PASSWORD_CREDENTIAL}:") for line in lines)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_the_unit_is_rated_three_or_lower():
    command = ["systemd-analyze", "security", "--offline=true", "--threshold=30", UNIT]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
