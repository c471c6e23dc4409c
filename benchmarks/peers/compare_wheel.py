"""The wheel: its size, installing it, importing it and starting its command."""

import statistics
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from harness import median_seconds, report
from installed import Installed, built_wheel

TIMED = "import time; started = time.perf_counter(); {}; print(time.perf_counter() - started)"


def compare_imports(python: Path, what: str, statement: str, at_most: float | None = None) -> None:
    seconds: dict[str, list[float]] = {"dredge": [], "deltalake": []}
    for _ in range(21):
        for name, taken in seconds.items():
            taken.append(float(subprocess.check_output([python, "-I", "-c", TIMED.format(statement.format(name))])))
    ours, theirs = map(statistics.median, seconds.values())
    report(what, ours / theirs, f"{ours * 1000:.1f} ms; {theirs * 1000:.1f} ms", at_most=at_most)


def main(scratch: Path) -> None:
    report("MB of the wheel", built_wheel().stat().st_size / 1e6, at_most=80)
    folders = (scratch / str(number) for number in range(3))
    seconds = median_seconds(lambda: Installed.of(built_wheel(), next(folders)), 3)
    report("seconds to make an environment and install it", seconds, at_most=10)

    python, command = scratch / "0/bin/python", scratch / "0/bin/dredge"
    rival = f"deltalake=={version('deltalake')}"
    subprocess.run([sys.executable, "-m", "pip", "--python", python, "install", "--quiet", rival], check=True)
    compare_imports(python, "`import dredge` / `import deltalake`", "import {}", at_most=1)
    compare_imports(python, "the same up to the first use of `DeltaTable`", "from {} import DeltaTable")
    seconds = median_seconds(lambda: subprocess.check_output([command, "--version"], env={}), 21)
    report("seconds to start its command", seconds)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
