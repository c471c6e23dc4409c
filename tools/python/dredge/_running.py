"""Runs a call on a thread of its own, so that the caller's can report progress and take a signal."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from dredge import _values
from dredge._loading import native
from dredge._settings import Settings
from dredge.errors import CancelledError, IncompleteError, Interrupted
from dredge.reports import Report, report_of

_POLL_SECONDS = 0.1
_logger = logging.getLogger("dredge")

Result = TypeVar("Result")


class Progress(NamedTuple):
    """How far a call is. It counts files when deleting, bytes when rewriting or merging, and otherwise tables or files."""

    stage: str
    done: int
    total: int


OnProgress: TypeAlias = Callable[[Progress], object]


class _Attempt(threading.Thread, Generic[Result]):
    def __init__(self, work: Callable[[], Result]) -> None:
        super().__init__(name="dredge")
        self._work = work
        # A join that a signal has interrupted may take the thread for ended.
        self.ended = threading.Event()
        self.results: list[Result] = []
        self.error: BaseException | None = None

    def run(self) -> None:
        try:
            self.results.append(self._work())
        except BaseException as error:
            self.error = error
        finally:
            self.ended.set()


def _watch(attempt: _Attempt[Any], call: Any, progress: OnProgress | None) -> None:
    reported = Progress("", 0, 0)
    has_ended = False
    while not has_ended:
        has_ended = attempt.ended.wait(_POLL_SECONDS)
        if progress is not None and (now := Progress(*call.progress())) != reported:
            progress(reported := now)


def supervise(call: Any, work: Callable[[], Result], progress: OnProgress | None = None) -> Result:
    """Whatever ends the wait first stops the work and waits for it, and then carries its receipt."""
    attempt = _Attempt(work)
    try:
        attempt.start()
        _watch(attempt, call, progress)
    except BaseException as reason:
        call.stop()
        if attempt.ident is not None:
            attempt.ended.wait()
        receipt = next((result for result in attempt.results if isinstance(result, Report)), None)
        cause = None if isinstance(attempt.error, CancelledError) else attempt.error
        if isinstance(reason, KeyboardInterrupt):
            raise Interrupted(receipt) from cause
        if cause is not None:
            _logger.warning("Stopped: %s", cause)
        if receipt is not None:
            _logger.warning("Stopped.\n%s", receipt)
        vars(reason)["receipt"] = receipt
        raise
    if attempt.error is not None:
        raise attempt.error
    return attempt.results[0]


def start_call() -> tuple[Any, list[str]]:
    """A call, and the list that its notices go to."""
    notices: list[str] = []

    def take(notice: str) -> None:
        notices.append(notice)
        _logger.warning("%s", notice)

    return native.Call(take), notices


def ask(settings: Settings, function: Callable[..., Result], *arguments: object) -> Result:
    call, _ = start_call()
    return supervise(call, lambda: function(settings.connect(call), *arguments))


def report(
    view: str,
    settings: Settings,
    function: Callable[..., Any],
    *arguments: object,
    progress: OnProgress | None = None,
    check: bool = False,
) -> Report:
    """Calls a function of the compiled module that gives an answer. With `check`, one that is not ok is raised."""
    call, notices = start_call()
    _values.flag(check, "check")
    result = supervise(call, lambda: report_of(view, function(settings.connect(call), *arguments), notices), progress)
    if check and not result.ok:
        raise IncompleteError(result)
    return result
