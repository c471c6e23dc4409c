"""Runs comparisons, and writes their figures, the machine and a chart into the manual.

Arguments name the comparisons; the default is all. The page is the only record of the figures, so
the chart is drawn from it.
"""

import os
import re
import subprocess
import sys
import tempfile
from html import escape
from importlib.metadata import version
from math import log2
from pathlib import Path

from engines import JAVA

PEERS = Path(__file__).parent
PAGE = PEERS.parent.parent / "docs" / "benchmarks.md"
CHART = PAGE.with_suffix(".svg")
RIVALS = ("deltalake", "pyiceberg", "hudi", "polars", "duckdb")
TARGETED_ROW = re.compile(r"^\| (.+?) \| ([\d.,]+) \| At (least|most) ([\d.]+)", re.MULTILINE)


def replace_block(name: str, body: str) -> None:
    """Rewrites what stands between the two comments that carry `name`."""
    start, end = f"<!-- {name} -->\n", f"<!-- /{name} -->"
    page = PAGE.read_text()
    PAGE.write_text(page[: page.index(start)] + start + body + page[page.index(end) :])


def run_comparison(name: str) -> None:
    with tempfile.NamedTemporaryFile("r") as figures:
        environment = os.environ | {"DREDGE_BENCH_FIGURES": figures.name}
        subprocess.run([sys.executable, PEERS / f"compare_{name}.py"], env=environment, check=True)
        replace_block(name, "| Measure | Result | Target | Detail |\n|---|---|---|---|\n" + figures.read())


def first_line(*command: str) -> str:
    return subprocess.check_output(command, text=True, stderr=subprocess.STDOUT).splitlines()[0]


def describe_machine() -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    poms = "".join((JAVA / project / "pom.xml").read_text() for project in ("delta", "iceberg"))
    jars = re.findall(r"<artifactId>(delta-kernel-api|iceberg-core)</artifactId>\s*<version>([^<]+)", poms)
    rows = {
        "Machine": f"{os.cpu_count()} cores of {processor}, {memory_gib:.0f} GiB",
        "Compiler": f"GCC {first_line(os.environ.get('CXX', 'c++'), '-dumpfullversion')} at `-O2`",
        "Libraries": ", ".join(
            f"{name} {first_line('pkg-config', '--modversion', name)}" for name in ("arrow", "rocksdb")
        ),
        "Python rivals": ", ".join(f"{name} {version(name)}" for name in RIVALS),
        "Java rivals": ", ".join(f"{name} {number}" for name, number in jars)
        + f", on {first_line('java', '--version')}",
    }
    return "| | |\n|---|---|\n" + "".join(f"| {name} | {value} |\n" for name, value in rows.items())


def margins() -> list[tuple[float, str]]:
    """Each figure as a multiple of its target, so that above 1 is better. Worst first."""
    found = []
    for what, figure_text, side, target_text in TARGETED_ROW.findall(PAGE.read_text()):
        figure, target = float(figure_text.replace(",", "")), float(target_text)
        if figure > 0 and target > 0:
            found.append((figure / target if side == "least" else target / figure, what))
    return sorted(found)


def draw_chart() -> str:
    row_height, axis, pixels_per_doubling = 18, 660, 70
    rows = margins()
    height = row_height * (len(rows) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="940" height="{height}" style="font: 12px sans-serif">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{axis}" y="14" text-anchor="middle">target</text>',
    ]
    for number, (margin, what) in enumerate(rows, start=1):
        y, length = number * row_height + 4, max(-2, min(3, log2(margin))) * pixels_per_doubling
        colour = "#2a7f62" if margin >= 1 else "#c0392b"
        parts += [
            f'<text x="510" y="{y + 11}" text-anchor="end">{escape(what)}</text>',
            f'<rect x="{axis + min(length, 0):.0f}" y="{y}" width="{abs(length):.0f}" height="13" fill="{colour}"/>',
            f'<text x="{axis + max(length, 0) + 5:.0f}" y="{y + 11}">{margin:.2f}</text>',
        ]
    parts.append(f'<line x1="{axis}" x2="{axis}" y1="18" y2="{height - 10}" stroke="black"/></svg>\n')
    return "\n".join(parts)


if __name__ == "__main__":
    every = sorted(path.stem.removeprefix("compare_") for path in PEERS.glob("compare_*.py"))
    if unknown := set(sys.argv[1:]) - set(every):
        sys.exit(f"there is no comparison {', '.join(unknown)}; choose among {', '.join(every)}")
    replace_block("machine", describe_machine())
    for comparison in sys.argv[1:] or every:
        run_comparison(comparison)
        CHART.write_text(draw_chart())
