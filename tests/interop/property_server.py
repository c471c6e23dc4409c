"""Starts `dredge properties serve` on loopback, for tests and benchmarks."""

import contextlib
import json
import os
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import requests

from engines import DREDGE

AUTH = ("ada", "s3cret")
LOGIN = {"DREDGE_USER": AUTH[0], "DREDGE_PASSWORD": AUTH[1]}


def serve_command(folder: Path | str, *flags: Path | str) -> list[Path | str]:
    return [DREDGE, "properties", "serve", folder, "--port", "0", "--compact-schedule", "off", *flags]


@contextlib.contextmanager
def serving(
    folder: Path | str, *flags: Path | str, login: Mapping[str, str] = LOGIN
) -> Iterator[tuple[subprocess.Popen[str], Any]]:
    """Yields the process and what it announced."""
    command = serve_command(folder, "--json", *flags)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env={**os.environ, **login}) as process:
        try:
            assert process.stdout
            yield process, json.loads(process.stdout.readline())
        finally:
            process.kill()


def post(url: str, action: str, body: Any, status: int = 200) -> requests.Response:
    reply = requests.post(f"{url}/api/v1/properties/{action}", json=body, auth=AUTH, timeout=120)
    assert reply.status_code == status, reply.text
    return reply


def make_certificate(folder: Path) -> tuple[Path, Path]:
    cert, key = folder / "cert.pem", folder / "key.pem"
    make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test", "-days", "1"]
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*make, *names, "-keyout", key, "-out", cert], check=True, capture_output=True)
    return cert, key
