"""What the calls return."""

from __future__ import annotations

import functools
import json
from typing import Any

from dredge import _views
from dredge._layout import Block, as_html, as_text


class Report:
    """The result of a call. Each field of `to_dict()` is an attribute too, and it prints as a summary.

    Attributes:
        ok: Whether the command would have exited with 0; for a trace, whether the table is clean. It is
            also the report's truth value.
        notices: What the user should know, as sentences. Each is also a warning of the logger "dredge".
    """

    def __init__(self, view: str, answer: Any, notices: list[str]) -> None:
        self._view = view
        self._answer = answer
        self.ok: bool = answer.ok
        self.notices = notices

    def to_dict(self) -> dict[str, Any]:
        """The document that the command prints with --json, made anew."""
        return dict(json.loads(self._answer.json(False)))

    @functools.cached_property
    def _fields(self) -> dict[str, Any]:
        return self.to_dict()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._fields:
            raise AttributeError(f"this {type(self).__name__} has no field {name!r}")
        return self._fields[name]

    def __bool__(self) -> bool:
        return self.ok

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def _blocks(self) -> list[Block]:
        document = json.loads(self._answer.json(True))
        if self._view == "change":
            document |= {"summary": self._answer.summary, "has_work": self._answer.has_work}
        return [*_views.VIEWS[self._view](document), *_views.notices(self.notices)]

    def __repr__(self) -> str:
        return as_text(self._blocks())

    def _repr_html_(self) -> str:
        return as_html(self._blocks())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._view, _StoredAnswer(self._answer), self.notices)


class Plan(Report):
    """What a job would do. Nothing was changed."""


class Receipt(Report):
    """What a job did."""


class _StoredAnswer:
    """An answer that can be pickled."""

    def __init__(self, answer: Any) -> None:
        self.ok = answer.ok
        self.summary = answer.summary
        self.has_work = answer.has_work
        self._texts = {with_keywords: answer.json(with_keywords) for with_keywords in (False, True)}

    def json(self, with_keywords: bool) -> str:
        return str(self._texts[with_keywords])


def report_of(view: str, answer: Any, notices: list[str]) -> Report:
    kind = Report if answer.applied is None else Receipt if answer.applied else Plan
    return kind(view, answer, notices)
