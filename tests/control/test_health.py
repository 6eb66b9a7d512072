import subprocess
import sys

from edged.control import health


def zone(folder, number, kind, reading):
    path = folder / f"thermal_zone{number}"
    path.mkdir()
    (path / "type").write_text(f"{kind}\n")
    if reading is not None:
        (path / "temp").write_text(reading)


def test_temperature_is_the_processors_and_offline_zones_are_passed_over(tmp_path):
    assert health.temperature_c(tmp_path) is None
    zone(tmp_path, 0, "cpu-thermal", "48312\n")
    zone(tmp_path, 1, "battery", "90000\n")
    zone(tmp_path, 2, "soc0-thermal", None)
    zone(tmp_path, 3, "soc1-thermal", "")
    assert health.temperature_c(tmp_path) == 48.3


def test_rates_cover_the_last_minute(monkeypatch):
    now = [1000.0]
    monkeypatch.setattr(health.time, "monotonic", lambda: now[0])
    meter = health.Health()
    for _ in range(600):
        meter.count(0.02)
    now[0] += 60
    assert (meter.report()["fps"], meter.report()["latency_ms"]) == (10, 20)
    now[0] += 60
    assert (meter.report()["fps"], meter.report()["latency_ms"], meter.report()["uptime_s"]) == (0, None, 120)


def test_memory_counts_child_processes():
    alone = health.Health().report()["memory_mb"]
    program = "held = b'x' * 100_000_000; print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        child.stdout.readline()
        together = health.Health().report()["memory_mb"]
        child.communicate(b"\n")
    assert together - alone > 80
