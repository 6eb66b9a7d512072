"""A plain HTTP client for the console of a test's daemon."""

import http.client
import json
import socket
from contextlib import closing
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

BOUNDARY = "between-the-files"


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Client:
    """Logs in as a user does, with the link that `edged console` prints."""

    def __init__(self, daemon):
        self.link = daemon.cli("console").stdout.strip()
        self.port, self.token = urlsplit(self.link).port, self.link.partition("token=")[2]

    def raw(self, method, path, body=None, headers=None) -> Answer:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=90)) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())

    def send(self, method, path, body=None, headers=None) -> Answer:
        content = body if body is None or isinstance(body, bytes) else json.dumps(body)
        return self.raw(
            method, f"/api/{path}", content, {"Authorization": f"Bearer {self.token}", **(headers or {})}
        )

    def call(self, method, path, body=None):
        answer = self.send(method, path, body)
        assert answer.status == 200, answer.body
        return answer.json

    def view(self, after=-1, picture="true"):
        head, _, jpeg = self.send("GET", f"view?after={after}&picture={picture}").body.partition(b"\n")
        return json.loads(head), jpeg

    def stalled(self) -> socket.socket:
        """Connect as a viewer who asks for far more than the network holds, and reads none of it."""
        connection = socket.socket()
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        connection.connect(("127.0.0.1", self.port))
        ask = f"GET {{}} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {self.token}\r\n\r\n"
        connection.sendall(((ask.format("/api/view") + ask.format("/static/base.css") * 50) * 10).encode())
        return connection

    def upload(self, files, **query) -> Answer:
        """`files` are pairs of a name and content."""
        head = '--{}\r\nContent-Disposition: form-data; name="files"; filename="{}"\r\n\r\n'
        body = b"".join(head.format(BOUNDARY, name).encode() + content + b"\r\n" for name, content in files)
        kind = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}
        path = f"uploads?{urlencode({'consent': 'true', **query})}"
        return self.send("POST", path, body + f"--{BOUNDARY}--\r\n".encode(), kind)
