"""Sweeps a lake with the help of Spark's executors, and prints the receipt as JSON.

    spark-submit sweep_on_spark.py s3://lake --apply

The driver and every executor need the wheel and the store's credentials.
"""

import argparse
import json
import socket
import sys

from pyspark import SparkContext

import dredge


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("root")
    for name in ("--include", "--exclude"):
        parser.add_argument(name, action="append", help="a pattern, as for `dredge tables`")
    for name in ("--apply", "--trash", "--strict"):
        parser.add_argument(name, action="store_true", help="as for `dredge sweep`")
    for name in ("--policy", "--max-delete", "--metrics", "--save-plan", "--catalog", "--threads"):
        parser.add_argument(name, help="as for `dredge sweep`")
    parser.add_argument("--dredge", help="has no effect, since no command is started")
    return parser.parse_args()


def main() -> int:
    options = vars(parse_arguments())
    scope = {name: options[name] for name in ("include", "exclude", "catalog", "threads")}
    wishes = {
        name: options[name] for name in ("apply", "trash", "strict", "policy", "max_delete", "metrics", "save_plan")
    }
    with SparkContext(appName="dredge sweep") as spark:
        lake = dredge.Lake(options["root"], workers=dredge.spark.Executors(spark), **scope)
        result = lake.sweep(check=False, **wishes)

    document = result.to_dict()
    for table in document["tables"]:
        table.update(run=document["run"], host=socket.gethostname())
    print(json.dumps(document, indent=2))
    return 0 if result.ok else 1


if __name__ == "__main__":
    sys.exit(main())
