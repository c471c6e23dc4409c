"""Starts the real servers behind catalogs, each on loopback and for the length of a `with`."""

import contextlib
import os
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from engines import java_libraries

PASSWORD = "hunter2-secret"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def listening(command: Sequence[object], port: int, settings: dict[str, str] | None = None) -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, open(f"{folder}/log", "w+") as log:
        environment = os.environ | (settings or {})
        server = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, env=environment, cwd=folder)
        try:
            deadline = time.monotonic() + 300
            while not accepts(port):
                assert server.poll() is None, Path(log.name).read_text()[-4000:]
                assert time.monotonic() < deadline, Path(log.name).read_text()[-4000:]
                time.sleep(0.1)
            yield
        finally:
            server.terminate()
            server.wait()


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def postgres_program(name: str) -> list[str]:
    """The server refuses to run as root, which in a namespace of its own has another number."""
    disguise = ["unshare", "--user", "--map-user=65534"] if os.geteuid() == 0 else []
    return [*disguise, f"{os.environ['DREDGE_POSTGRES']}/{name}"]


@dataclass
class Postgres:
    port: int

    def url(self, database: str, port: int | None = None) -> str:
        return f"postgresql://dredge:{PASSWORD}@127.0.0.1:{port or self.port}/{database}"

    def sql(self, database: str, *arguments: object) -> str:
        command = [f"{os.environ['DREDGE_POSTGRES']}/psql", "-qtAX", self.url(database), *map(str, arguments)]
        return subprocess.check_output(command, text=True).strip()

    def new_database(self) -> str:
        name = f"d{uuid.uuid4().hex}"
        self.sql("postgres", "-c", f"create database {name}")
        return name


@contextlib.contextmanager
def running_postgres() -> Iterator[Postgres]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        setup = ["-D", f"{folder}/data", "-U", "dredge", "-A", "scram-sha-256", f"--pwfile={folder}/password"]
        subprocess.run([*postgres_program("initdb"), *setup, "-EUTF8", "--no-sync"], check=True, capture_output=True)
        server = Postgres(free_port())
        flags = ["-D", f"{folder}/data", "-h", "127.0.0.1", "-p", server.port, "-k", "", "-F"]
        with listening([*postgres_program("postgres"), *flags], server.port):
            try:
                ready = [f"{os.environ['DREDGE_POSTGRES']}/pg_isready", "-q", "-h", "127.0.0.1", f"-p{server.port}"]
                while subprocess.run(ready, check=False).returncode == 1:
                    time.sleep(0.1)
                yield server
            finally:
                # On SIGTERM it would wait for its clients.
                subprocess.run([*postgres_program("pg_ctl"), "stop", "-s", "-D", f"{folder}/data"], check=False)


@contextlib.contextmanager
def running_moto() -> Iterator[int]:
    port = free_port()
    with listening([sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port], port):
        yield port


@contextlib.contextmanager
def running_metastore(postgres: Postgres) -> Iterator[int]:
    listing = java_libraries("hive")
    libraries = listing.read_text().strip().split(":")
    if not list(listing.parent.glob("apache-hive-*")):
        with tarfile.open(next(name for name in libraries if name.endswith(".tar.gz"))) as archive:
            archive.extractall(listing.parent, filter="data")
    (home,) = listing.parent.glob("apache-hive-*")
    database, port = postgres.new_database(), free_port()
    postgres.sql(database, "-f", home / "scripts/metastore/upgrade/postgres/hive-schema-4.0.0.postgres.sql")
    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "metastore.thrift.bind.host": "127.0.0.1",
            "metastore.warehouse.dir": f"file://{folder}/warehouse",
            "metastore.expression.proxy": "org.apache.hadoop.hive.metastore.DefaultPartitionExpressionProxy",
            "metastore.task.threads.always": "org.apache.hadoop.hive.metastore.events.EventCleanerTask",
            "javax.jdo.option.ConnectionURL": f"jdbc:postgresql://127.0.0.1:{postgres.port}/{database}",
            "javax.jdo.option.ConnectionDriverName": "org.postgresql.Driver",
            "javax.jdo.option.ConnectionUserName": "dredge",
            "javax.jdo.option.ConnectionPassword": PASSWORD,
        }
        entries = (f"<property><name>{key}</name><value>{value}</value></property>" for key, value in settings.items())
        Path(folder, "metastore-site.xml").write_text(f"<configuration>{''.join(entries)}</configuration>")
        Path(folder, "log4j2.properties").write_text("rootLogger.level = error\n")
        jars = [name for name in libraries if name.endswith(".jar")]
        java = ["java", "-XX:TieredStopAtLevel=1", f"-Dlog4j.configurationFile={folder}/log4j2.properties"]
        java += ["-cp", ":".join([folder, f"{home}/lib/*", *jars])]
        with listening([*java, "org.apache.hadoop.hive.metastore.HiveMetaStore", "-p", port], port):
            yield port


@contextlib.contextmanager
def running_rest_fixture(folder: Path) -> Iterator[int]:
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "the fixture would listen on every interface"
    port = free_port()
    settings = {
        "CATALOG_REST_PORT": str(port),
        "CATALOG_WAREHOUSE": f"file://{folder}/warehouse",
        "CATALOG_URI": f"jdbc:sqlite:{folder}/fixture.db",
        "CATALOG_CLIENTS": "1",
    }
    java = ["java", "-XX:TieredStopAtLevel=1", "-cp", java_libraries("rest_fixture").read_text().strip()]
    with listening([*java, "org.apache.iceberg.rest.RESTCatalogServer"], port, settings):
        yield port
