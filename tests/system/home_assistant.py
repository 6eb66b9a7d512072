"""The daemon beside a real Home Assistant: `python -m tests.system.home_assistant`.

The entities and automations are read from docs/home-assistant.md, so the page is what is tested.
"""

import json
import re
import shutil
import signal
import subprocess
import tempfile
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import yaml

from edged.mqtt.embedded import LOOPBACK, free_port
from tests.support.broker import Broker
from tests.support.daemon import Daemon
from tests.support.repository import manual
from tests.support.sensor import Sensor
from tests.support.waiting import wait_for
from tests.system.images import cached, run

RELEASE = "homeassistant==2026.12.4"
PYTHON = "3.14"
PAGE = manual("home-assistant.md")
START_S = 900  # at its first start it installs what its integrations need
PATIENCE_S = 120  # the lights go off after a minute
ZOE, ANN, BEN, STRANGER = 1, 2, 4, 5  # simulated people
ODD_NAME = "{{ 6 * 7 }} <b>李明</b> O'Neil"


def install() -> Path:
    """Give the Python that has Home Assistant."""

    def build(folder: Path) -> None:
        if python := shutil.which(f"python{PYTHON}"):
            run(python, "-m", "venv", folder)
        else:
            assert shutil.which("micromamba"), f"install Python {PYTHON} or micromamba"
            run("micromamba", "create", "-y", "-p", folder / "base", "-c", "conda-forge", f"python={PYTHON}")
            run(folder / "base/bin/python", "-m", "venv", folder)
        run(folder / "bin/python", "-m", "pip", "install", RELEASE)

    return cached("home-assistant", RELEASE, build) / "bin/python"


def documented_automations() -> list[dict]:
    blocks = [yaml.safe_load(block) for block in re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)]
    return [automation for block in blocks if isinstance(block, list) for automation in block]


def documented_entities() -> set[str]:
    cells = re.findall(r"^\| (`.*?) \|", PAGE, re.MULTILINE)
    names = [name for cell in cells for name in re.findall(r"`(.*?)`", cell)]
    return {f"sensor.hallway{name}" if name.startswith("_") else name for name in names}


class HomeAssistant:
    def __init__(self, folder: Path, broker: Broker):
        self._folder = folder
        self._port = free_port()
        self._command = [install(), "-P", Path(__file__).with_name("hass.py"), folder, str(broker.port)]
        self._web = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        (folder / ".storage").mkdir(parents=True)
        listen = {"server_host": [LOOPBACK], "server_port": self._port}
        (folder / ".storage/http").write_text(json.dumps({"version": 1, "key": "http", "data": listen}))
        settings = {"homeassistant": {"country": "GB"}, "api": {}, "automation": documented_automations()}
        settings["isal"] = {}  # without this faster zlib, Home Assistant warns
        (folder / "configuration.yaml").write_text(yaml.safe_dump(settings))

    def __enter__(self):
        (self._folder / "token").unlink(missing_ok=True)
        with (self._folder / "output").open("ab") as output:
            self._process = subprocess.Popen(self._command, stdout=output, stderr=output)
        try:
            wait_for(self._running, "Home Assistant to start", START_S)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(PATIENCE_S)
        self._process.kill()

    def log(self) -> str:
        return (self._folder / "output").read_text()

    def ask(self, path: str, body: dict | None = None):
        request = urllib.request.Request(
            f"http://{LOOPBACK}:{self._port}/api/{path}",
            None if body is None else json.dumps(body).encode(),
            {"Authorization": f"Bearer {(self._folder / 'token').read_text()}"},
        )
        with self._web.open(request, timeout=PATIENCE_S) as response:
            return json.load(response)

    def states(self) -> dict[str, dict]:
        return {
            each["entity_id"]: {"state": each["state"], **each["attributes"]} for each in self.ask("states")
        }

    def expect(self, entity: str, state: str | None = None, **attributes) -> None:
        wanted = attributes | ({"state": state} if state else {})
        try:
            wait_for(lambda: wanted.items() <= self.states().get(entity, {}).items(), entity, PATIENCE_S)
        except AssertionError:
            raise AssertionError(
                f"{entity} is {self.states().get(entity)}, not {wanted}\n{self.log()}"
            ) from None

    def expect_call(self, **call) -> None:
        wait_for(lambda: call in self.states()["test.calls"]["calls"], f"the call {call}", PATIENCE_S)

    @contextmanager
    def frozen(self):
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def addresses(self) -> set[str]:
        connections = psutil.Process(self._process.pid).net_connections()
        return {address.ip for each in connections for address in (each.laddr, each.raddr) if address}

    def _running(self) -> bool:
        assert self._process.poll() is None, self.log()
        with suppress(OSError):
            return (self._folder / "token").stat().st_size > 0 and self.ask("config")["state"] == "RUNNING"
        return False


def entities_exist_before_anyone_is_seen(home: HomeAssistant) -> None:
    home.expect("binary_sensor.hallway_zoe", "off", friendly_name="hallway Zoë")
    home.expect("sensor.hallway_who_is_here", "nobody")
    home.expect("sensor.hallway_people_enrolled", "2")
    wait_for(lambda: documented_entities() <= home.states().keys(), "every documented entity")
    ours = {entity for entity in home.states() if "hallway" in entity and "automation" not in entity}
    assert ours - documented_entities() == {"binary_sensor.hallway_ann"}, ours
    assert all(home.states()[entity]["state"] != "unavailable" for entity in ours)
    wait_for(lambda: home.states()["sensor.hallway_memory"]["state"] != "unknown", "health", PATIENCE_S)
    assert float(home.states()["sensor.hallway_memory"]["state"]) > 0


