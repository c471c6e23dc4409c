"""Delta's own readers: Kernel in a JVM, and deltalake."""

import os
import subprocess
import time
from pathlib import Path
from typing import Any

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder

from engines import java_command

DAY = 86_400


class KernelError(Exception):
    pass


class Kernel:
    """A running KernelServer. Use it in a `with` statement."""

    def __init__(self, *jvm_options: str) -> None:
        java, *rest = java_command("delta")
        command = [java, *jvm_options, *rest, "KernelServer"]
        pipe = subprocess.PIPE
        self.process: Any = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)

    def __enter__(self) -> "Kernel":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def ask(self, *words: object) -> str:
        print(*words, sep="\t", file=self.process.stdin, flush=True)
        status, _, reply = self.process.stdout.readline().rstrip("\n").partition(" ")
        if status != "ok":
            raise KernelError(reply or "the JVM ended")
        return str(reply)


def storage_options(table: object) -> dict[str, str] | None:
    return {"allow_http": "true"} if str(table).startswith("s3://") else None


def open_table(table: object, version: int | None = None) -> DeltaTable:
    return DeltaTable(str(table), version=version, storage_options=storage_options(table))


def deltalake_rows(table: object, version: int | None = None) -> list[str]:
    """Every row, read by a full SQL scan so that deletion vectors apply, in a fixed order."""
    reader = QueryBuilder().register("t", open_table(table, version)).execute("select * from t")
    return sorted(map(str, pa.table(reader.read_all()).to_pylist()))


def age(folder: Path, days: float) -> None:
    """Makes every file under `folder` that many days older."""
    for path in folder.rglob("*"):
        if path.is_file():
            modified = min(path.stat().st_mtime, time.time()) - days * DAY
            os.utime(path, (modified, modified))
