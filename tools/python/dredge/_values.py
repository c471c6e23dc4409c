"""Python's values, as the library reads them."""

from __future__ import annotations

import datetime
import os
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from dredge.errors import InvalidArgumentError

Place: TypeAlias = "str | os.PathLike[str]"
Duration: TypeAlias = datetime.timedelta | str
Size: TypeAlias = int | str
Time: TypeAlias = datetime.date | str
Names: TypeAlias = str | Sequence[str]
Places: TypeAlias = "Place | Sequence[Place]"


def place(value: Place) -> str:
    text = os.fsdecode(value)
    if "\0" in text:
        raise InvalidArgumentError("a path cannot hold a NUL", text.replace("\0", "\\0"))
    return text


def optional_place(value: Place | None) -> str | None:
    return None if value is None else place(value)


def listed(values: Any) -> list[Any]:
    """One value stands for a list of it, so that a string is never taken for its letters."""
    is_many = isinstance(values, Iterable) and not isinstance(values, str | bytes)
    return list(values) if is_many else [] if values is None else [values]


def places(values: Places | None) -> list[str]:
    return [place(each) for each in listed(values)]


def duration(value: Duration, keyword: str) -> str:
    if isinstance(value, str):
        return value
    if not isinstance(value, datetime.timedelta) or value < datetime.timedelta(0):
        raise InvalidArgumentError(f"`{keyword}` takes a timedelta that is not negative, or text such as '30d'")
    # Rounded up, which keeps more.
    return f"{-(-value // datetime.timedelta(milliseconds=1))} milliseconds"


def time(value: Time | None) -> str | None:
    return value.isoformat() if isinstance(value, datetime.date) else value


def flag(value: bool, keyword: str) -> bool:
    """Text such as "false", as a scheduler's template gives it, must not count as true."""
    if not isinstance(value, bool):
        raise InvalidArgumentError(f"`{keyword}` takes True or False, and not {value!r}")
    return value
