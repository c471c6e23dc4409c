"""The wheel as a user gets it."""

import contextlib
import http.server
import json
import os
import shutil
import signal
import ssl
import subprocess
import sys
import urllib.parse
import zipfile
from pathlib import Path
from unittest import mock

import pyarrow
import pytest

from delta_engines import deltalake_rows
from engines import ROOT, run_dredge
from installed import TOOLCHAIN, Installed, built_wheel
from mixed_lake import make_delta, make_iceberg
from property_server import make_certificate
from s3_proxy import s3_proxy, serving
from tables import minio_options, write_small_files

TOUR = """
import logging, sys, dredge
logging.disable()
print(dredge.DeltaTable(sys.argv[1] + "/small").compact(apply=True).files_out)
print(dredge.Lake(sys.argv[1]).sweep(apply=True).outcomes["done"])
print([name for name in ("numpy", "pyarrow") if name in sys.modules])
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return Installed.of(built_wheel(), tmp_path_factory.mktemp("environment"))


def tour(installed, lake):
    write_small_files(lake / "small")
    make_delta(lake / "orders", 5)
    make_iceberg(lake / "events", 4)
    rows = deltalake_rows(lake / "small")
    assert installed.output("python", "-c", TOUR, lake).splitlines() == ["3", "3", "[]"]
    assert json.loads(installed.run("dredge", "sweep", lake, "--json").stdout)["outcome"] == "nothing_to_do"
    assert deltalake_rows(lake / "small") == rows


def test_it_compacts_and_sweeps_with_nothing_else_there(installed, tmp_path):
    tour(installed, tmp_path)


def test_it_is_small_and_holds_the_licence_of_each_library(installed):
    wheel = built_wheel()
    assert wheel.name.startswith("dredge_lake-")
    assert "-manylinux_2_28_" in wheel.name
    assert wheel.stat().st_size <= 80_000_000
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        (metadata,) = (archive.read(name).decode() for name in names if name.endswith("/METADATA"))
        assert not [name for name in names if os.fsencode(TOOLCHAIN) in archive.read(name)]
    assert "Requires-Dist" not in metadata
    assert "\nLicense" not in metadata
    licensed = {Path(name).parts[2] for name in names if "/licenses/" in name}
    assert licensed >= {"libarrow", "openssl", "libcurl", "libiconv", "keyutils", "libstdcxx", "rocksdb", "nanobind"}


def test_the_command_is_whole_and_behaves_as_the_built_one(installed, tmp_path):
    assert installed.output("dredge", "--help") == run_dredge("--help").stdout
    assert installed.output("python", "-m", "dredge", "--version") == run_dredge("--version").stdout
    assert installed.run("dredge", "delta", "vacum").returncode == 2
    installed.output("dredge", "tier", "create", tmp_path / "volume", "--cold", tmp_path / "cold")
    ignored = installed.output(
        "sh",
        "-c",
        'dredge tier watch "$0" >/dev/null & sleep 1; grep SigIgn /proc/$!/status; kill $!',
        tmp_path / "volume",
    )
    assert not int(ignored.split()[-1], 16) & (1 << signal.SIGXFSZ - 1)


def test_it_runs_on_the_oldest_glibc(installed, tmp_path):
    (loader,) = TOOLCHAIN.glob("*/sysroot/lib64/ld-2.28.so")
    write_small_files(tmp_path)
    program = [loader, "--inhibit-cache", "--library-path", loader.parent, installed.package / "bin/dredge"]
    receipt = subprocess.check_output([*program, "delta", "compact", tmp_path, "--apply", "--json"], env={})
    assert json.loads(receipt)["files_out"] == 3


def test_a_time_zone_needs_no_file_of_the_toolchain(installed, unpack_corpus):
    trips = unpack_corpus("hudi") / "mor_v9_compacted"
    words = ["hudi", "clean", trips, "--keep-for", "1d", "--time-zone", "Europe/Berlin", "--json"]
    assert json.loads(installed.run("dredge", *words).stdout)["files"] == json.loads(run_dredge(*words).stdout)["files"]


def test_the_headers_compile_and_the_stubs_check_keywords(installed, tmp_path):
    include = installed.output("python", "-c", "import dredge; print(dredge.get_include())").strip()
    example = ROOT / "examples/core/log_cleanup.cpp"
    subprocess.run([os.environ["CXX"], "-std=c++20", "-fsyntax-only", "-I", include, example], check=True)

    (script := tmp_path / "night.py").write_text(
        "import datetime, pathlib, dredge\n"
        "table = dredge.DeltaTable(pathlib.Path('orders'))\n"
        "table.vacuum(retention=datetime.timedelta(days=7), apply=True).to_dict()\n"
        "table.vacuum(retention=7)\n"
        "table.compact(retention='7d')\n"
    )
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", installed.folder / "bin/python", script]
    checked = subprocess.run(mypy, cwd=tmp_path, env={}, capture_output=True, text=True, check=False).stdout
    assert [line.split(":")[1] for line in checked.splitlines() if ": error:" in line] == ["4", "5"], checked


BESIDE_PYARROW = """
import os, sys
for word in sys.argv[2:]:
    if word == "globally":
        sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)
    else:
        dir(__import__(word))  # Dredge loads at its first use.
