"""Prints the stub of the methods that dredge/_jobs.py derives. Its argument is the folder that has the package."""

import importlib
import inspect
import sys
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

PREAMBLE = """\
from collections.abc import Sequence

from dredge._running import OnProgress
from dredge._table import Table
from dredge._values import Duration, Names, Place, Places, Size
from dredge.reports import Report
"""


def method_lines(method: Callable[..., Any]) -> Iterator[str]:
    signature = inspect.signature(method)
    yield from (f"def {method.__name__}(", "    self,", "    *,")
    for keyword in list(signature.parameters.values())[1:]:
        yield f"    {keyword.name}: {keyword.annotation} = {keyword.default},"
    yield f") -> {signature.return_annotation}:"
    yield textwrap.indent(f'"""{method.__doc__}\n"""\n', "    ")


def main() -> None:
    sys.path.insert(0, sys.argv[1])
    jobs = importlib.import_module("dredge._jobs")
    print(PREAMBLE)
    for table_class in (jobs.DeltaJobs, jobs.IcebergJobs, jobs.HudiJobs):
        print(f"class {table_class.__name__}(Table):")
        for method in filter(inspect.isfunction, vars(table_class).values()):
            print(textwrap.indent("\n".join(method_lines(method)), "    "))


if __name__ == "__main__":
    main()
