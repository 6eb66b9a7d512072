"""What the benchmarks share: timing a command, and printing a figure beside its target."""

import argparse
import os
import platform
import re
import subprocess
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.support.cli import COMMAND

# A small process stands between us and the command, since a child's peak memory starts at its parent's.
_TIMER = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_utime + usage.ru_stime, time.perf_counter() - began, usage.ru_maxrss, file=sys.stderr)
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Cost:
    """What one command took. `cpu_s` covers every thread, and every process that it waited for."""

    cpu_s: float
    wall_s: float
    peak_mb: float
    output: str


@dataclass(frozen=True)
class Row:
    """One figure. It meets its target if it is no more than `at_most` and no less than `at_least`."""

    measure: str
    value: float
    unit: str = ""
    at_most: float | None = None
    at_least: float | None = None
    note: str = ""

    @property
    def missed(self) -> bool:
        return (self.at_most is not None and not self.value <= self.at_most) or (
            self.at_least is not None and not self.value >= self.at_least
        )

    def __str__(self) -> str:
        bounds = (("at most", self.at_most), ("at least", self.at_least))
        target = ", ".join(f"{word} {bound:g}" for word, bound in bounds if bound is not None)
        verdict = "MISSED" if self.missed else "met" if target else ""
        value = f"{self.value:.0f}" if self.value >= 100 else f"{self.value:.3g}"
        return table_line(self.measure, f"{value} {self.unit}".strip(), target, verdict, self.note)


def table_line(*cells: object) -> str:
    """Write one line of a Markdown table."""
    return f"| {' | '.join(map(str, cells))} |"


def print_heading(*columns: str) -> None:
    """Say which machine this is, and begin a table."""
    model = re.search(r"^(?:model name|Model)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    print(
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}; {psutil.cpu_percent(0.5):.0f}% busy before the run\n"
    )
    print(table_line(*columns), table_line(*["---"] * len(columns)), sep="\n", flush=True)


def options(description: str | None, parts: Collection[str]) -> argparse.ArgumentParser:
    """Begin a benchmark's command line, which takes the names of the parts to run."""

    def part(name: str) -> str:
        if name not in parts:
            raise argparse.ArgumentTypeError(f"choose from {', '.join(parts)}")
        return name

    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "parts", nargs="*", type=part, default=list(parts), help=f"any of: {', '.join(parts)}"
    )
    return parser


def cost_of(*arguments: object) -> Cost:
    """Run one `edged` command to its end."""
    command = [sys.executable, "-S", "-c", _TIMER, *COMMAND, *map(str, arguments)]
    run = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", check=False
    )
    if run.returncode:
        raise SystemExit(f"edged {' '.join(map(str, arguments))} failed:\n{run.stderr}")
    cpu_s, wall_s, peak_kib = map(float, run.stderr.splitlines()[-1].split())
    return Cost(cpu_s, wall_s, peak_kib * 1024 / 1e6, run.stdout)


def cpu_s(pid: int) -> float:
    """Add up the CPU seconds so far of a running process and all that it has started."""
    return sum(sum(process.cpu_times()[:4]) for process in family(pid))


def family(pid: int) -> list[psutil.Process]:
    """List a process and all that it has started."""
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]
