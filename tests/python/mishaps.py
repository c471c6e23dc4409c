"""What befalls a task on an executor."""

import os
import signal
import uuid
from pathlib import Path

from pyspark import TaskContext


def executor_process() -> int:
    """This Python was forked by a daemon, which the executor started."""
    return int(Path(f"/proc/{os.getppid()}/stat").read_text().rpartition(")")[2].split()[1])


def is_first_to(what: str, folder: Path) -> bool:
    try:
        (folder / what).mkdir()
    except FileExistsError:
        return False
    return True


def troubled(function, folder: Path, task: str) -> str:
    """Each task does its work and is then lost, once. One takes its executor with it. Each retry runs twice."""
    (folder / f"ran-{executor_process()}-{uuid.uuid4()}").touch()
    reply = function(task)
    if TaskContext.get().attemptNumber() == 0:
        os.kill(executor_process() if is_first_to("kill-executor", folder) else os.getpid(), signal.SIGKILL)
        os._exit(1)
    function(task)
    return reply
