"""The web application: its pages, its routes, and how failures are answered."""

import asyncio
import logging
import socket
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from edged.console import api, guard, live, uploads
from edged.control.actions import Control
from edged.enrolment import SomeoneElseError
from edged.errors import EdgedError

log = logging.getLogger(__name__)

STATIC = Path(__file__).with_name("static")
MAX_JSON_BYTES = 256 * 1024  # the most zones that can be drawn take half of this
CLOSING_S = 0.25


def build(control: Control) -> web.Application:
    """Make the application. The guard stands before every route, present and future."""
    gate = guard.Guard(control, (STATIC / "login.html").read_text("utf-8"))
    app = web.Application(middlewares=[_failures, gate.check], client_max_size=MAX_JSON_BYTES)
    app.on_response_prepare.append(gate.add_headers)
    app.add_routes(
        [
            web.get("/", _page),
            web.get("/login", gate.login),
            web.static("/static", STATIC),
            *api.routes(control),
            *live.routes(control),
            *uploads.routes(control),
        ]
    )
    return app


def serve(control: Control, listener: socket.socket, stopped: socket.socket) -> None:
    """Answer on `listener` until the other end of `stopped` is closed."""

    async def run() -> None:
        # The framework's logs quote requests, which can hold the token, and anyone could fill them.
        silent = logging.getLogger(f"{__name__}.requests")
        silent.disabled = True
        runner = web.AppRunner(build(control), access_log=None, logger=silent, shutdown_timeout=CLOSING_S)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        stopped.setblocking(False)  # noqa: FBT003
        await asyncio.get_running_loop().sock_recv(stopped, 1)
        await runner.cleanup()

    asyncio.run(run())


async def _page(_: web.Request) -> web.StreamResponse:
    return web.FileResponse(STATIC / "index.html")


@web.middleware
async def _failures(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except SomeoneElseError as error:
        doubt = str(error).replace(" (--force)", "")  # the page has a button for it
        return web.json_response({"error": doubt, "forcible": True}, status=409)
    except uploads.TooLargeError as error:
        return web.json_response({"error": str(error)}, status=413)
    except EdgedError as error:
        return web.json_response({"error": str(error)}, status=400)
    except (web.HTTPException, ConnectionError):
        raise
    except Exception:
        log.exception("A request to the console failed")
        return web.json_response({"error": "That failed. Look at the log: journalctl -u edged"}, status=500)
