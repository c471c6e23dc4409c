"""Reads the Python module's public names.

A class has its bases. A function has a line for each parameter: a `*` before one that can only be named, and a `=`
after one that has a default.
"""

import inspect
from inspect import Parameter

MARKS = {Parameter.KEYWORD_ONLY: "*", Parameter.VAR_POSITIONAL: "...", Parameter.VAR_KEYWORD: "**"}
PROTOCOLS = {"__init__", "__new__", "__bool__", "__arrow_c_stream__", "__arrow_c_schema__", "_repr_html_"}
# Users are handed these, and never construct them.
INTERNAL = {f"dredge.{name}.__init__" for name in ("Plan", "Receipt", "Report", "Rows", "Workers")}


def parameters_of(function):
    return [
        f"{MARKS.get(each.kind, '')}{each.name}{'' if each.default is Parameter.empty else '='}"
        for each in inspect.signature(function).parameters.values()
    ]


def sections_of(name, value):
    if inspect.ismodule(value):
        for member in value.__all__:
            yield from sections_of(f"{name}.{member}", getattr(value, member))
    elif inspect.isclass(value):
        yield name, [base.__name__ for base in value.__mro__[1:] if not base.__module__.startswith("dredge._")]
        for member in dir(value):
            is_ours = any(member in vars(base) for base in value.__mro__ if base.__module__.startswith("dredge"))
            if is_ours and (member in PROTOCOLS or not member.startswith("_")):
                yield from sections_of(f"{name}.{member}", getattr(value, member))
    else:
        yield (
            name + ("()" if inspect.isfunction(value) else ""),
            parameters_of(value) if inspect.isfunction(value) else [],
        )


def read_python_names():
    import dredge

    return {name: lines for name, lines in sections_of("dredge", dredge) if name.removesuffix("()") not in INTERNAL}


def broken_names(released, current):
    """What would stop a call that the release accepted, or an `except` that caught its error."""
    problems = [f"{line} is gone" for line in released if line not in current and f"{line}=" not in current]
    if any(line[0].isupper() or line == "object" for line in released):
        return problems
    by_place = [[line.rstrip("=") for line in lines if line[0].isalpha()] for lines in (released, current)]
    if by_place[1][: len(by_place[0])] != by_place[0]:
        problems.append("its parameters have changed places")
    needed = [line for line in current if not line.endswith("=") and not line.startswith(("...", "**"))]
    return problems + [f"{line} is new" for line in needed if line not in released]
