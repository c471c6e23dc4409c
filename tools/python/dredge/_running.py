"""Runs a call on a thread of its own, so that the caller's can report progress and take a signal."""

from __future__ import annotations

import atexit
import contextlib
import logging
import os
import threading
from collections.abc import Callable
from typing import Any, ClassVar, Generic, NamedTuple, TypeAlias, TypeVar

from dredge import _values
from dredge._loading import native
from dredge._settings import Settings
from dredge.errors import CancelledError, IncompleteError, Interrupted, InvalidArgumentError
from dredge.reports import Report, report_of

_POLL_SECONDS = 0.1
_logger = logging.getLogger("dredge")

Result = TypeVar("Result")


class Progress(NamedTuple):
    """How far a call is: in bytes when rewriting or merging, in files when deleting or tracing, or else in tables."""

    stage: str
    done: int
    total: int


OnProgress: TypeAlias = Callable[[Progress], object]


class _Attempt(threading.Thread, Generic[Result]):
    _lock = threading.Lock()
    _running: ClassVar[set[_Attempt[Any]]] = set()
    _is_exiting = False

    def __init__(self, call: Any, work: Callable[[], Result]) -> None:
        super().__init__(name="dredge", daemon=True)
        self._call = call
        self._work = work
        # A join that a signal has interrupted may take the thread for ended.
        self.ended = threading.Event()
        self.results: list[Result] = []
        self.error: BaseException | None = None

    def run(self) -> None:
        try:
            with self._lock:
                if self._is_exiting:
                    raise CancelledError("Python is exiting")
                self._running.add(self)
            self.results.append(self._work())
        except BaseException as error:
            self.error = error
        finally:
            self._running.discard(self)
            self.ended.set()

    def stop(self) -> None:
        """Returns once the work has ended, through any further Ctrl-C."""
        self._call.stop()
        while self.ident is not None and not self.ended.is_set():
            with contextlib.suppress(KeyboardInterrupt):
                self.ended.wait()

    @classmethod
    def stop_all(cls) -> None:
        """Those of daemon threads. One that came back from the library while Python exits would end the process."""
        with cls._lock:
            cls._is_exiting = True
        for attempt in list(cls._running):
            attempt.stop()

    @classmethod
    def forget_all(cls) -> None:
        """A forked process has none of its parent's threads."""
        cls._lock, cls._running = threading.Lock(), set()


atexit.register(_Attempt.stop_all)
os.register_at_fork(after_in_child=_Attempt.forget_all)


def _watch(attempt: _Attempt[Any], call: Any, progress: OnProgress | None) -> None:
    reported = Progress("", 0, 0)
    has_ended = False
    while not has_ended:
        has_ended = attempt.ended.wait(_POLL_SECONDS)
        if progress is not None and (now := Progress(*call.progress())) != reported:
            progress(reported := now)


def supervise(call: Any, work: Callable[[], Result], progress: OnProgress | None = None) -> Result:
    """Whatever ends the wait first stops the work and waits for it, and then carries its receipt."""
    if progress is not None and not callable(progress):
        raise InvalidArgumentError("`progress` takes a function of one argument")
    attempt = _Attempt(call, work)
    try:
        attempt.start()
        _watch(attempt, call, progress)
    except BaseException as reason:
        attempt.stop()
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
