"""The pages of the site that are generated from the product."""

import re
import subprocess
from collections.abc import Iterator

import dredge

DREDGE = "build/bin/dredge"


def output_of(*words: str) -> str:
    return subprocess.check_output([DREDGE, *words], text=True).strip()


def command_sections(words: tuple[str, ...] = ()) -> Iterator[str]:
    usage = output_of(*words, "--help")
    if words:
        yield f"{'#' * min(len(words) + 1, 3)} {' '.join(words)}\n"
    yield f"```text\n{re.sub(chr(10) + '{3,}', chr(10) * 2, usage)}\n```\n"
    for name in re.findall(r"^  ([a-z][\w-]*)", usage.partition("SUBCOMMANDS:")[2], re.MULTILINE):
        yield from command_sections((*words, name))


def commands_page() -> str:
    preface = "# Every command and flag\n\n[The command](../docs/command.md) has what they all share.\n"
    return "\n".join([preface, *command_sections()])


def policy_page() -> str:
    return (
        "# A policy to start from\n\nThis is what `dredge policy init` prints. "
        "Given a lake, it adds a section for each table.\n"
        f"[The policy file](../docs/policy-file.md) has every key.\n\n```toml\n{output_of('policy', 'init')}\n```\n"
    )


def python_entry(name: str) -> str:
    value = getattr(dredge, name)
    if name == "spark":
        return ".. autoclass:: dredge.spark.Executors\n   :members:\n"
    if not isinstance(value, type):
        return f".. autofunction:: dredge.{name}\n"
    if issubclass(value, BaseException):
        return f".. autoexception:: dredge.{name}\n   :show-inheritance:\n"
    inherited = "   :inherited-members:\n" if name.endswith("Table") else ""
    return f".. autoclass:: dredge.{name}\n   :members:\n{inherited}"


def python_page() -> str:
    sections = {
        "Tables": ["DeltaTable", "IcebergTable", "HudiTable", "Catalog", "trace"],
        "Lakes": ["Lake", "apply"],
        "Rows": ["merge", "Rows"],
        "Results": ["Report", "Plan", "Receipt", "Progress"],
        "Errors": sorted((name for name in dir(dredge) if name.endswith(("Error", "Interrupted"))), key=len),
    }
    placed = {"__version__"}.union(*sections.values())
    sections["Others"] = [name for name in dir(dredge) if name not in placed]
    parts = [
        "Python API\n==========\n\nSee :doc:`../docs/python` first. "
        "A ``Place`` is a path or a URL, ``Names`` is one name or a "
        "list of them,\nand a ``Duration``, a ``Size`` or a ``Time`` may also be text.\n"
    ]
    for title, names in sections.items():
        parts += [f"{title}\n{'-' * len(title)}\n", *map(python_entry, names)]
    return "\n".join(parts)


def cpp_page() -> str:
    lists = {"namespaces": "Namespaces", "concepts": "Concepts", "annotated": "Classes", "files": "Headers"}
    links = "".join(f'- <a href="../cpp/{page}.html">{title}</a>\n' for page, title in lists.items())
    return (
        "# C++ API\n\nSee [Embedding the library](../docs/library.md) first. "
        f"These pages are made from the public headers, and have a search of their own.\n\n{links}"
    )


PAGES = {"commands.md": commands_page, "policy.md": policy_page, "python.rst": python_page, "cpp.md": cpp_page}
