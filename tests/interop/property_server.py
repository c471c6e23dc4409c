"""Starts `dredge properties serve` on loopback, for tests and benchmarks."""

import contextlib
import json
import os
import subprocess

import requests

from engines import DREDGE

AUTH = ("ada", "s3cret")
LOGIN = {"DREDGE_USER": AUTH[0], "DREDGE_PASSWORD": AUTH[1]}


def serve_command(folder, *flags):
    return [DREDGE, "properties", "serve", folder, "--port", "0", "--compact-schedule", "off", *flags]


@contextlib.contextmanager
def serving(folder, *flags, login=LOGIN):
    """Yields the process and what it announced."""
    command = serve_command(folder, "--json", *flags)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | login) as process:
        try:
            yield process, json.loads(process.stdout.readline())
        finally:
            process.kill()


def post(url, action, body, status=200):
    reply = requests.post(f"{url}/api/v1/properties/{action}", json=body, auth=AUTH, timeout=120)
    assert reply.status_code == status, reply.text
    return reply


def make_certificate(folder):
    cert, key = folder / "cert.pem", folder / "key.pem"
    make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test", "-days", "1"]
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*make, *names, "-keyout", key, "-out", cert], check=True, capture_output=True)
    return cert, key
