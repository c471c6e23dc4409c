"""The lists that a release leaves: sections of lines, each under a `[heading]`."""

from pathlib import Path

HERE = Path(__file__).resolve().parent
RELEASES = sorted(path.parent for path in HERE.glob("*/flags.txt"))


def read_sections(path):
    sections = {}
    for block in path.read_text().split("\n\n"):
        heading, *lines = block.splitlines()
        sections[heading[1:-1]] = lines
    return sections


def write_sections(path, sections):
    blocks = ["\n".join([f"[{heading}]", *lines]) for heading, lines in sections.items()]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n\n".join(blocks) + "\n")
