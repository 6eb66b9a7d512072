"""Runs `edged` as a user would."""

import json
import os
import subprocess
import sys
from pathlib import Path

import yaml

# EDGED_TEST_PROGRAM aims the tests at an installed copy.
COMMAND = (program,) if (program := os.environ.get("EDGED_TEST_PROGRAM")) else (sys.executable, "-m", "edged")


def run_edged(*arguments, status: int | None = 0, **options) -> subprocess.CompletedProcess:
    """Run one command, and insist on its exit status (None: any) and on no traceback."""
    options = {"encoding": "utf-8", "timeout": 280, **options}
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, check=False, **options)
    assert "Traceback" not in str(result.stderr), result.stderr
    assert status in (None, result.returncode), f"exit status {result.returncode}: {result.stderr}"
    return result


def json_lines(text: str) -> list[dict]:
    return [json.loads(line) for line in text.split("\n") if line]


def write_config(folder: Path, **keys) -> Path:
    """Write `folder/config.yaml`, with the state beside it unless `keys` says otherwise."""
    plain = json.loads(json.dumps({"state_dir": "state", **keys}, default=str))
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "config.yaml"
    path.write_text(yaml.safe_dump(plain, allow_unicode=True), encoding="utf-8")
    return path
