"""Runs the linters or the formatters. Start it through ./dev, which installs them."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from commands import passes
from layout import RULES, sources
from tidy_units import FLAGS, write_units

TOOLS = Path(os.environ["DREDGE_LINT_BIN"])


def layout_is_kept() -> bool:
    breaches = [breach for rule in RULES for breach in rule()]
    print("".join(f"{breach}\n" for breach in breaches), end="")
    return not breaches


def python_flags() -> list[str]:
    script = "import nanobind, sysconfig; print(nanobind.include_dir()); print(sysconfig.get_path('include'))"
    folders = subprocess.check_output([os.environ["DREDGE_WHEEL_PYTHON"], "-c", script], text=True)
    return [f"-isystem{folder}" for folder in folders.splitlines()]


def clang_tidy(patterns: list[str]) -> bool:
    units = write_units(Path("build/lint"), patterns)
    tidy: list[str | Path] = [TOOLS / "clang-tidy", "--quiet", "--config-file=.clang-tidy"]
    flags = [*FLAGS, *os.environ["DREDGE_CLANG_FLAGS"].split(), *python_flags()]
    with ThreadPoolExecutor(int(os.environ["CMAKE_BUILD_PARALLEL_LEVEL"])) as pool:
        results = list(pool.map(lambda unit: passes(*tidy, unit, "--", *flags), units))
    return bool(units) and all(results)


def lint(patterns: list[str]) -> bool:
    scripts = [name for name in sources("dev", ".ci/*", "scripts/*") if Path(name).suffix in ("", ".sh")]
    checks = {
        "clang-format": lambda: passes(TOOLS / "clang-format", "--dry-run", "--Werror", *sources("*.hpp", "*.cpp")),
        "layout": layout_is_kept,
        "broken rules": lambda: passes(sys.executable, "-B", "tests/simulation/break_rules.py", "--check"),
        "shellcheck": lambda: passes(TOOLS / "shellcheck", "--external-sources", *scripts),
        "ruff check": lambda: passes(sys.executable, "-m", "ruff", "check", "--no-cache"),
        "ruff format": lambda: passes(sys.executable, "-m", "ruff", "format", "--check", *sources("*.py")),
        "mypy": lambda: passes(sys.executable, "-m", "mypy", *sources("*.py", ":!tests")),
        "clang-tidy": lambda: clang_tidy(patterns),
    }
    failed = [name for name, check in checks.items() if not check()]
    print(f"lint: {', '.join(failed)} failed" if failed else f"lint: all {len(checks)} checks passed")
    return not failed


def format_all() -> bool:
    return (
        passes(TOOLS / "clang-format", "-i", *sources("*.hpp", "*.cpp"))
        and passes(sys.executable, "-m", "ruff", "check", "--no-cache", "--select=I", "--fix")
        and passes(sys.executable, "-m", "ruff", "format", *sources("*.py"))
    )


if __name__ == "__main__":
    sys.exit(0 if (lint(sys.argv[2:]) if sys.argv[1] == "lint" else format_all()) else 1)
