"""The web application: its pages, its routes, and how failures are answered."""

import asyncio
import logging
import socket
from pathlib import Path
from typing import cast

from aiohttp import web
from aiohttp.typedefs import Handler

from edged.console import api, guard, live, uploads
from edged.control.actions import Control
from edged.enrolment import SomeoneElseError
from edged.errors import EdgedError

log = logging.getLogger(__name__)

STATIC = Path(__file__).with_name("static")
MAX_JSON_BYTES = 256 * 1024  # the most zones that can be drawn take half of this
MAX_CONNECTIONS = 64  # a browser opens six; without a bound, idle ones could use up the daemon's descriptors
CLOSING_S = 0.25  # for requests under way, when the daemon stops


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
        loop = asyncio.get_running_loop()
        server = await loop.create_server(lambda: _admit(cast("web.Server", runner.server)), sock=listener)
        stopped.setblocking(False)  # noqa: FBT003
        await loop.sock_recv(stopped, 1)
        server.close()
        await runner.cleanup()

    asyncio.run(run())


def _admit(server: web.Server) -> web.RequestHandler:
    """Make room for a new connection by dropping the oldest. A browser just connects again."""
    for oldest in server.connections[:-MAX_CONNECTIONS]:
        if oldest.transport is not None:
            oldest.transport.abort()
    return server()


async def _page(_: web.Request) -> web.StreamResponse:
    return web.FileResponse(STATIC / "index.html")


@web.middleware
async def _failures(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except SomeoneElseError as error:
        doubt = str(error).replace("force it (--force)", "save it anyway")  # the page has a button for it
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
