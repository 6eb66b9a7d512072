"""Install edged outside the checkout, from a built wheel and from a git URL, and give each the main job.

Run as `EDGED_DATA=DIR python -m tests.system.installed [wheel|git]`. The git URL gives the last commit.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.models import dlib_folder
from tests.support.repository import REPOSITORY

TESTS = (REPOSITORY / "tests" / "end_to_end", REPOSITORY / "tests" / "enrolment")


def wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, REPOSITORY], check=True)
    return str(next(folder.glob("*.whl")))


def git(_):
    return f"git+{REPOSITORY.as_uri()}"


def check(origin, folder):
    def run(*command, **options):
        return subprocess.run(command, cwd=folder, check=True, **options)

    python, program, models = folder / "venv/bin/python", folder / "venv/bin/edged", folder / "models"
    run(sys.executable, "-m", "venv", "venv")
    run(python, "-m", "pip", "install", "--quiet", origin(folder))
    place = run(python, "-c", "import edged; print(edged.__file__)", capture_output=True, text=True).stdout
    assert place.startswith(str(folder)), place

    (folder / "config.yaml").write_text("state_dir: state\nmodels_dir: models\n")
    run(program, "-c", "config.yaml", "models", "fetch", "--from", dlib_folder())
    aimed = {**os.environ, "EDGED_TEST_PROGRAM": str(program), "EDGED_TEST_MODELS": str(models)}
    run(sys.executable, "-m", "pytest", "-q", *TESTS, env=aimed)


if __name__ == "__main__":
    if not os.environ.get("EDGED_DATA"):
        sys.exit("Set EDGED_DATA to the folder of recordings of real people.")
    os.environ["EDGED_DATA"] = str(Path(os.environ["EDGED_DATA"]).resolve())
    for origin in (wheel, git):
        if origin.__name__ in (sys.argv[1:] or [origin.__name__]):
            with tempfile.TemporaryDirectory(prefix="edged-installed-") as scratch:
                check(origin, Path(scratch))
            print(f"Installed from {origin.__name__}, it does the main job.")
