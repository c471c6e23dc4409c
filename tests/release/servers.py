"""The servers that the pins talk to, all on loopback."""

import contextlib
import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import requests

from engines import DREDGE


class PropertyServer:
    """A running `dredge properties serve`, with a password of its own making."""

    def __init__(self, announcement):
        self.announcement = announcement
        self.url = announcement["url"]
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.auth = (announcement["user"], announcement["password"])

    def call(self, method, route, body=None, status=200, **options):
        reply = self.session.request(method, self.url + route, json=body, timeout=30, **options)
        assert reply.status_code == status, f"{method} {route}: {reply.status_code} {reply.text}"
        return reply

    def post(self, action, *items):
        return self.call("POST", f"/api/v1/properties/{action}", items)


@contextlib.contextmanager
def property_server(folder):
    command = [DREDGE, "properties", "serve", folder, "--port", "0", "--compact-schedule", "off", "--json"]
    environment = {name: value for name, value in os.environ.items() if name not in ("DREDGE_USER", "DREDGE_PASSWORD")}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            server = PropertyServer(json.loads(process.stdout.readline()))
            with server.session:
                yield server
        finally:
            process.terminate()


@contextlib.contextmanager
def read_only_catalog(metadata_file):
    """Yields the URL of a REST catalog that lists db.orders, and db.gone, which does not load."""
    replies = {
        "/v1/config": {"defaults": {}, "overrides": {}},
        "/v1/namespaces": {"namespaces": [["db"]]},
        "/v1/namespaces/db/tables": {
            "identifiers": [{"namespace": ["db"], "name": name} for name in ("orders", "gone")]
        },
        "/v1/namespaces/db/tables/orders": {
            "metadata-location": str(metadata_file),
            "metadata": json.loads(metadata_file.read_text()),
        },
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            reply = replies.get(self.path.partition("?")[0])
            body = json.dumps(reply or {}).encode()
            self.send_response(200 if reply else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
