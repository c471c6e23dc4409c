"""What the comparisons share: running Google Benchmark programs, timing rivals, reporting ratios."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from engines import BUILD

SECONDS_PER_UNIT = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
Result = TypeVar("Result")


def benchmark_program(component: str, build: Path = BUILD) -> Path:
    """Builds bench_<component> if need be."""
    target = f"bench_{component}"
    subprocess.run(["cmake", "--build", build, "--target", target], check=True, stdout=subprocess.DEVNULL)
    return build / "benchmarks" / target


def clang_build() -> Path:
    """A build folder like the usual one, for Clang."""
    folder = BUILD / "clang"
    environment = os.environ | {"CXX": os.environ["DREDGE_CLANG"], "CXXFLAGS": os.environ["DREDGE_CLANG_FLAGS"]}
    command = ["cmake", "--preset", "default", "-B", str(folder)]
    subprocess.run(command, check=True, cwd=BUILD.parent, env=environment, stdout=subprocess.DEVNULL)
    return folder


def run_benchmarks(
    component: str,
    pattern: str,
    settings: Mapping[str, object] | None = None,
    repetitions: int = 5,
    build: Path = BUILD,
) -> dict[str, dict[str, Any]]:
    """Each matching benchmark's median run, by name, with its counters and its wall time in "seconds".

    `settings` reach the program as environment variables.
    """
    flags = [f"--benchmark_filter={pattern}", f"--benchmark_repetitions={repetitions}", "--benchmark_format=json"]
    command = [str(benchmark_program(component, build)), *flags, "--benchmark_enable_random_interleaving=true"]
    environment = os.environ | {name: str(value) for name, value in (settings or {}).items()}
    runs: dict[str, list[dict[str, Any]]] = {}
    for run in json.loads(subprocess.check_output(command, env=environment))["benchmarks"]:
        if run.get("error_occurred"):
            raise RuntimeError(f"{run['name']}: {run['error_message']}")
        if run["run_type"] == "iteration":
            run["seconds"] = run["real_time"] * SECONDS_PER_UNIT[run["time_unit"]]
            parts = run["name"].split("/")
            name = "/".join(part for part in parts if ":" not in part and not part.endswith("_time"))
            runs.setdefault(name, []).append(run)
    return {name: sorted(each, key=lambda run: run["seconds"])[len(each) // 2] for name, each in runs.items()}


def count_instructions(component: str, pattern: str, function: str, build: Path = BUILD) -> int:
    """The instructions that callgrind counts inside `function` (a glob) during one benchmark iteration."""
    with tempfile.NamedTemporaryFile("r") as profile:
        # Google Benchmark starts itself again to turn address randomisation off.
        valgrind = ["valgrind", "--tool=callgrind", "--trace-children=yes", f"--toggle-collect={function}"]
        flags = [f"--benchmark_filter={pattern}", "--benchmark_min_time=1x"]
        command = [*valgrind, f"--callgrind-out-file={profile.name}", str(benchmark_program(component, build)), *flags]
        subprocess.run(command, check=True, capture_output=True)
        return next(int(line.split()[1]) for line in profile if line.startswith(("summary:", "totals:")))


def median_seconds(action: Callable[[], object], repetitions: int = 5, setup: Callable[[], object] = list) -> float:
    """The median wall time of `action`. `setup` runs, untimed, before each repetition."""
    times = []
    for _ in range(repetitions):
        setup()
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def medians_in_turns(sides: Sequence[Callable[[], Result]], turns: int, key: Callable[[Result], float]) -> list[Result]:
    """Each side's median result. The sides take turns, so that a slow spell of the machine falls on all of them."""
    rounds = [[side() for side in sides] for _ in range(turns)]
    return [sorted(results, key=key)[turns // 2] for results in zip(*rounds, strict=True)]


def report(
    what: str, figure: float, detail: str = "", at_least: float | None = None, at_most: float | None = None
) -> None:
    """Prints a figure beside its target, and records it for the manual. A miss is shown, not raised."""
    target = ""
    if at_least is not None:
        target = f"At least {at_least:g}" + ("" if figure >= at_least else ": **missed**")
    if at_most is not None:
        target = f"At most {at_most:g}" + ("" if figure <= at_most else ": **missed**")
    shown = f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"
    print(f"{what:<76} {shown:>8}  {target:<26} {detail}", flush=True)
    if path := os.environ.get("DREDGE_BENCH_FIGURES"):
        with open(path, "a") as figures:
            figures.write(f"| {what[0].upper()}{what[1:]} | {shown} | {target} | {detail} |\n")
