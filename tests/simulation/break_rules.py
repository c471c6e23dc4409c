"""Shows that the simulation can fail: breaks each safety rule in turn, and wants each caught.

Start it with `./dev simulate broken`. It edits a copy of the headers, where each fault lies behind
the variable DREDGE_BREAK, so that one build serves for all. With --check it only says which rules no
longer match the code.
"""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from broken_rules import FAULTS

ROOT = Path(__file__).resolve().parents[2]
COPY = ROOT / "build" / "broken"
SCHEDULES = 5000
SUBJECTS = 9


def stale_rules():
    for _, _, header, sound, _ in FAULTS:
        path = ROOT / "include" / "dredge" / header
        if not path.exists() or path.read_text().count(sound) != 1:
            yield f"{header} no longer has exactly one {sound}"


def build_with_faults():
    for part in ("include", "cmake", "tests", "examples", "tools"):
        shutil.copytree(ROOT / part, COPY / part, dirs_exist_ok=True)
    shutil.copy(ROOT / "CMakeLists.txt", COPY)
    for number, (_, _, header, sound, faulty) in enumerate(FAULTS):
        path = COPY / "include" / "dredge" / header
        text = path.read_text()

        switch = f'(!__builtin_is_constant_evaluated() && std::atoi(std::getenv("DREDGE_BREAK")) == {number})'
        path.write_text(text.replace(sound, faulty.replace("BROKEN", switch)))
    options = ["-DCMAKE_BUILD_TYPE=Release", "-DDREDGE_BUILD_CLI=OFF", "-DDREDGE_BUILD_BENCHMARKS=OFF"]
    options.append("-DCMAKE_CXX_FLAGS=-w")  # Every switch draws a warning.
    subprocess.run(
        ["cmake", "-S", COPY, "-B", COPY / "build", "-G", "Ninja", "--log-level=NOTICE", *options], check=True
    )
    subprocess.run(["cmake", "--build", COPY / "build", "--target", "simulation"], check=True)
    return COPY / "build" / "tests" / "simulation"


def last_line(program, fault, *arguments):
    environment = os.environ | {"DREDGE_BREAK": str(fault)}
    result = subprocess.run([program, *map(str, arguments)], env=environment, capture_output=True, check=False)
    return result.stdout.decode(errors="replace").splitlines()[-1]


def verdict_on(program, fault):
    """A schedule that fails with no rule broken shows nothing about this one."""
    line = last_line(program, fault, SCHEDULES, FAULTS[fault][1], SUBJECTS)
    failure = re.match(r"FAILED with seed (\d+)", line)
    if failure and last_line(program, -1, 1, failure[1]).startswith("FAILED"):
        return f"seed {failure[1]} fails anyway"
    return line


if __name__ == "__main__":
    stale = "\n".join(stale_rules())
    if stale or "--check" in sys.argv:
        sys.exit(stale or 0)
    simulation = build_with_faults()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        lines = pool.map(lambda fault: verdict_on(simulation, fault), range(len(FAULTS)))
    verdicts = {what: line for (what, *_), line in zip(FAULTS, lines, strict=True)}
    for what, verdict in verdicts.items():
        print(f"{what}: {verdict}")
    sys.exit(0 if all(verdict.startswith("FAILED with seed") for verdict in verdicts.values()) else 1)
