"""The JSON routes. Each is one call to `Control`, made off the event loop."""

import asyncio
import io
from collections.abc import Callable
from typing import Any, TypeVar

from aiohttp import web
from pydantic import BaseModel, ConfigDict, ValidationError

from edged.console import uploads
from edged.control.actions import Control
from edged.errors import EdgedError


class Body(BaseModel):
    """A request's JSON. Nothing is coerced, so that "false" cannot pass for consent."""

    model_config = ConfigDict(strict=True, extra="forbid")


class Named(Body):
    """A name, as typed."""

    name: str


class Start(Named):
    """The start of a live enrolment."""

    track: int | None = None
    consent: bool = False


class Forcible(Body):
    """`force` stores a visit although it is plainly another enrolled person's."""

    force: bool = False


class InView(Forcible):
    """Someone in view."""

    track: int


class Zones(Body):
    """The drawn zones, which `Control` checks."""

    drawn: list[Any]


BodyT = TypeVar("BodyT", bound=Body)


def _route(
    method: str, path: str, call: Callable[..., object], body: type[BodyT] | None = None
) -> web.RouteDef:
    """Serve `call`, which takes the parts of the path, and then the parsed body if there is one."""

    async def handle(request: web.Request) -> web.Response:
        arguments: list[object] = list(request.match_info.values())
        if body is not None:
            try:
                arguments.append(body.model_validate_json(await request.read()))
            except ValidationError as error:
                first = error.errors()[0]
                raise EdgedError(
                    f"Bad request: {' '.join([*map(str, first['loc']), first['msg']])}."
                ) from None
        result = await asyncio.to_thread(call, *arguments)
        if isinstance(result, bytes):
            return web.Response(body=result, content_type="application/octet-stream")
        return web.json_response(result)

    return web.route(method, f"/api/{path}", handle)


def routes(control: Control) -> list[web.RouteDef]:
    """List the routes. People are addressed by id, since a name can hold any character."""

    def status() -> dict[str, Any]:
        camera = control.config.camera
        size = (camera.height, camera.width) if camera.rotate % 180 else (camera.width, camera.height)
        limits = {"bytes": uploads.MAX_BYTES, "files": uploads.MAX_FILES}
        return {
            **control.status(),
            "paused": control.paused,
            "zones": control.zones(),
            "size": size,
            "upload_limits": limits,
        }

    def name_of(person: str) -> str:
        """Look an id up, since enrolling under a name that nobody has would make a new person."""
        for each in control.people():
            if each["id"] == person:
                return str(each["name"])
        raise EdgedError("That person is no longer enrolled.")

    def start(body: Start) -> dict[str, Any]:
        uploads.require_consent(given=body.consent)
        return control.start_enrolment(body.name, body.track)

    def add_visit(person: str, body: InView) -> dict[str, Any]:
        return control.enroll_track(name_of(person), body.track, force=body.force)

    def finish(enrolment: str, body: Forcible) -> dict[str, Any]:
        return control.finish_enrolment(enrolment, force=body.force)

    def export() -> bytes:
        stream = io.BytesIO()
        control.export(stream)
        return stream.getvalue()

    return [
        _route("GET", "status", status),
        _route("POST", "pause", control.pause),
        _route("POST", "resume", control.resume),
        _route("PUT", "zones", lambda body: control.set_zones(body.drawn), Zones),
        _route("GET", "people", control.people),
        _route("PATCH", "people/{person}", lambda person, body: control.rename(person, body.name), Named),
        _route("DELETE", "people/{person}", control.forget),
        _route("POST", "people/{person}/visits", add_visit, InView),
        _route("DELETE", "people/{person}/visits/{visit}", control.forget),
        _route("GET", "export", export),
        _route("POST", "enrolments", start, Start),
        _route("GET", "enrolments/{enrolment}", control.enrolment),
        _route("POST", "enrolments/{enrolment}/finish", finish, Forcible),
        _route("DELETE", "enrolments/{enrolment}", control.cancel_enrolment),
    ]
