"""The standard AWS settings, through the command."""

import http.server
import os
import ssl
import subprocess
import urllib.parse

import pytest

from engines import dredge
from s3_proxy import s3_proxy, serving

pytestmark = pytest.mark.usefixtures("s3_folder")
EMPTY_LISTING = b"<ListBucketResult><Name>lake</Name></ListBucketResult>"


@pytest.fixture
def aws(monkeypatch, tmp_path):
    """A mock of STS and of S3, whose bucket is in eu-west-1. Yields each request's key, region and form."""
    seen = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def answer(self):
            form = dict(urllib.parse.parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
            key, _, region, *_ = self.headers.get("Authorization", "Credential=//").split("Credential=")[1].split("/")
            seen.append((key, region, form))
            status, body = (
                (200, EMPTY_LISTING)
                if region == "eu-west-1"
                else (301, b"<Error><Code>PermanentRedirect</Code></Error>")
            )
            if form:
                values = {
                    "AccessKeyId": form["RoleArn"],
                    "SecretAccessKey": "s",
                    "SessionToken": "t",
                    "Expiration": "2099-01-01T00:00:00Z",
                }
                fields = "".join(f"<{name}>{value}</{name}>" for name, value in values.items())
                result = f"<{form['Action']}Result><Credentials>{fields}</Credentials></{form['Action']}Result>"
                status, body = 403 if form["RoleArn"] == "forbidden" else 200, f"<Response>{result}</Response>".encode()
            self.send_response(status)
            self.send_header("x-amz-bucket-region", "eu-west-1")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = answer

    (tmp_path / "config").write_text(
        "[profile plain]\naws_access_key_id = plain\naws_secret_access_key = s\n"
        "[profile middle]\nrole_arn = middle\nsource_profile = plain\n"
        "[profile top]\nrole_arn = top\nsource_profile = middle\nexternal_id = x y\n"
        "[profile forbidden]\nrole_arn = forbidden\nsource_profile = plain\n"
    )
    (tmp_path / "token").write_text("identity\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_PROFILE", "plain")
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with serving(Handler) as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        yield seen


def keys_used(seen):
    assert dredge("tables", "s3://lake")["tables"] == []
    return [key for key, _, _ in seen]


def test_a_profile(aws):
    assert keys_used(aws) == ["plain"]


def test_a_chain_of_roles_comes_before_a_web_identity(aws, monkeypatch, tmp_path):
    monkeypatch.setenv("AWS_PROFILE", "top")
    monkeypatch.setenv("AWS_ROLE_ARN", "pod")
    monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(tmp_path / "token"))
    assert keys_used(aws) == ["plain", "middle", "top"]
    assert aws[1][2]["ExternalId"] == "x y"


def test_a_web_identity_with_an_endpoint_and_a_region(aws, monkeypatch, tmp_path):
    monkeypatch.setenv("AWS_ROLE_ARN", "pod")
    monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(tmp_path / "token"))
    assert keys_used(aws) == ["", "pod"]
    assert aws[0][2]["WebIdentityToken"] == "identity"


def test_a_role_that_is_refused_is_not_replaced_by_other_credentials(aws, monkeypatch):
    monkeypatch.setenv("AWS_PROFILE", "forbidden")
    assert "cannot assume the role 'forbidden'" in dredge("tables", "s3://lake", status=1)["error"]["message"]
    assert all(form for _, _, form in aws)


def test_a_bucket_is_followed_to_its_region(aws, monkeypatch):
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    keys_used(aws)
    assert aws[0][1] == "us-east-1"
    assert aws[-1][1] == "eu-west-1"


def test_max_attempts(s3_folder, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "2")
    with s3_proxy(lambda *_: (503, [], b"<Error><Code>SlowDown</Code></Error>")) as seen:
        assert "SlowDown" in dredge("tables", s3_folder, status=1)["error"]["message"]
    assert len(seen) == 2
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "many")
    assert "AWS_MAX_ATTEMPTS" in dredge("tables", s3_folder, status=2)["error"]["message"]


def test_a_private_certificate_is_trusted_only_with_the_bundle(s3_folder, monkeypatch, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        *subject,
        "-keyout",
        key,
        "-out",
        certificate,
    ]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    monkeypatch.delenv("AWS_CA_BUNDLE", raising=False)
    with s3_proxy(tls=tls):
        dredge("tables", s3_folder, status=1)
        monkeypatch.setenv("AWS_CA_BUNDLE", os.fspath(certificate))
        assert dredge("tables", s3_folder)["tables"] == []
