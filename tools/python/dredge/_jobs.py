"""A method for each of the library's jobs, with keywords derived from its options. The wheel has a stub of them."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any, TypeVar

from dredge import _job_words, _values
from dredge._loading import native
from dredge._running import report
from dredge._table import Table
from dredge.reports import Report

# Only a saved plan or a policy sets these.
_NOT_KEYWORDS = {"from", "no_trash", "only_files", "only_groups"}

_ANNOTATIONS = {
    "bool": "bool",
    "duration": "Duration | None",
    "integer": "int | None",
    "list of integer": "Sequence[int | str] | None",
    "list of text": "Names | None",
    "size": "Size | None",
    "text": "str | None",
}


def _as_option(keyword: str, kind: str, value: Any) -> Any:
    if kind == "bool":
        return _values.flag(value, keyword)
    if kind == "duration":
        return _values.duration(value, keyword)
    if kind.startswith("list of "):
        return [_as_option(keyword, kind.removeprefix("list of "), item) for item in _values.listed(value)]
    if kind == "text":
        return _values.text(os.fspath(value) if isinstance(value, os.PathLike) else value, keyword)
    return value if kind == "size" and isinstance(value, str) else _values.whole_number(value, keyword)


def _words_for(words: dict[str, str], *path: str) -> str:
    keys = (".".join(path[start:]) for start in range(len(path)))
    return next((words[key] for key in keys if key in words), "")


class _Job:
    def __init__(self, position: int, description: dict[str, Any]) -> None:
        self.position = position
        self.name: str = description["name"].replace("-", "_")
        self.format: str = description["format"]
        self.is_cleaner: bool = description["is_cleaner"]
        self.options = {name: kind for name, kind in description["options"].items() if name not in _NOT_KEYWORDS}

    def annotations(self) -> dict[str, str]:
        keywords = {"apply": "bool"}
        for name, kind in self.options.items():
            keywords[name] = "Place | None" if name.endswith("_folder") else _ANNOTATIONS[kind]
        if self.is_cleaner:
            keywords |= {"trash": "bool", "lake": "Place | None"}
        if self.is_cleaner and self.format == "iceberg":
            keywords["data_locations"] = "Places | None"
        return keywords | {"save_plan": "Place | None", "progress": "OnProgress | None", "check": "bool"}

    def signature(self) -> Signature:
        parameters = [Parameter("self", Parameter.POSITIONAL_OR_KEYWORD)]
        for name, annotation in self.annotations().items():
            default = name == "check" if annotation == "bool" else None
            parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation))
        return Signature(parameters, return_annotation="Report")

    def docstring(self) -> str:
        lines = [_words_for(_job_words.JOBS, self.format, self.name), "", "Args:"]
        for keyword in self.annotations():
            lines.append(f"    {keyword}: {_words_for(_job_words.KEYWORDS, self.format, self.name, keyword)}")
        return "\n".join(lines)

    def run(self, table: Table, given: dict[str, Any]) -> Report:
        options = {
            name: _as_option(name, kind, given[name]) for name, kind in self.options.items() if given[name] is not None
        }
        applies = _values.flag(given["apply"], "apply")
        trash = _values.flag(given.get("trash", False), "trash")
        return report(
            "cleaner" if self.is_cleaner else "change",
            table._settings,
            native.run_job,
            self.position,
            json.dumps(options),
            table.location,
            native.Intent(applies, trash, _values.optional_place(given["save_plan"])),
            _values.optional_place(given.get("lake")),
            _values.places(given.get("data_locations")),
            progress=given["progress"],
            check=applies and given["check"],
        )

    def method(self) -> Callable[..., Report]:
        signature = self.signature()

        def method(table: Table, /, *arguments: Any, **keywords: Any) -> Report:
            try:
                bound = signature.bind(table, *arguments, **keywords)
            except TypeError as error:
                raise TypeError(f"{self.name}() {error}; it takes {', '.join(self.annotations())}") from None
            bound.apply_defaults()
            return self.run(table, bound.arguments)

        method.__name__ = self.name
        method.__doc__ = self.docstring()
        vars(method)["__signature__"] = signature
        return method


_JOBS = [_Job(position, description) for position, description in enumerate(json.loads(native.describe_jobs()))]

_Class = TypeVar("_Class", bound=type)


def _with_jobs_of(table_format: str) -> Callable[[_Class], _Class]:
    def add_methods(table_class: _Class) -> _Class:
        for job in _JOBS:
            if job.format == table_format:
                method = job.method()
                method.__qualname__ = f"{table_class.__name__}.{job.name}"
                setattr(table_class, job.name, method)
        return table_class

    return add_methods


@_with_jobs_of("delta")
class DeltaJobs(Table):
    pass


@_with_jobs_of("iceberg")
class IcebergJobs(Table):
    pass


@_with_jobs_of("hudi")
class HudiJobs(Table):
    pass
