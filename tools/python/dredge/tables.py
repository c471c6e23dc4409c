"""Tables of each format. They hold only a name and settings, so each call sees the table as it then is."""

from __future__ import annotations

from collections.abc import Mapping

from dredge import _values
from dredge._jobs import DeltaJobs, HudiJobs, IcebergJobs
from dredge._loading import native
from dredge._running import OnProgress, ask, report
from dredge._settings import Catalog, Settings, Workers
from dredge._table import trace_with
from dredge._values import Names, Place, Places, Time
from dredge.reports import Report
from dredge.rows import Rows


class DeltaTable(DeltaJobs):
    """A Delta Lake table.

    Args:
        location: A path or a URL.
        storage_options: The store's settings, under deltalake's or PyIceberg's keys. The rest are the standard ones.
        threads: The default is one for each core.
        workers: Where compactions write their files, such as `dredge.spark.Executors`.
    """

    def inspect(self, *, version: int | None = None, as_of: Time | None = None) -> Report:
        """The protocol, the properties and the totals of a version. The default is the latest."""
        chosen = (_values.whole_number(version, "version"), _values.time(as_of))
        return report("plain", self._settings, native.inspect_delta, self.location, *chosen)

    def read(
        self,
        *,
        where: str | None = None,
        columns: Names | None = None,
        version: int | None = None,
        as_of: Time | None = None,
    ) -> Rows:
        """The rows for which the SQL in `where` is true. A time without a zone is in UTC."""
        chosen = (_values.whole_number(version, "version"), _values.time(as_of))
        wanted = (_values.text(where, "where"), _values.some(columns, "columns"))
        return Rows(ask(self._settings, native.read_delta, self.location, *chosen, *wanted))


class IcebergTable(IcebergJobs):
    """An Iceberg table.

    Args:
        location: Its folder or a metadata file; or with a catalog, NAMESPACE.TABLE.
        catalog: The catalog that owns it.
        storage_options: The store's settings, under deltalake's or PyIceberg's keys. What a catalog vends beats them.
        threads: The default is one for each core.
        workers: Where compactions write their files, such as `dredge.spark.Executors`.
    """

    def __init__(
        self,
        location: Place,
        *,
        catalog: Catalog | str | None = None,
        storage_options: Mapping[str, object] | None = None,
        threads: int | None = None,
        workers: Workers | None = None,
    ) -> None:
        super().__init__(location)
        self._settings = Settings.of(storage_options, catalog, threads, workers)

    def inspect(
        self, *, snapshot: int | str | None = None, ref: str | None = None, as_of: Time | None = None
    ) -> Report:
        """The definition, the refs and the snapshots, and the totals of one. The default is the current snapshot."""
        chosen = (_values.whole_number(snapshot, "snapshot"), _values.text(ref, "ref"), _values.time(as_of))
        return report("plain", self._settings, native.inspect_iceberg, self.location, *chosen)

    def read(
        self,
        *,
        where: str | None = None,
        columns: Names | None = None,
        snapshot: int | str | None = None,
        ref: str | None = None,
        as_of: Time | None = None,
    ) -> Rows:
        """The rows for which the SQL in `where` is true. `ref` is a branch or a tag. A naive time is in UTC."""
        chosen = (_values.whole_number(snapshot, "snapshot"), _values.text(ref, "ref"), _values.time(as_of))
        wanted = (_values.text(where, "where"), _values.some(columns, "columns"))
        return Rows(ask(self._settings, native.read_iceberg, self.location, *chosen, *wanted))


class HudiTable(HudiJobs):
    """A Hudi table.

    Args:
        location: A path or a URL.
        storage_options: The store's settings, under deltalake's or PyIceberg's keys. The rest are the standard ones.
        threads: The default is one for each core.
    """

    def __init__(
        self, location: Place, *, storage_options: Mapping[str, object] | None = None, threads: int | None = None
    ) -> None:
        super().__init__(location, storage_options=storage_options, threads=threads)

    def inspect(self, *, as_of: Time | None = None) -> Report:
        """The timeline, and the file groups, those most in need of compaction first."""
        return report("plain", self._settings, native.inspect_hudi, self.location, _values.time(as_of))

    def read(
        self,
        *,
        columns: Names | None = None,
        as_of: Time | None = None,
        read_optimized: bool = False,
        read_by: str = "1.x",
    ) -> Rows:
        """The rows, merged by the table's own strategy.

        Args:
            as_of: An instant, or a time as the writer's clock read.
            read_optimized: Read only base files, and ignore the logs.
            read_by: Give the rows that Hudi "0.x" or "1.x" would, where they differ.
        """
        wanted = (
            _values.time(as_of),
            _values.some(columns, "columns"),
            _values.flag(read_optimized, "read_optimized"),
            read_by,
        )
        return Rows(ask(self._settings, native.read_hudi, self.location, *wanted))


def trace(
    table: Place,
    where: str,
    *,
    catalog: Catalog | str | None = None,
    storage_options: Mapping[str, object] | None = None,
    lake: Place | None = None,
    data_locations: Places | None = None,
    strict: bool = False,
    threads: int | None = None,
    progress: OnProgress | None = None,
) -> Report:
    """The method `trace`, for a table of any format."""
    settings = Settings.of(storage_options, catalog, threads, None)
    return trace_with(settings, _values.place(table), where, lake, data_locations, strict, progress)
