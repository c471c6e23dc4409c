"""How to reach tables. It holds no connection, so it can be pickled, and survives a fork."""

from __future__ import annotations

import dataclasses
import functools
import os
import re
import threading
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from dredge import _values
from dredge._loading import native
from dredge._values import Duration, Place
from dredge.errors import InvalidArgumentError


def _pairs(mapping: Mapping[str, object] | None) -> list[tuple[str, str]]:
    return [(key, str(value)) for key, value in (mapping or {}).items() if value is not None]


@dataclasses.dataclass(frozen=True, repr=False)
class Catalog:
    """An Iceberg catalog. Wherever one is wanted, its URI alone will do.

    Args:
        uri: `https://HOST/PATH`, `sqlite:///FILE`, `postgresql://HOST/DATABASE`, `glue://[ACCOUNT]`,
            `thrift://HOST:PORT`, or an S3 Tables bucket's ARN.
        name: Which catalog, in a SQL database that has several.
        warehouse: The warehouse to ask a REST catalog for.
        token: A bearer token. The default is DREDGE_CATALOG_TOKEN.
        credential: CLIENT_ID:SECRET for OAuth2. The default is DREDGE_CATALOG_CREDENTIAL.
        oauth_url: Where to get tokens. The default is the catalog itself.
        oauth_scope: The default is "catalog".
        ca_file: Certificates to trust in place of the system's.
        timeout: The longest wait for a reply or a lock. The default is 60 seconds.
        signing_name: Signs REST requests by SigV4 for this AWS service.
        signing_region: The region of that signature.
        properties: The client's settings, such as "header.X-Tenant" or "glue.region".
    """

    uri: str
    _: dataclasses.KW_ONLY
    name: str | None = None
    warehouse: str | None = None
    token: str | None = None
    credential: str | None = None
    oauth_url: str | None = None
    oauth_scope: str | None = None
    ca_file: Place | None = None
    timeout: Duration | None = None
    signing_name: str | None = None
    signing_region: str | None = None
    properties: Mapping[str, str] | None = None

    def __repr__(self) -> str:
        # Any part of it may be a secret.
        scheme = re.match(r"[\w+]+:", self.uri)
        return f"Catalog({scheme[0] if scheme else ''}...)"

    def _options(self) -> Any:
        fields = vars(self) | {
            "token": self.token or (None if self.credential else os.environ.get("DREDGE_CATALOG_TOKEN")),
            "credential": self.credential or os.environ.get("DREDGE_CATALOG_CREDENTIAL"),
            "ca_file": _values.optional_place(self.ca_file),
            "timeout": None if self.timeout is None else _values.duration(self.timeout, "timeout"),
            "properties": None,
        }
        return native.Catalog(_pairs(fields), _pairs(self.properties))


class Workers(Protocol):
    """Other processes or machines that run tasks, as `dredge.spark.Executors` does."""

    @property
    def slots(self) -> int:
        """How many tasks they run at once."""

    @property
    def threads(self) -> int:
        """How many threads a task may use, or 0 for one on each core."""

    def map(self, function: Callable[[str], str], tasks: list[str]) -> list[str]:
        """The result for each task, in order. It is called from several threads, and may run a task more than once."""


@dataclasses.dataclass(frozen=True, repr=False)
class Settings:
    storage_options: list[tuple[str, str]]
    catalog: Catalog | None
    threads: int
    workers: Workers | None

    @staticmethod
    def of(
        storage_options: Mapping[str, object] | None,
        catalog: Catalog | str | None,
        threads: int | None,
        workers: Workers | None,
    ) -> Settings:
        pairs = _pairs(storage_options)
        native.check_storage_options(pairs)
        threads = _values.whole_number(threads, "threads")
        if threads is not None and not 1 <= threads <= 1024:
            raise InvalidArgumentError("`threads` is from 1 to 1024")
        if not isinstance(catalog, Catalog | str | None):
            raise InvalidArgumentError("`catalog` takes a dredge.Catalog or its URI")
        return Settings(pairs, Catalog(catalog) if isinstance(catalog, str) else catalog, threads or 0, workers)

    def connect(self, call: Any) -> Any:
        catalog = self.catalog._options() if self.catalog else None
        workers = None
        if self.workers is not None:
            workers = native.Workers(max(self.workers.slots, 1), functools.partial(self._send, self.workers))
        return native.connect(call, self.storage_options, catalog, self.threads, workers)

    def _send(self, workers: Workers, tasks: list[str]) -> list[str] | str:
        """The replies, or why there are none."""
        settings = dataclasses.replace(self, workers=None, threads=workers.threads)
        try:
            replies = list(workers.map(functools.partial(_run_task, settings), tasks))
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return (
            replies if all(isinstance(reply, str) for reply in replies) else "`map` must return the function's results"
        )


_last = threading.local()


def _run_task(settings: Settings, task: str) -> str:
    """On a worker, which keeps its connections from one task to the next."""
    if getattr(_last, "key", None) != (settings, os.getpid()):
        _last.worker = native.Worker(settings.connect(native.Call(lambda notice: None)))
        _last.key = (settings, os.getpid())
    try:
        return str(_last.worker.run(task))
    except Exception:
        _last.key = None
        raise
