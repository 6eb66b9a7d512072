"""Runs Home Assistant for `home_assistant.py`, under Home Assistant's own Python: FOLDER BROKER_PORT.

The `hass` command would also load the front end, analytics and other defaults that reach out to the network.
This loads what FOLDER/configuration.yaml names and MQTT, and writes an access token to FOLDER/token.
"""

import asyncio
import os
import sys
from pathlib import Path

from homeassistant import bootstrap, runner
from homeassistant.auth.const import GROUP_ID_ADMIN
from homeassistant.components.http import server
from homeassistant.components.network import util

LOOPBACK = "127.0.0.1"
STAND_INS = (("notify", "notify"), ("light", "turn_off"))  # the services that the documented automations call


def keep_to_loopback() -> None:
    bootstrap.DEFAULT_INTEGRATIONS.clear()
    bootstrap.DEFAULT_INTEGRATIONS_RECOVERY_MODE.clear()
    bootstrap.CRITICAL_INTEGRATIONS.clear()
    server.DEFAULT_BIND[:] = [LOOPBACK]
    util.async_get_source_ip = lambda _: LOOPBACK  # it would look up routes to public addresses


async def add_broker(hass, port: int) -> None:
    """Fill in the form of the MQTT integration as a user would."""
    flow = await hass.config_entries.flow.async_init("mqtt", context={"source": "user"})
    other = {"set_client_cert": False, "set_ca_cert": "off", "transport": "tcp"}
    answers = {"broker": LOOPBACK, "port": port, "other_settings": other}
    result = await hass.config_entries.flow.async_configure(flow["flow_id"], answers)
    assert result["type"] == "create_entry", result


def record_calls(hass) -> None:
    """Show the calls of the stand-in services as an attribute of `test.calls`."""
    calls = []

    async def record(call):
        calls.append({"action": f"{call.domain}.{call.service}", **call.data})
        hass.states.async_set("test.calls", len(calls), {"calls": list(calls)})

    hass.states.async_set("test.calls", 0, {"calls": []})
    for domain, service in STAND_INS:
        hass.services.async_register(domain, service, record)


async def main(folder: Path, broker_port: int) -> None:
    hass = await bootstrap.async_setup_hass(runner.RuntimeConfig(config_dir=str(folder)))
    assert not hass.config.recovery_mode
    if not hass.config_entries.async_entries("mqtt"):
        await add_broker(hass, broker_port)
    record_calls(hass)
    user = await hass.auth.async_create_system_user("test", group_ids=[GROUP_ID_ADMIN])
    token = hass.auth.async_create_access_token(await hass.auth.async_create_refresh_token(user))
    await hass.async_add_executor_job((folder / "token").write_text, token)
    await hass.async_run()


if __name__ == "__main__":
    keep_to_loopback()
    asyncio.run(main(Path(sys.argv[1]), int(sys.argv[2])))
    os._exit(0)  # some of its threads outlive the loop