import dredge, pyarrow.fs
store = pyarrow.fs.S3FileSystem(endpoint_override=os.environ["AWS_ENDPOINT_URL"], region="us-east-1")
listing = pyarrow.fs.FileSelector(sys.argv[1].removeprefix("s3://") + "/_delta_log")
table = dredge.DeltaTable(sys.argv[1])
print(len(store.get_file_info(listing)), table.compact(no_writers=True, apply=True).files_out)
print(len(store.get_file_info(listing)), pyarrow.table(table.read()).num_rows)
"""


@pytest.mark.parametrize(
    "order", ["dredge pyarrow.fs", "pyarrow.fs dredge", "globally pyarrow.fs dredge", "globally dredge pyarrow.fs"]
)
def test_it_and_pyarrow_both_reach_s3(installed, s3_folder, tmp_path, order):
    write_small_files(s3_folder)
    (tmp_path / "pyarrow").symlink_to(pyarrow.__path__[0])
    settings = minio_options() | {"PYTHONPATH": str(tmp_path)}
    output = installed.output("python", "-c", BESIDE_PYARROW, s3_folder, *order.split(), settings=settings)
    assert output.splitlines() == ["4 3", "5 12"]


@pytest.fixture
def authority(tmp_path):
    """A folder as the system's, with a private certificate; and the context of a server that has it."""
    certificate, key = make_certificate(tmp_path)
    (tmp_path / "certs").mkdir()
    shutil.copy(certificate, tmp_path / "certs/ca-certificates.crt")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return tmp_path / "certs", context


@contextlib.contextmanager
def behind_tls(kind, context):
    """Yields the settings that lead to a store through a proxy."""
    names = {
        "s3": "AWS_ENDPOINT_URL",
        "azure": "AZURE_STORAGE_CONNECTION_STRING",
        "gcs": "CLOUD_STORAGE_EMULATOR_ENDPOINT",
    }
    setting = os.environ[names[kind]]
    origin = "http://" + urllib.parse.urlsplit(setting[setting.index("http://") :]).netloc
    with mock.patch.dict(os.environ, AWS_ENDPOINT_URL=origin), s3_proxy(tls=context):
        yield minio_options() | {names[kind]: setting.replace(origin, os.environ["AWS_ENDPOINT_URL"])}


def test_https_trusts_the_systems_certificates_or_named_ones_and_no_others(installed, store, authority, tmp_path):
    write_small_files(tmp_path / "t", appends=1)
    store.upload(tmp_path / "t")
    certificates, context = authority
    from_python = [
        "python",
        "-c",
        "import sys, dredge; print(dredge.DeltaTable(sys.argv[1]).inspect().files)",
        store.url,
    ]
    with behind_tls(store.kind, context) as settings:
        named = settings | {"SSL_CERT_FILE": str(certificates / "ca-certificates.crt")}
        assert installed.run(*from_python, settings=settings, certificates=certificates).stdout == "3\n"
        assert installed.output(*from_python, settings=named) == "3\n"
        command = ["dredge", "delta", "inspect", store.url, "--json"]
        assert json.loads(installed.run(*command, settings=settings, certificates=certificates).stdout)["files"] == 3
        refusal = installed.run(*command, settings=settings | {"AWS_MAX_ATTEMPTS": "1"})
        assert (refusal.returncode, json.loads(refusal.stdout)["error"]["kind"]) == (1, "io")


def test_a_service_principal_signs_in_over_https(installed, authority):
    seen = []

    class Azure(http.server.BaseHTTPRequestHandler):
        def reply(self, status, body):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def do_POST(self):
            seen.append((self.path, b"client_secret=hush" in self.rfile.read(int(self.headers["Content-Length"]))))
            self.reply(200, b'{"access_token": "granted", "expires_in": 3600}')

        def do_GET(self):
            seen.append(self.headers["Authorization"])
            self.reply(403, b"")

    certificates, context = authority
    with serving(Azure, context) as url:
        options = {"account_name": "lake", "endpoint": url + "/lake"}
        options |= {"tenant_id": "tenant", "client_id": "client", "client_secret": "hush"}
        script = f"import dredge; dredge.DeltaTable('az://container/t', storage_options={options}).inspect()"
        result = installed.run(
            "python", "-c", script, settings={"AZURE_AUTHORITY_HOST": url}, certificates=certificates
        )
    assert seen[:2] == [("/tenant/oauth2/v2.0/token", True), "Bearer granted"]
    assert "dredge.errors.StorageError" in result.stderr


@pytest.mark.skipif("DREDGE_TEST_PYTHONS" not in os.environ, reason="runs in ./dev full")
def test_pip_builds_it_from_a_git_url_for_other_pythons(tmp_path):
    """The variable names the oldest Python, the first with the stable ABI, and a later one."""
    oldest, stable, later = os.environ["DREDGE_TEST_PYTHONS"].split()
    tour(Installed.of(f"git+file://{ROOT}", tmp_path / "oldest", oldest), tmp_path / "first")

    pip = [stable, "-m", "pip", "wheel", "--quiet", "--wheel-dir", tmp_path]
    subprocess.run([*pip, f"git+file://{ROOT}"], check=True)
    (wheel,) = tmp_path.glob("*-cp312-abi3-*.whl")
    tour(Installed.of(wheel, tmp_path / "stable", stable), tmp_path / "second")
    tour(Installed.of(wheel, tmp_path / "later", later), tmp_path / "third")
