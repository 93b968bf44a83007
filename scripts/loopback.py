"""A static web server on loopback that counts what it sends, for the proofs and tests of sync."""

import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Server"

    def do_GET(self) -> None:
        self.server.requests.append((self.path, dict(self.headers)))
        if self.server.intercept(self):
            return
        path = self.server.folder / urlsplit(self.path).path.lstrip("/")
        if not path.is_file():
            self.reply(404, b"")
        elif self.server.ranges and (wanted := self.headers["Range"]):
            start, content = int(wanted.removeprefix("bytes=").rstrip("-")), path.read_bytes()
            extent = {"Content-Range": f"bytes {start}-{len(content) - 1}/{len(content)}"}
            self.reply(206 if start < len(content) else 416, content[start:], extent)
        else:
            self.reply(200, path.read_bytes())

    def reply(self, status: int, body: bytes, headers: dict[str, str] | None = None) -> None:
        self.send_response(status)
        for name, value in ({"Content-Length": str(len(body))} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        if self.server.cut_after is not None and len(body) > self.server.cut_after:
            body, self.close_connection = body[: self.server.cut_after], True
        self.server.sent += len(body)
        self.wfile.write(body)

    def handle(self) -> None:
        with suppress(OSError):  # clients are killed on purpose
            super().handle()

    def log_message(self, format: str, *arguments: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    def __init__(self, folder: Path, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.folder, self.url = folder, f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.sent, self.ranges = 0, True
        self.cut_after: int | None = None  # bytes of a body, after which the link drops
        self.requests: list[tuple[str, dict[str, str]]] = []
        self.intercept: Callable[[Handler], bool] = lambda _: False
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()
