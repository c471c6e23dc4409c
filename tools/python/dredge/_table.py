"""What the tables of every format share."""

from __future__ import annotations

from collections.abc import Mapping

from dredge import _values
from dredge._loading import native
from dredge._running import OnProgress, report
from dredge._settings import Settings, Workers
from dredge._values import Place, Places
from dredge.reports import Report


class Table:
    def __init__(
        self,
        location: Place,
        *,
        storage_options: Mapping[str, object] | None = None,
        threads: int | None = None,
        workers: Workers | None = None,
    ) -> None:
        self.location = _values.place(location)
        self._settings = Settings.of(storage_options, None, threads, workers)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({_values.shown(self.location)!r})"

    def trace(
        self,
        where: str,
        *,
        lake: Place | None = None,
        data_locations: Places | None = None,
        strict: bool = False,
        progress: OnProgress | None = None,
    ) -> Report:
        """Finds every place where matching rows or their values are still stored. It changes nothing.

        Args:
            where: SQL that compares plain columns with constants.
            lake: Also read the table's files under this folder, and say which other tables need them.
            data_locations: More places in which the table's files may be read.
            strict: Raise IncompleteError unless the table is clean.
        """
        return trace_with(self._settings, self.location, where, lake, data_locations, strict, progress)


def trace_with(
    settings: Settings,
    location: str,
    where: str,
    lake: Place | None,
    data_locations: Places | None,
    strict: bool,
    progress: OnProgress | None,
) -> Report:
    wanted = (
        location,
        _values.text(where, "where") or "",
        _values.optional_place(lake),
        _values.places(data_locations),
    )
    return report("trace", settings, native.trace, *wanted, progress=progress, check=_values.flag(strict, "strict"))
