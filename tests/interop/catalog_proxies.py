"""Between Dredge and a catalog: a line that loses replies, and the rules of Glue that moto lacks."""

import contextlib
import http.server
import json
import os
import re
import select
import socket
import socketserver
import threading
import urllib.error
import urllib.parse
import urllib.request
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import botocore.session
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.validate import ParamValidator

from s3_proxy import serving

# A member that no model of Glue has. Each table that is got has it.
FUTURE_MEMBER = "FromTheFuture"


@contextlib.contextmanager
def lossy_line(port: int, loses_reply: Callable[[bytes], bool]) -> Iterator[int]:
    """Relays TCP to `port`. As the server starts to answer, `loses_reply` sees its request, and may cut the line."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with contextlib.suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)) as server:
                sent = b""
                for end in (server, self.request):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                while True:
                    source = select.select([self.request, server], [], [])[0][0]
                    data = source.recv(1 << 16)
                    if not data or (source is server and sent and loses_reply(sent)):
                        return
                    sent = b"" if source is server else sent + data
                    (self.request if source is server else server).sendall(data)

    class Line(socketserver.ThreadingTCPServer):
        daemon_threads = True
        request_queue_size = 256

    with Line(("127.0.0.1", 0), Relay) as line:
        threading.Thread(target=line.serve_forever, args=(0.02,)).start()
        try:
            yield line.server_address[1]
        finally:
            line.shutdown()


def signed_for(request: http.server.BaseHTTPRequestHandler, body: bytes) -> tuple[str, str] | None:
    """The region and the service of the request's signature, if botocore makes the same one."""
    parts = re.fullmatch(
        r"AWS4-HMAC-SHA256 Credential=[^/]+/\d+/([^/]+)/([^/]+)/aws4_request, SignedHeaders=(\S+), Signature=(\w+)",
        request.headers.get("Authorization", ""),
    )
    if not parts:
        return None
    region, service, names, signature = parts.groups()
    headers = {name: request.headers[name] for name in names.split(";")}
    # As the services do, it encodes the query's values anew, and takes the path as it came.
    path, _, query = request.path.partition("?")
    values = dict(urllib.parse.parse_qsl(query, keep_blank_values=True))
    rebuilt = AWSRequest(request.command, f"http://{headers['host']}{path}", headers, data=body, params=values)
    rebuilt.context["timestamp"] = request.headers["X-Amz-Date"]
    signer = SigV4Auth(Credentials("", os.environ["AWS_SECRET_ACCESS_KEY"]), service, region)
    canonical = signer.canonical_request(rebuilt)
    is_same = signer.signature(signer.string_to_sign(rebuilt, canonical), rebuilt) == signature
    return (region, service) if is_same and canonical.endswith(signer.payload(rebuilt)) else None


class StrictGlue:
    """Before moto, it enforces signatures, botocore's model and VersionId, and gives lists in small pages."""

    def __init__(self, moto_port: int, page_size: int = 2) -> None:
        self.moto = f"http://127.0.0.1:{moto_port}"
        self.page_size = page_size
        self.model = botocore.session.get_session().get_service_model("glue")
        self.lock = threading.Lock()
        self.calls: Counter[str] = Counter()
        self.updates: list[Any] = []
        # Gets the action and the request, and may give the type of an error.
        self.refusal: Callable[[str, Any], str | None] = lambda _action, _request: None

    def forward(self, action: str, request: Any, headers: dict[str, str]) -> tuple[int, Any]:
        headers = headers | {"X-Amz-Target": f"AWSGlue.{action}", "Content-Type": "application/x-amz-json-1.1"}
        try:
            with urllib.request.urlopen(
                urllib.request.Request(self.moto, json.dumps(request).encode(), headers)
            ) as reply:
                return 200, json.loads(reply.read() or "{}")
        except urllib.error.HTTPError as error:
            return error.code, json.load(error)

    def answer(self, action: str, request: Any, headers: dict[str, str]) -> tuple[int, Any]:
        modelled = json.loads(json.dumps(request))
        modelled.get("TableInput", {}).pop(FUTURE_MEMBER, None)
        report = ParamValidator().validate(modelled, self.model.operation_model(action).input_shape)
        if report.has_errors():
            return 400, {"__type": "InvalidInputException", "Message": report.generate_report()}
        if refusal := self.refusal(action, request):
            return 400, {"__type": refusal, "Message": f"not for {headers.get('X-Amz-Security-Token', 'you')}"}
        if action == "UpdateTable":
            return self.update(request, headers)
        start = int(request.pop("NextToken", 0))
        status, reply = self.forward(action, request, headers)
        reply.get("Table", {})[FUTURE_MEMBER] = {"n": 2**62 + 1}
        for key in {"DatabaseList", "TableList"} & set(reply):
            reply["NextToken"] = str(start + self.page_size) if len(reply[key]) > start + self.page_size else None
            reply[key] = reply[key][start : start + self.page_size]
        return status, reply

    def update(self, request: Any, headers: dict[str, str]) -> tuple[int, Any]:
        with self.lock:
            name = {"DatabaseName": request["DatabaseName"], "Name": request["TableInput"]["Name"]}
            status, found = self.forward("GetTable", name, headers)
            if status == 200 and found["Table"]["VersionId"] != request["VersionId"]:
                return 400, {"__type": "ConcurrentModificationException", "Message": "Update table failed"}
            self.updates.append(request)
            return self.forward("UpdateTable", request, headers)

    def served(self) -> contextlib.AbstractContextManager[str]:
        glue = self

        class Handler(http.server.BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            wbufsize = -1

            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"]))
                action = self.headers["X-Amz-Target"].removeprefix("AWSGlue.")
                with glue.lock:
                    glue.calls[action] += 1
                passed = ("Authorization", "X-Amz-Security-Token")
                headers = {name: self.headers[name] for name in passed if name in self.headers}
                status, reply = 400, {"__type": "InvalidSignatureException", "message": "no such signature"}
                if signed_for(self, body) == (os.environ["AWS_REGION"], "glue"):
                    status, reply = glue.answer(action, json.loads(body), headers)
                content = json.dumps(reply).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

        return serving(Handler)
