"""A loopback proxy in front of the test MinIO that counts requests and can spoil them."""

import contextlib
import http.client
import http.server
import os
import ssl
import threading
import urllib.parse
from collections.abc import Callable, Iterator
from typing import Any

Reply = tuple[int, list[tuple[str, str]], bytes]
# Gets the method, the target and a function that forwards the request. None drops the connection.
Rule = Callable[[str, str, Callable[[], Reply]], Reply | None]


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 256


@contextlib.contextmanager
def serving(handler: Any, tls: ssl.SSLContext | None = None) -> Iterator[str]:
    """Runs an HTTP server on loopback meanwhile. Yields its URL."""
    handler.log_message = lambda *_: None
    with Server(("127.0.0.1", 0), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextlib.contextmanager
def s3_proxy(
    rule: Rule = lambda _method, _target, forward: forward(), tls: ssl.SSLContext | None = None
) -> Iterator[list[str]]:
    """Points AWS_ENDPOINT_URL at the proxy meanwhile. Yields the list of requests seen."""
    endpoint = os.environ["AWS_ENDPOINT_URL"]
    seen: list[str] = []

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def handle_request(self) -> None:
            seen.append(f"{self.command} {self.path}")
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))

            def forward() -> Reply:
                # The Host header passes unchanged, so the signature still holds.
                with contextlib.closing(http.client.HTTPConnection(urllib.parse.urlsplit(endpoint).netloc)) as minio:
                    minio.request(self.command, self.path, body, dict(self.headers))
                    reply = minio.getresponse()
                    return reply.status, reply.getheaders(), reply.read()

            reply = rule(self.command, self.path, forward)
            if reply is None:
                self.close_connection = True
                return
            status, headers, content = reply
            self.send_response_only(status)
            kept = {name.lower(): value for name, value in headers if name.lower() != "transfer-encoding"}
            for name, value in {"content-length": str(len(content)), **kept}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = handle_request

    with serving(Handler, tls) as url:
        os.environ["AWS_ENDPOINT_URL"] = url
        try:
            yield seen
        finally:
            os.environ["AWS_ENDPOINT_URL"] = endpoint
