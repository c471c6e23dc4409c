"""Shows that the simulation can fail: breaks each safety rule in turn, and wants each caught.

Start it with `./dev simulate broken`. It edits a copy of the headers, where each fault lies behind
the variable DREDGE_BREAK, so that one build serves for all.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COPY = ROOT / "build" / "broken"
SCHEDULES = 5000

# What goes wrong, the header, its sound code, and the faulty code with BROKEN as the switch.
FAULTS = [
    (
        "a damaged checkpoint is trusted",
        "delta/cleanup.hpp",
        "damage = log_->damage_in(twin))",
        "damage = BROKEN ? std::nullopt : log_->damage_in(twin))",
    ),
    (
        "the versions after a lagging hint are taken for orphans",
        "iceberg/detail/live_files.hpp",
        "&table.hint_trail()",
        "BROKEN ? &metadata.previous_files : &table.hint_trail()",
    ),
    (
        "commits made since the plan are ignored",
        "core/apply.hpp",
        "if (!wanted_.empty())",
        "if (!BROKEN && !wanted_.empty())",
    ),
    (
        "the old copy goes before the new one is durable",
        "tier/cold.hpp",
        "detail::write_and_verify(sites_[0].fs, join_path(sites_[0].path, path), content);",
        "try { detail::write_and_verify(sites_[0].fs, join_path(sites_[0].path, path), content); }"
        " catch (const Error&) { if (!BROKEN) throw; }",
    ),
    (
        "a table's retention is replaced by the default",
        "delta/detail/properties.hpp",
        "length.value_or(fallback)",
        "BROKEN ? fallback : length.value_or(fallback)",
    ),
    (
        "a nested table is vacuumed",
        "delta/detail/vacuum_planner.hpp",
        "else if (!kinds.empty())",
        "else if (!BROKEN && !kinds.empty())",
    ),
    (
        "a failed delete is counted as done",
        "core/apply.hpp",
        "if (result.outcome == Removal::Outcome::removed)",
        "if (BROKEN || result.outcome == Removal::Outcome::removed)",
    ),
]


def build_with_faults():
    for part in ("include", "cmake", "tests", "examples"):
        shutil.copytree(ROOT / part, COPY / part, dirs_exist_ok=True)
    shutil.copy(ROOT / "CMakeLists.txt", COPY)
    for number, (_, header, sound, faulty) in enumerate(FAULTS):
        path = COPY / "include" / "dredge" / header
        text = path.read_text()
        assert text.count(sound) == 1, f"{header} no longer has exactly one {sound}"
        switch = f'(std::atoi(std::getenv("DREDGE_BREAK")) == {number})'
        path.write_text(text.replace(sound, faulty.replace("BROKEN", switch)))
    options = ["-DCMAKE_BUILD_TYPE=Release", "-DDREDGE_BUILD_CLI=OFF", "-DDREDGE_BUILD_BENCHMARKS=OFF"]
    subprocess.run(
        ["cmake", "-S", COPY, "-B", COPY / "build", "-G", "Ninja", "--log-level=NOTICE", *options], check=True
    )
    subprocess.run(["cmake", "--build", COPY / "build", "--target", "simulation"], check=True)
    return COPY / "build" / "tests" / "simulation"


def last_line(program, fault, schedules):
    environment = os.environ | {"DREDGE_BREAK": str(fault)}
    result = subprocess.run([program, str(schedules)], env=environment, capture_output=True, text=True, check=False)
    return result.stdout.splitlines()[-1]


if __name__ == "__main__":
    simulation = build_with_faults()
    assert "kept every promise" in last_line(simulation, -1, 100), "the copy fails with no rule broken"
    verdicts = {what: last_line(simulation, number, SCHEDULES) for number, (what, *_) in enumerate(FAULTS)}
    for what, verdict in verdicts.items():
        print(f"{what}: {verdict}")
    sys.exit(0 if all(verdict.startswith("FAILED with seed") for verdict in verdicts.values()) else 1)
