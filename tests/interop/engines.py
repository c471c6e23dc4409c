"""Starts the dredge command and the reference engines. The benchmarks use it too."""

import contextlib
import functools
import json
import os
import stat
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("DREDGE_BUILD", ROOT / "build"))
CORPUS = Path(os.environ.get("DREDGE_CORPUS", ROOT.parent / "shared" / "corpus"))
DREDGE = BUILD / "bin" / "dredge"
JAVA = ROOT / "tests" / "interop" / "java"


def run_dredge(*arguments: object, status: int = 0) -> subprocess.CompletedProcess[str]:
    """Runs the command, and checks its exit status."""
    result = subprocess.run([DREDGE, *map(str, arguments)], capture_output=True, text=True, check=False)
    assert result.returncode == status, f"exit {result.returncode}\n{result.stdout}\n{result.stderr}"
    return result


def dredge(*arguments: object, status: int = 0) -> Any:
    """Runs the command with --json, and returns the document."""
    return json.loads(run_dredge(*arguments, "--json", status=status).stdout)


@contextlib.contextmanager
def new_files_stay_readable(table: Path) -> Iterator[None]:
    """The block runs under a umask of 077, and must add to the table only what everyone can read."""
    stored = set(table.rglob("*"))
    for path in [table, *stored]:
        path.chmod(0o755 if path.is_dir() else 0o644)
    umask = os.umask(0o077)
    try:
        yield
    finally:
        os.umask(umask)
    assert {stat.S_IMODE(path.stat().st_mode) | 0o111 for path in set(table.rglob("*")) - stored} == {0o755}


def java_libraries(project: str) -> Path:
    """Fetches what tests/interop/java/<project> depends on, if that has changed. The file holds their class path."""
    pom, listing = JAVA / project / "pom.xml", BUILD / "java" / project / "classpath.txt"
    listing.parent.mkdir(parents=True, exist_ok=True)
    if not listing.exists() or listing.stat().st_mtime < pom.stat().st_mtime:
        goal = ["dependency:build-classpath", f"-Dmdep.outputFile={listing}", "-Dmdep.regenerateFile=true"]
        subprocess.run(["mvn", "--batch-mode", "--quiet", "--file", pom, *goal], check=True)
    return listing


@functools.cache
def java_command(project: str) -> list[str]:
    """Builds that project if it has changed. Append a class name to the result."""
    listing, sources = java_libraries(project), sorted((JAVA / project).glob("*.java"))
    output, stamp = listing.parent, listing.with_name("compiled")
    classpath = f"{output}:{listing.read_text().strip()}"
    if not stamp.exists() or any(stamp.stat().st_mtime < path.stat().st_mtime for path in [listing, *sources]):
        subprocess.run(["javac", "-proc:none", "-nowarn", "-cp", classpath, "-d", output, *sources], check=True)
        stamp.touch()
    return ["java", "-cp", classpath]


def duckdb_connection() -> Any:
    """A DuckDB connection that never downloads an extension."""
    import duckdb

    return duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})


def measured(*command: object) -> tuple[float, float, str]:
    """A program's seconds, peak MiB and output. A small process starts it, since a child inherits its parent's peak."""
    launcher = [sys.executable, str(Path(__file__).with_name("measure.py"))]
    seconds, peak, output = json.loads(subprocess.check_output([*launcher, *map(str, command)]))
    return seconds, peak, output


def peak_mib(*arguments: object) -> float:
    """Of the command, with --json."""
    return measured(DREDGE, *arguments, "--json")[1]
