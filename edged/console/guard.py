"""Who may ask what.

Browsers send a cookie to every port of a host, and on requests that other sites cause. So the cookie opens
only the page's own files. Everything about the home needs the token in a header, which only this page sets.
"""

import base64
import hashlib
import hmac
import ipaddress
import re
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

from edged.console.access import read_token
from edged.control.actions import Control

COOKIE_S = 365 * 86400
# Nobody outside the home can point a name with one of these endings at the board.
HOME_DOMAINS = (
    ".local", ".localhost", ".localdomain", ".lan", ".home", ".home.arpa", ".internal",
    ".fritz.box", ".ts.net",
)  # fmt: skip
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'sha256-{login_style}'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Server": "edged",
    "X-Content-Type-Options": "nosniff",
}


def is_home_name(host: str) -> bool:
    """Tell whether a request to `host` cannot be another site's, rebound to this address through DNS."""
    try:
        ipaddress.ip_address(host)
    except ValueError:
        name = host.removesuffix(".")
        return bool(name) and ("." not in name or name.endswith(HOME_DOMAINS))
    return True


def is_cross_site(request: web.Request) -> bool:
    """Tell whether another origin caused the request. Over plain HTTP a browser sends only Origin."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in {"same-origin", "none"}
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.host


def _same(offered: str, secret: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="replace"), secret.encode())


def _cookie(token: str) -> tuple[str, str]:
    """Derive a name and a value. The name differs too, so that several consoles on one host can coexist."""
    key = hmac.new(token.encode(), b"the page's files", "sha256").hexdigest()
    return f"edged-{key[:8]}", key[8:]


class Guard:
    """Reads the token at each request, so that a new one takes effect at once."""

    def __init__(self, control: Control, login_page: str) -> None:
        self._control = control
        self._login_page = login_page
        (style,) = re.findall(r"<style>(.*)</style>", login_page, re.DOTALL)
        digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
        self._headers = {**HEADERS, "Content-Security-Policy": POLICY.format(login_style=digest)}

    async def add_headers(self, _: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(self._headers)

    async def login(self, request: web.Request, status: int = 200) -> web.Response:
        page = self._login_page.replace(" hidden>", ">") if "token" in request.query else self._login_page
        return web.Response(text=page, content_type="text/html", status=status)

    @web.middleware
    async def check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not self._is_ours(request.host):
            raise web.HTTPMisdirectedRequest(
                text="Open the console by the board's address or its .local name."
            )
        if request.path == "/login":
            return await handler(request)
        is_file = request.method in {"GET", "HEAD"} and (
            request.path == "/" or request.path.startswith("/static/")
        )
        if not is_file and is_cross_site(request):
            return web.json_response({"error": "Other sites may not use the console."}, status=403)
        token = read_token(self._control.config.node_dir)
        if token is not None:
            name, value = _cookie(token)
            if request.path == "/" and "token" in request.query:
                if _same(request.query["token"].rpartition("token=")[2].strip(), token):  # or the whole link
                    response = await handler(request)
                    response.set_cookie(name, value, max_age=COOKIE_S, httponly=True, samesite="Lax")
                    return response
            elif _same(request.headers.get("Authorization", ""), f"Bearer {token}") or (
                is_file and _same(request.cookies.get(name, ""), value)
            ):
                return await handler(request)
        if request.path == "/":
            return await self.login(request, status=401)
        return web.json_response({"error": "Log in with the link that `edged console` prints."}, status=401)

    def _is_ours(self, header: str) -> bool:
        try:
            host = urlsplit(f"//{header}").hostname or ""
        except ValueError:
            return False
        address = self._control.config.console.address
        return is_home_name(host) or (address is not None and host == address[0])
