"""The wheel: its size, installing it, importing it and starting its command."""

import statistics
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from installed import Installed, built_wheel

from harness import median_seconds, report

IMPORT = "import time; started = time.perf_counter(); import {}; print(time.perf_counter() - started)"


def compare_imports(python: Path) -> None:
    seconds: dict[str, list[float]] = {"dredge": [], "deltalake": []}
    for _ in range(21):
        for name, taken in seconds.items():
            taken.append(float(subprocess.check_output([python, "-I", "-c", IMPORT.format(name)])))
    ours, theirs = map(statistics.median, seconds.values())
    report("`import dredge` / `import deltalake`", ours / theirs, f"{ours:.3f} s; {theirs:.3f} s", at_most=1)


def main(scratch: Path) -> None:
    report("MB of the wheel", built_wheel().stat().st_size / 1e6, at_most=80)
    folders = (scratch / str(number) for number in range(3))
    seconds = median_seconds(lambda: Installed.of(built_wheel(), next(folders)), 3)
    report("seconds to make an environment and install it", seconds, at_most=10)

    python, command = scratch / "0/bin/python", scratch / "0/bin/dredge"
    rival = f"deltalake=={version('deltalake')}"
    subprocess.run([sys.executable, "-m", "pip", "--python", python, "install", "--quiet", rival], check=True)
    compare_imports(python)
    seconds = median_seconds(lambda: subprocess.check_output([command, "--version"]), 21)
    report("seconds to start its command", seconds)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
