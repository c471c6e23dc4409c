"""Python's values, as the library reads them."""

from __future__ import annotations

import contextlib
import datetime
import operator
import os
import re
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
    path = os.fsdecode(value)
    if "\0" in path:
        raise InvalidArgumentError("a path cannot hold a NUL", shown(path).replace("\0", "\\0"))
    return path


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
    if not isinstance(value, datetime.date | str | None):
        raise InvalidArgumentError(f"`as_of` takes a datetime or text, and not {value!r}")
    return value.isoformat() if isinstance(value, datetime.date) else value


def text(value: str | None, keyword: str) -> str | None:
    if not isinstance(value, str | None):
        raise InvalidArgumentError(f"`{keyword}` takes text, and not a {type(value).__name__}")
    return value


def whole_number(value: int | str | None, keyword: str) -> int | None:
    """Text is taken too, since the JSON has snapshot ids as that."""
    with contextlib.suppress(TypeError, ValueError):
        number = None if value is None else int(value) if isinstance(value, str) else operator.index(value)
        if not isinstance(value, bool) and -(2**63) <= (number or 0) < 2**63:
            return number
    raise InvalidArgumentError(f"`{keyword}` takes a whole number, and not {value!r}")


def some(values: Names | None, keyword: str) -> list[str]:
    """Where leaving the keyword out means all, an empty list must not."""
    names = listed(values)
    if (values is not None and not names) or not all(isinstance(name, str) for name in names):
        raise InvalidArgumentError(f"`{keyword}` takes one name or more; leave it out for all")
    return names


def shown(location: str) -> str:
    """Without a URL's password or signature."""
    return re.sub(r"(?<=://)[^/:]*:[^/]*@|\?.*", "", location) if "://" in location else location


def flag(value: bool, keyword: str) -> bool:
    """Text such as "false", as a scheduler's template gives it, must not count as true."""
    if not isinstance(value, bool):
        raise InvalidArgumentError(f"`{keyword}` takes True or False, and not {value!r}")
    return value
