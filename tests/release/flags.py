"""Reads each command's positional arguments and flags from its --help.

A line is a name and what it takes, such as `--key A,B ...`, `--apply` or `TABLE REQUIRED`.
"""

import re

from engines import run_dredge

HELP_COLUMN = 30


def entries(help_text, heading):
    """The left column of one part of the help."""
    part = help_text.partition(f"\n{heading}:\n")[2].partition("\n\n")[0]
    for line in part.splitlines():
        # An entry too long for its column has the line to itself.
        fits = line[HELP_COLUMN - 1 : HELP_COLUMN] == " " and not re.fullmatch(r"[A-Z,. ]*", line[HELP_COLUMN:])
        if words := (line[:HELP_COLUMN] if fits else line).split():
            yield words


def read_flags(*command):
    """The lines of `command` and of every command below it, by name."""
    help_text = run_dredge(*command, "--help").stdout
    lines = [" ".join(words) for words in entries(help_text, "POSITIONALS")]
    for words in entries(help_text, "OPTIONS"):
        names = [word.rstrip(",") for word in words if word.startswith("-")]
        lines += [" ".join([name, *words[len(names) :]]) for name in names]

    commands = {" ".join(["dredge", *command]): lines}
    for words in entries(help_text, "SUBCOMMANDS"):
        for spelling in " ".join(words).split(", "):
            commands |= read_flags(*command, spelling.split()[0])
    return commands


def accepts(now, released):
    """Whether an argument still takes all that it took. Any text includes a duration, a size and so on."""
    takes, took = set(now.split()[1:]), set(released.split()[1:])
    if "REQUIRED" in takes - took or "..." in took - takes:
        return False
    value, released_value = takes - {"REQUIRED", "..."}, took - {"REQUIRED", "..."}
    return value == released_value or (bool(released_value) and value == {"TEXT"})


def split(lines):
    """The positional arguments by their place, since their names are never typed, and the flags by name."""
    positionals = [line for line in lines if not line.startswith("-")]
    return dict(enumerate(positionals)) | {line.split()[0]: line for line in lines if line.startswith("-")}


def broken_flags(released_lines, current_lines):
    """What would stop a command line that the release accepted."""
    released, current = split(released_lines), split(current_lines)
    problems = []
    for key, line in released.items():
        if key not in current:
            problems.append(f"{line} is gone")
        elif not accepts(current[key], line):
            problems.append(f"{line} is now {current[key]}")
    problems += [f"{line} is new" for key, line in current.items() if key not in released and "REQUIRED" in line]
    return problems