def a_person_arrives_is_greeted_and_leaves(home: HomeAssistant, sensor: Sensor) -> None:
    sensor.show(ZOE)
    home.expect("binary_sensor.hallway_zoe", "on")
    home.expect("sensor.hallway_count", "1")
    home.expect("sensor.hallway_who_is_here", "Zoë")
    home.expect("sensor.zoe_room", "Hallway", node="hallway")
    home.expect("event.hallway_event", event_type="identified", person="zoe")
    home.expect_call(action="notify.notify", message="Welcome home, Zoë.")
    sensor.show()
    home.expect("binary_sensor.hallway_zoe", "off")
    home.expect("binary_sensor.hallway_occupancy", "off")
    home.expect_call(action="light.turn_off", entity_id=["light.hallway"])


def a_stranger_raises_the_alert(home: HomeAssistant, sensor: Sensor) -> None:
    sensor.show(STRANGER)
    home.expect_call(action="notify.notify", message="There is a stranger in the hallway.")
    sensor.show()
    home.expect("binary_sensor.hallway_stranger", "off")


def a_rename_keeps_the_entity_and_the_name_stays_text(home: HomeAssistant, daemon: Daemon, sensor: Sensor):
    daemon.cli("people", "rename", "Zoë", ODD_NAME)
    home.expect("binary_sensor.hallway_zoe", friendly_name=f"hallway {ODD_NAME}")
    home.expect("sensor.zoe_room", friendly_name=f"{ODD_NAME} room")
    sensor.show(ZOE)
    home.expect("sensor.hallway_who_is_here", ODD_NAME)


def the_switch_pauses_the_camera(home: HomeAssistant, sensor: Sensor) -> None:
    home.ask("services/switch/turn_on", {"entity_id": "switch.hallway_pause"})
    home.expect("switch.hallway_pause", "on")
    home.expect("sensor.hallway_camera", "paused")
    home.expect("binary_sensor.hallway_zoe", "unavailable")
    home.expect("binary_sensor.hallway_occupancy", "unavailable")
    home.ask("services/switch/turn_off", {"entity_id": "switch.hallway_pause"})
    sensor.show(ZOE)
    home.expect("binary_sensor.hallway_zoe", "on")


def a_crash_makes_everything_unavailable(home: HomeAssistant, daemon: Daemon) -> None:
    daemon.stop(signal.SIGKILL)
    for entity in documented_entities() - {"sensor.zoe_room"}:
        home.expect(entity, "unavailable")


def a_forgotten_person_has_no_entities(home: HomeAssistant, person: str) -> None:
    wait_for(lambda: not any(re.search(rf"[._]{person}(_|$)", entity) for entity in home.states()), person)


def a_forget_that_home_assistant_missed_is_repeated(home: HomeAssistant, daemon: Daemon, broker: Broker):
    home.expect("binary_sensor.hallway_ben", "off")
    home.expect("sensor.ben_room", friendly_name="Ben room")
    with home.frozen():
        broker.stop()
        daemon.cli("people", "forget", "Ben")
        broker.start()
        wait_for(lambda: "Ben" not in str(broker.retained()))
    a_forgotten_person_has_no_entities(home, "ben")


def complaints(home: HomeAssistant) -> list[str]:
    return re.findall(r".*(?:WARNING|ERROR|CRITICAL).*", home.log())


def step(check, *arguments) -> None:
    check(*arguments)
    print("ok:", check.__name__.replace("_", " "), flush=True)


def main(folder: Path) -> None:
    with Broker(persistence=True) as broker:
        keys = {
            "node": "hallway",
            "room": "Hallway",
            "mqtt": {"commands": ["pause"]},
            "presence": {"hold": 2},
        }
        daemon = Daemon(folder / "daemon", broker_port=broker.port, **keys)
        daemon.enrol("Zoë", ZOE)
        daemon.enrol("Ann", ANN)
        home = HomeAssistant(folder / "home", broker)
        with home, daemon, Sensor(daemon) as sensor:
            step(entities_exist_before_anyone_is_seen, home)
            step(a_person_arrives_is_greeted_and_leaves, home, sensor)
            step(a_stranger_raises_the_alert, home, sensor)
            step(a_rename_keeps_the_entity_and_the_name_stays_text, home, daemon, sensor)
            step(the_switch_pauses_the_camera, home, sensor)
            step(a_crash_makes_everything_unavailable, home, daemon)
        daemon.enrol("Ben", BEN)
        with home:  # this time it starts first, from what the broker has retained
            home.expect("binary_sensor.hallway_ann", "unavailable", friendly_name="hallway Ann")
            daemon.cli("people", "forget", "Ann")
            with daemon, Sensor(daemon):
                step(a_forgotten_person_has_no_entities, home, "ann")
                home.expect("binary_sensor.hallway_zoe", "off")
                daemon.cli("people", "forget", "zoe")
                step(a_forgotten_person_has_no_entities, home, "zoe")
                assert home.addresses() == {LOOPBACK}, home.addresses()
                assert not complaints(home), home.log()
                print(f"ok: no warning in the log of {RELEASE}")
                step(a_forget_that_home_assistant_missed_is_repeated, home, daemon, broker)
        assert "hallway" not in str(complaints(home)), home.log()  # it does complain of the broker's restart


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
