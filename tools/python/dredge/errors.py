"""What Dredge raises."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from dredge.reports import Report


class Error(Exception):
    """The base of Dredge's errors. `message` says what is wrong and what to do, and `path` names the file, if any."""

    kind: ClassVar[str] = "error"

    def __init__(self, message: str, path: str = "") -> None:
        super().__init__(message, path)
        self.message = message
        self.path = path

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.path else self.message

    def to_dict(self) -> dict[str, Any]:
        """In the form of the command's JSON."""
        return {"error": {"kind": self.kind, "message": self.message, "path": self.path}}


class StorageError(Error):
    """Storage or the network failed. A write may have taken effect."""

    kind = "io"


class NotFoundError(Error):
    """A file, table or version does not exist."""

    kind = "not_found"


class AlreadyExistsError(Error):
    """A name that had to be free was taken."""

    kind = "already_exists"


class CorruptError(Error):
    """Stored bytes do not follow their format."""

    kind = "corrupt"


class LimitExceededError(Error):
    """Input is larger or deeper than a documented limit."""

    kind = "limit_exceeded"


class InvalidArgumentError(Error, ValueError):
    """The call makes no sense."""

    kind = "invalid_argument"


class UnsupportedError(Error):
    """Valid input uses a feature or a version that Dredge does not know."""

    kind = "unsupported"


class RefusedError(Error):
    """Going on could lose data."""

    kind = "refused"


class ConflictError(Error):
    """Another writer or job was there first, and nothing was changed."""

    kind = "conflict"


class UnknownOutcomeError(Error):
    """A commit may or may not have landed, and nothing was deleted."""

    kind = "unknown_outcome"


class CancelledError(Error):
    """The work was stopped."""

    kind = "cancelled"


class IncompleteError(Error):
    """A run failed or was refused, in whole or in part, or a strict check did not pass. `receipt` has what it did."""

    kind = "incomplete"

    def __init__(self, receipt: Report) -> None:
        super().__init__(f"not everything went well\n{receipt}")
        self.args = (receipt,)
        self.receipt = receipt


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a call. `receipt` has what it had done by then.

    It is None if the call was stopped before any change, or ended in an error, which is then the `__cause__`.
    """

    def __init__(self, receipt: Report | None) -> None:
        super().__init__(receipt)
        self.receipt = receipt

    def __str__(self) -> str:
        return "stopped; running again is safe" + (f"\n{self.receipt}" if self.receipt is not None else "")


_BY_KIND = {each.kind: each for each in Error.__subclasses__()}


def _of_kind(kind: str, message: str, path: str) -> Error:
    """For the compiled module."""
    return _BY_KIND[kind](message, path)
