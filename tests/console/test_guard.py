import re
import socket
from unittest.mock import Mock

import pytest

from edged.console.app import STATIC, build
from edged.console.guard import is_home_name
from tests.support.console import Client
from tests.support.daemon import Daemon

FILES = [f"/static/{path.name}" for path in sorted(STATIC.iterdir())]


@pytest.fixture(scope="module")
def routes():
    """Every method and path of the application itself, so that a new route cannot be left out."""
    found = [
        (route.method, re.sub(r"{\w+}", "x", route.resource.canonical))
        for route in build(Mock()).router.routes()
    ]
    assert {("GET", "/api/view"), ("POST", "/api/uploads"), ("DELETE", "/api/people/x")} < set(found)
    return [route for route in found if route[1] != "/login"] + [("GET", path) for path in FILES]


@pytest.fixture
def cookie(client):
    return {"Cookie": client.raw("GET", f"/?token={client.token}").headers["Set-Cookie"].partition(";")[0]}


@pytest.mark.parametrize("offer", [None, "Bearer ", "Bearer None", "Bearer wrong", "Bearer ÿ"])
def test_without_the_token_every_route_is_refused(offer, client, routes):
    headers = {"Authorization": offer} if offer else {}
    for method, path in [*routes, ("GET", "/nowhere"), ("GET", "/login/../api/status"), ("GET", "/?token=")]:
        assert client.raw(method, path, headers=headers).status == 401, (method, path)
    assert not client.call("GET", "status")["paused"]


def test_the_login_page_is_open_and_tells_nothing_about_the_home(client):
    page = client.raw("GET", "/login")
    assert page.status == 200
    assert page.body == (STATIC / "login.html").read_bytes()


def test_the_cookie_opens_the_files_of_the_page_and_nothing_else(client, routes, cookie):
    assert client.token not in cookie["Cookie"]
    assert {client.raw("GET", path, headers=cookie).status for path in ["/", *FILES]} == {200}
    for method, path in routes:
        if path.startswith("/api"):
            assert client.raw(method, f"{path}?token={client.token}", headers=cookie).status == 401, path


@pytest.mark.parametrize(
    "path", ["/static/../guard.py", "/static/%2e%2e/guard.py", "/static/..%2fguard.py", "/static/"]
)
def test_no_file_outside_the_page_is_served(path, client, cookie):
    assert client.raw("GET", path, headers=cookie).status in {401, 403, 404}


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_is_refused_even_with_the_token(headers, client):
    answer = client.send("POST", "pause", headers=headers)
    assert answer.status == 403
    assert "Access-Control-Allow-Origin" not in answer.headers
    assert not client.call("GET", "status")["paused"]


@pytest.mark.parametrize("host", ["rebound.example", "localhost.rebound.example:8480", "[", ""])
def test_a_name_that_another_site_could_own_is_refused(host, client):
    assert client.send("GET", "status", headers={"Host": host}).status in {400, 421}
    assert client.raw("GET", "/login", headers={"Host": host}).status in {400, 421}


@pytest.mark.parametrize(
    "host", ["localhost", "192.168.1.20", "::1", "hallway", "hallway.local", "pi.home.arpa."]
)
def test_the_names_of_a_home_network_are_accepted(host):
    assert is_home_name(host)


def test_every_answer_forbids_caching_framing_and_foreign_code(client):
    for answer in (client.raw("GET", "/"), client.send("GET", "status"), client.send("GET", "nowhere")):
        policy = answer.headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'; script-src 'self';")
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert answer.headers["Cache-Control"] == "no-store"


def test_the_token_reaches_no_log_even_from_a_broken_request(client, daemon):
    with socket.create_connection(("127.0.0.1", client.port)) as connection:
        connection.sendall(f"GET /?token={client.token} \x01 HTTP/9\r\n\r\n".encode())
        assert b" 400 " in connection.recv(100)
    assert client.token not in daemon.log()


def test_nobody_gets_in_before_a_link_is_made_nor_with_a_replaced_one(tmp_path):
    with Daemon(tmp_path, console=True) as daemon:
        old = Client(daemon)
        assert old.send("GET", "status").status == 200
        daemon.cli("console", "--new-token")
        assert old.send("GET", "status").status == 401
        assert Client(daemon).send("GET", "status").status == 200

        (daemon.node_dir / "console-token").write_text("")
        old.token = ""
        assert old.send("GET", "status").status == old.raw("GET", "/?token=").status == 401
