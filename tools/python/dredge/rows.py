"""Rows, which come and go by the Arrow PyCapsule interface."""

from __future__ import annotations

import atexit
from collections.abc import Mapping
from typing import Any, Protocol

from dredge import _values
from dredge._loading import native
from dredge._running import OnProgress, ask, supervise
from dredge._settings import Settings
from dredge._values import Names, Place, Size
from dredge.errors import InvalidArgumentError
from dredge.reports import Report, report_of

atexit.register(native.close_readings)


class ArrowStream(Protocol):
    """Such as a table of pyarrow, a data frame of Polars or a relation of DuckDB."""

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...


class Rows:
    """Rows that are made as they are read. Pass them to `pyarrow.table`, `polars.DataFrame` or DuckDB, or write them.

    They can be read any number of times, unless they are a merge of Arrow data. An error in the middle of a
    stream arrives as the reading library's own.
    """

    def __init__(self, rows: Any) -> None:
        self._rows = rows

    @property
    def columns(self) -> list[str]:
        """Their names."""
        return list(self._rows.columns())

    def write(self, output: Place, *, progress: OnProgress | None = None) -> Report:
        """Writes them to a .parquet or .jsonl file, which appears whole or not at all."""
        name = _values.place(output)
        call = self._rows.call()
        try:
            return supervise(call, lambda: report_of("plain", self._rows.write(name), []), progress)
        finally:
            call.restart()

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        return self._rows.stream()

    def __arrow_c_schema__(self) -> object:
        return self._rows.schema()

    def __repr__(self) -> str:
        return f"Rows(columns={self.columns})"


def _merge_input(position: int, source: Place | ArrowStream) -> Any:
    # pandas would turn a filtered frame's row numbers into a column.
    if hasattr(source, "reset_index") and getattr(getattr(source, "index", None), "names", None) == [None]:
        source = source.reset_index(drop=True)
    if hasattr(source, "__arrow_c_stream__"):
        return native.Stream(f"input {position}", source.__arrow_c_stream__())
    return _values.place(source)


def merge(
    base: Place | ArrowStream,
    *changes: Place | ArrowStream,
    key: Names,
    order_by: Names | None = None,
    partial: bool = False,
    deleted_column: str | None = None,
    deleted_when: Mapping[str, str | int | bool] | None = None,
    delimiter: str | None = None,
    memory: Size | None = None,
    spill_folder: Place | None = None,
    storage_options: Mapping[str, object] | None = None,
    threads: int | None = None,
) -> Rows:
    """Applies changes to a base. Each is Arrow data, or Parquet, CSV or JSON Lines in a file or a folder.

    Args:
        base: Its keys are unique.
        changes: Oldest first.
        key: The columns that identify a row.
        order_by: The event-time columns. Without them the latest change wins.
        partial: Keep the stored value of a column that a change lacks.
        deleted_column: A boolean column that marks deletes.
        deleted_when: Columns, each with the value that marks a delete in it, such as {"op": "D"}.
        delimiter: Of CSV. The default is a comma.
        memory: Changes spill to disk past this. The default is 2 GiB.
        spill_folder: The default is the system's temporary folder.
    """
    options = native.MergeOptions()
    options.key = _values.listed(key)
    if not options.key:
        raise InvalidArgumentError("name the key columns with `key`")
    options.order_by = _values.listed(order_by)
    options.partial = _values.flag(partial, "partial")
    options.deleted_column = deleted_column
    options.spill_folder = _values.optional_place(spill_folder) or ""
    if memory is not None:
        options.set_memory(str(memory))
    for column, value in (deleted_when or {}).items():
        options.add_marker(column, str(value).lower() if isinstance(value, bool) else str(value))
    inputs = [_merge_input(position, source) for position, source in enumerate((base, *changes), 1)]
    return Rows(ask(Settings.of(storage_options, None, threads, None), native.merge, inputs, options, delimiter))
