"""Each kind of catalog, empty but for the namespace "db", as PyIceberg and Dredge reach it."""

import contextlib
import os
import urllib.request
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import pyarrow as pa
from pyiceberg.catalog import load_catalog

from catalog_proxies import StrictGlue, lossy_line
from catalog_servers import Postgres, running_rest_fixture


@dataclass
class RealCatalog:
    engine: Any
    warehouse: str
    # Its URL, were it on another port.
    url_at: Callable[[int], str]
    port: int = 0
    # What only the request of a commit holds.
    commit_mark: bytes = b""
    glue: Any = None

    def __post_init__(self) -> None:
        self.engine.create_namespace("db")

    @property
    def flags(self) -> list[str]:
        return ["--catalog", self.url_at(self.port)]

    @contextlib.contextmanager
    def moved_to(self, port: int) -> Iterator[list[str]]:
        """Yields the flags with which Dredge looks for it there."""
        with mock.patch.dict(os.environ, {"AWS_ENDPOINT_URL_GLUE": f"http://127.0.0.1:{port}"}):
            yield ["--catalog", self.url_at(port)]

    @contextlib.contextmanager
    def over_a_line(self, loses_reply: Callable[[bytes], bool]) -> Iterator[list[str]]:
        with lossy_line(self.port, loses_reply) as port, self.moved_to(port) as flags:
            yield flags

    def create(self, name: str = "db.t", appends: int = 4, **properties: str) -> Any:
        """It has one row, and so one file, for each append."""
        location = f"{self.warehouse}/{name.replace('.', '/')}"
        table = self.engine.create_table(name, pa.schema([("id", pa.int64())]), location, properties=properties)
        for number in range(appends):
            table.append(pa.table({"id": [number]}))
        return table

    def ids(self, name: str = "db.t", snapshot: int | None = None) -> list[int]:
        return sorted(self.engine.load_table(name).scan(snapshot_id=snapshot).to_arrow()["id"].to_pylist())


def store_settings() -> dict[str, str]:
    return {
        "s3.endpoint": os.environ["AWS_ENDPOINT_URL"],
        "client.region": os.environ["AWS_REGION"],
        "client.access-key-id": os.environ["AWS_ACCESS_KEY_ID"],
        "client.secret-access-key": os.environ["AWS_SECRET_ACCESS_KEY"],
    }


def on_sqlite(folder: Path) -> RealCatalog:
    url = f"sqlite:///{folder}/catalog.db"
    return RealCatalog(load_catalog("main", type="sql", uri=url), f"file://{folder}/warehouse", lambda _: url)


def on_postgres(server: Postgres, warehouse: str) -> RealCatalog:
    database = server.new_database()
    url = server.url(database).replace("postgresql", "postgresql+psycopg2")
    engine = load_catalog("main", type="sql", uri=url, **store_settings())
    return RealCatalog(engine, warehouse, lambda port: server.url(database, port), server.port, b"UPDATE iceberg")


@contextlib.contextmanager
def on_glue(moto_port: int, warehouse: str, page_size: int = 2) -> Iterator[RealCatalog]:
    urllib.request.urlopen(f"http://127.0.0.1:{moto_port}/moto-api/reset", b"").close()
    glue = StrictGlue(moto_port, page_size)
    with glue.served() as url, mock.patch.dict(os.environ, {"AWS_ENDPOINT_URL_GLUE": url}):
        engine = load_catalog("main", type="glue", **{"glue.endpoint": url}, **store_settings())
        yield RealCatalog(engine, warehouse, lambda _: "glue://", int(url.rpartition(":")[2]), b".UpdateTable", glue)


@contextlib.contextmanager
def on_hive(port: int, folder: Path) -> Iterator[RealCatalog]:
    from hive_metastore.ThriftHiveMetastore import Client
    from hive_metastore.ttypes import GetTableRequest

    def get_table(client: Any, dbname: str, tbl_name: str) -> Any:
        """PyIceberg calls what Hive 4.0.1 has dropped."""
        return client.get_table_req(GetTableRequest(dbname, tbl_name)).table

    def url_at(at: int) -> str:
        return f"thrift://127.0.0.1:{at}"

    polling = {"lock-check-min-wait-time": "0.02", "lock-check-max-wait-time": "0.02", "lock-check-retries": "1000"}
    engine = load_catalog("main", type="hive", uri=url_at(port), **polling)
    with mock.patch.object(Client, "get_table", get_table, create=True):
        try:
            yield RealCatalog(engine, f"file://{folder}/warehouse", url_at, port, b"alter_table")
        finally:
            with engine._client as client:
                for database in set(client.get_all_databases()) - {"default"}:
                    for table in client.get_all_tables(database):
                        client.drop_table(database, table, False)
                    client.drop_database(database, False, False)


@contextlib.contextmanager
def on_rest_fixture(folder: Path) -> Iterator[RealCatalog]:
    with running_rest_fixture(folder) as port:
        engine = load_catalog("main", type="rest", uri=f"http://127.0.0.1:{port}")
        yield RealCatalog(engine, f"file://{folder}/warehouse", lambda at: f"http://127.0.0.1:{at}", port, b"POST /")
