"""The property server with slow clients, and with its output closed or redirected."""

import base64
import contextlib
import json
import os
import pty
import signal
import socket
import ssl
import subprocess
import threading
import time

import pytest
import requests

from property_server import AUTH, LOGIN, make_certificate, post, serve_command, serving

TOKEN = base64.b64encode(":".join(AUTH).encode())
SLOW_STARTS = [
    b"",
    b"GET /api/v1/ping HTTP/1.1\r\nX: ",
    b"POST /api/v1/properties/insert HTTP/1.1\r\nContent-Length: 9000\r\n\r\n",
    b"POST /api/v1/properties/insert HTTP/1.1\r\nAuthorization: Basic " + TOKEN + b"\r\nContent-Length: 9000\r\n\r\n",
]
EVERYTHING = [{"type": "t", "entity": "*", "startDate": "2020-01-01", "endDate": "next_day"}]


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def connect(url):
    return socket.create_connection(("127.0.0.1", int(url.rsplit(":", 1)[1])), timeout=60)


@contextlib.contextmanager
def dripping(url, starts):
    """Each client sends its start, and then a byte a second if that was not empty."""
    clients, done = [connect(url) for _ in starts], threading.Event()

    def drip():
        texts = starts
        while True:
            for client, text in zip(clients, texts, strict=True):
                with contextlib.suppress(OSError):
                    client.sendall(text)
            texts = [b" " if start else b"" for start in starts]
            if done.wait(1):
                return

    dripper = threading.Thread(target=drip)
    dripper.start()
    try:
        yield clients
    finally:
        done.set()
        dripper.join()
        for client in clients:
            client.close()


def test_500_slow_clients_neither_block_another_nor_delay_a_shutdown(tmp_path):
    # At this rate the slow ones with the password are within their rights, so only the deadline ends them.
    with serving(tmp_path, "--min-rate", "1", "--shutdown-timeout", "1s") as (process, server):
        url = server["url"]
        with dripping(url, SLOW_STARTS * 125):
            post(url, "insert", [{"type": "t", "entity": "e", "tags": {"a": "1"}}])
            assert len(post(url, "query", EVERYTHING).json()) == 1
            process.send_signal(signal.SIGTERM)
            # The last resort would end it with SIGALRM.
            assert process.wait(timeout=60) == 0
    with serving(tmp_path) as (_, server):
        assert len(post(server["url"], "query", EVERYTHING).json()) == 1


def test_slow_handshakes_do_not_block_tls(tmp_path):
    cert, key = make_certificate(tmp_path)
    start_of_a_hello = b"\x16\x03\x01\x20\x00"
    with serving(tmp_path / "store", "--tls-cert", cert, "--tls-key", key) as (process, server):
        url = server["url"]
        with dripping(url, [start_of_a_hello] * 200):
            assert requests.get(f"{url}/api/v1/ping", auth=AUTH, verify=cert, timeout=60).status_code == 200
            context = ssl.create_default_context(cafile=cert)
            with context.wrap_socket(connect(url), server_hostname="127.0.0.1") as half_done:
                half_done.sendall(SLOW_STARTS[1])
                process.send_signal(signal.SIGTERM)
                assert process.wait(timeout=60) == 0


def test_a_request_past_its_deadline_is_told_so_and_changes_nothing(tmp_path):
    with serving(tmp_path, "--min-rate", "1", "--request-timeout", "1s") as (_, server):
        with dripping(server["url"], [SLOW_STARTS[3] + b'[{"type":"t","entity":"e","tags":{"a":"1"}}']) as [client]:
            assert client.recv(1000).startswith(b"HTTP/1.1 408")
        assert post(server["url"], "query", EVERYTHING).json() == []


def test_a_long_reply_streams_and_one_that_is_never_read_does_not_delay_a_shutdown(tmp_path):
    with serving(tmp_path, "--shutdown-timeout", "1s") as (process, server):
        url = server["url"]
        post(url, "insert", [{"type": "t", "entity": f"e{n}", "tags": {"a": "x" * 4000}} for n in range(3000)])
        reply = post(url, "query", EVERYTHING)
        assert reply.headers["Transfer-Encoding"] == "chunked"
        assert len(reply.json()) == 3000
        body = json.dumps(EVERYTHING).encode()
        head = b"POST /api/v1/properties/query HTTP/1.1\r\nAuthorization: Basic %b\r\nContent-Length: %d\r\n\r\n"
        with connect(url) as stalled:
            stalled.sendall(head % (TOKEN, len(body)) + body)
            assert stalled.recv(12) == b"HTTP/1.1 200"
            process.send_signal(signal.SIGTERM)
            assert process.wait(timeout=60) == 0


def stored_bytes(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


@pytest.mark.parametrize("redirection", [">&-", "<&- >&- 2>&-", ">log", "--json >log 2>&1", "--json >&-", "| cat >log"])
def test_a_made_password_goes_to_no_file(tmp_path, monkeypatch, redirection):
    monkeypatch.delenv("DREDGE_PASSWORD", raising=False)
    script = ["bash", "-o", "pipefail", "-c", f'"$@" {redirection}', "bash", *serve_command(tmp_path / "store")]
    assert subprocess.run(script, cwd=tmp_path, capture_output=True, timeout=60, check=False).returncode == 2
    assert not (tmp_path / "store").exists()


def test_a_made_password_is_shown_at_a_terminal(tmp_path, monkeypatch):
    monkeypatch.delenv("DREDGE_PASSWORD", raising=False)
    ours, theirs = pty.openpty()
    with subprocess.Popen(serve_command(tmp_path), stdout=theirs) as process, os.fdopen(ours) as terminal:
        os.close(theirs)
        try:
            url, user, password = (terminal.readline().split()[-1] for _ in range(3))
            assert requests.get(f"{url}/api/v1/ping", auth=(user, password), timeout=60).status_code == 200
        finally:
            process.terminate()
    assert password.encode() not in stored_bytes(tmp_path)


def test_with_every_stream_closed_nothing_is_printed_into_the_store(tmp_path):
    script = ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh", *serve_command(tmp_path)]
    with subprocess.Popen(script, env=os.environ | LOGIN) as process:
        while not (tmp_path / "data" / "CURRENT").exists():
            assert process.poll() is None
            time.sleep(0.05)
        process.terminate()
    assert b"Listening" not in stored_bytes(tmp_path)
    assert AUTH[1].encode() not in stored_bytes(tmp_path)
