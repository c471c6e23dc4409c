"""Sweeps a lake on Apache Spark, one task for each table, and prints the receipts as JSON.

    spark-submit sweep_on_spark.py s3://lake --apply

Every executor needs the dredge command and the store's credentials. Any other arguments go to
each table's `dredge sweep`, so --max-delete is a limit for each table.

A task that Spark retries is harmless: a sweep plans from what is there, so it finishes the job. The
receipt of a lost attempt is lost with it, so the total can be lower than what was freed.
"""

import argparse
import json
import socket
import subprocess
import sys
from typing import Any

from pyspark import SparkContext


def run_dredge(program: str, *arguments: str) -> Any:
    """A table's own failure is in the document. Without a document this raises, and Spark retries."""
    result = subprocess.run([program, *arguments, "--json"], stdout=subprocess.PIPE, check=False)
    return json.loads(result.stdout)


def sweep_table(program: str, path: str, flags: list[str]) -> list[dict[str, Any]]:
    # "." leaves a nested table to its own task.
    receipt = run_dredge(program, "sweep", path, "--include", ".", *flags)
    tables = receipt.get("tables", [{"path": path, "error": receipt.get("error")}])
    return [table | {"run": receipt.get("run"), "host": socket.gethostname()} for table in tables]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("root")
    parser.add_argument("--dredge", default="dredge", help="the command, on the driver and on each executor")
    for name in ("--include", "--exclude"):
        parser.add_argument(name, action="append", default=[], help="a pattern, as for `dredge tables`")
    options, flags = parser.parse_known_args()

    patterns = [f"--include={each}" for each in options.include] + [f"--exclude={each}" for each in options.exclude]
    found = run_dredge(options.dredge, "tables", options.root, *patterns)
    if "error" in found:
        sys.exit(f"{options.root}: {found['error']['message']}")
    # Only the search of the whole lake can see that another table writes into a folder.
    shared = [table | {"skip_reason": "its folder is shared"} for table in found["tables"] if table["shared_with"]]
    paths = [table["path"] for table in found["tables"] if not table["shared_with"]]
    with SparkContext(appName="dredge sweep") as spark:
        tasks = spark.parallelize(paths, max(1, len(paths)))
        tables = tasks.flatMap(lambda path: sweep_table(options.dredge, path, flags)).collect() + shared

    print(json.dumps({"bytes": sum(table.get("bytes", 0) for table in tables), "tables": tables}, indent=2))
    return 1 if any(table.get("error") or table.get("failed") for table in tables) else 0


if __name__ == "__main__":
    sys.exit(main())
