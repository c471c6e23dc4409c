"""Iceberg's Java library as a long-lived process, for the tests and the benchmarks."""

import json
import subprocess
from typing import Any, Self

from engines import java_command


class IcebergJava:
    """Calling it sends one request to IcebergReference.java, and returns the reply."""

    def __init__(self, *jvm_flags: str) -> None:
        command = [*java_command("iceberg"), *jvm_flags, "IcebergReference"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")

    def __call__(self, action: str, table: object = "", **arguments: object) -> Any:
        assert self.process.stdin
        assert self.process.stdout
        print(json.dumps({"do": action, "table": str(table), **arguments}), file=self.process.stdin, flush=True)
        reply = self.process.stdout.readline()
        assert reply, f"Java failed at {action}; see its standard error"
        return json.loads(reply)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()


def quick_java() -> IcebergJava:
    """For tests, where starting quickly matters more than running quickly."""
    return IcebergJava("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
