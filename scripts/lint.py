"""Runs the linters or the formatters. Start it through ./dev, which installs them."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TOOLS = Path(os.environ["DREDGE_LINT_BIN"])

# What each folder of include/dredge may include besides itself and core.
SHARED = {"fs", "codec", "merge", "table"}
SYSTEMS = {"delta", "iceberg", "hudi", "tier", "properties"}
MAY_INCLUDE = {
    "core": set(),
    **{folder: set() for folder in SHARED},
    "merge": {"codec"},
    **dict.fromkeys(SYSTEMS, SHARED),
    "lake": SHARED | SYSTEMS,
    "testing": SHARED | SYSTEMS,
}


def sources(*patterns: str) -> list[str]:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "--", *patterns]
    return [name for name in subprocess.check_output(command, text=True).splitlines() if Path(name).exists()]


def passes(*command: str | Path) -> bool:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout, flush=True)
    return result.returncode == 0


def layer_of(header: str) -> str:
    return header.split("dredge/", 1)[1].split("/")[0].split(".")[0]


def includes_point_one_way() -> bool:
    sound = True
    for header in sources("include/*.hpp"):
        layer = layer_of(header)
        for line in Path(header).read_text().splitlines():
            if line.startswith("#include <dredge/") and layer_of(line) not in MAY_INCLUDE[layer] | {layer, "core"}:
                print(f"{header}: {layer} may not {line[1:]}")
                sound = False
    return sound


def stripped_lines(text: str) -> set[str]:
    return {line.strip() for line in text.splitlines()}


def shown_code_is_compiled() -> bool:
    """Every line of a C++ block in the manual must stand in one example."""
    examples = [stripped_lines(Path(name).read_text()) for name in sources("examples/*.cpp")]
    sound = True
    for page in sources("*.md"):
        for block in re.findall(r"```cpp\n(.*?)```", Path(page).read_text(), re.DOTALL):
            if not any(stripped_lines(block) <= example for example in examples):
                print(f"{page}: no example holds this code:\n{block}")
                sound = False
    return sound


def clang_tidy(patterns: list[str]) -> bool:
    units = [entry["file"] for entry in json.loads(Path("build/compile_commands.json").read_text())]
    units = [unit for unit in units if not patterns or any(pattern in unit for pattern in patterns)]
    flags = os.environ["DREDGE_CLANG_FLAGS"].split()
    options = ["-p", "build", "--quiet", "--config-file=.clang-tidy", *(f"--extra-arg={flag}" for flag in flags)]
    with ThreadPoolExecutor(int(os.environ["CMAKE_BUILD_PARALLEL_LEVEL"])) as pool:
        results = list(pool.map(lambda unit: passes(TOOLS / "clang-tidy", *options, unit), units))
    return bool(units) and all(results)


def lint(patterns: list[str]) -> bool:
    scripts = [name for name in sources("dev", ".ci/*", "scripts/*") if Path(name).suffix in ("", ".sh")]
    checks = {
        "clang-format": lambda: passes(TOOLS / "clang-format", "--dry-run", "--Werror", *sources("*.hpp", "*.cpp")),
        "include layers": includes_point_one_way,
        "code in the manual": shown_code_is_compiled,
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
