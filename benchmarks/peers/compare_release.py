"""Each job on one table, beside the same job in release 0.1.0, and what the ownership checks cost."""

import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from compare_delta_cleanup import make_log
from compare_delta_tables import cached, make_large_log, make_partitions, peak_bytes
from compare_iceberg_cleanup import expiry_table, orphan_table
from delta_logs import add, write_commit
from engines import BUILD, DREDGE, ROOT, dredge
from harness import report
from iceberg_engines import IcebergJava
from mixed_lake import write_delta
from s3_proxy import s3_proxy

RELEASE = "23e3e32"
PAIRS = 11
VOLUME_FILES = 10_000


def released_command() -> Path:
    source = BUILD / "releases" / RELEASE
    command = source / "build" / "bin" / "dredge"
    if not command.exists():
        source.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
        # In the usual cache, its toolchain would replace this build's.
        environment = os.environ | {"DREDGE_CACHE": str(source / "cache")}
        subprocess.run([source / "dev", "build"], env=environment, check=True)
    return command


def outcome(output: bytes) -> object:
    """Only this build plans Hadoop's checksums of Iceberg's files, which is more work for it."""
    document = json.loads(output)
    (table,) = document.get("tables", [document])
    files = table.get("files")
    paths = {file["path"] for file in files if not file["path"].endswith(".crc")} if isinstance(files, list) else files
    return paths, table.get("versions_lost"), table.get("actions")


def timed(command: Path, *arguments: object) -> tuple[float, bytes]:
    started = time.perf_counter()
    output = subprocess.run([command, *map(str, arguments), "--json"], capture_output=True, check=True).stdout
    return time.perf_counter() - started, output


def report_pairs(what: str, ours: list[float], theirs: list[float]) -> None:
    ratio = statistics.median(now / then for now, then in zip(ours, theirs, strict=True))
    detail = f"{statistics.median(ours):.3f} s / {statistics.median(theirs):.3f} s"
    report(f"{what}: time / release 0.1.0", ratio, detail, at_most=1.1)


def compare(what: str, *arguments: object, setup: Callable[[], object] = list) -> None:
    """The two commands take turns, and the figure is the median of the pairs' ratios."""
    commands = [DREDGE, released_command()]
    seconds: dict[Path, list[float]] = {command: [] for command in commands}
    for pair in range(PAIRS):
        outcomes = []
        for command in commands[:: 1 if pair % 2 else -1]:
            setup()
            taken, output = timed(command, *arguments)
            seconds[command].append(taken)
            outcomes.append(outcome(output))
        assert outcomes[0] == outcomes[1], what
    report_pairs(what, *seconds.values())


def make_checksummed(table: Path) -> None:
    """The partitioned table as Spark leaves it, with a version checksum."""
    make_partitions(table)
    totals = {"numFiles": 160_000, "tableSizeBytes": sum(10_000 + number for number in range(20_000, 180_000))}
    (table / "_delta_log" / f"{1:020}.crc").write_text(json.dumps(totals))


def delta_jobs(scratch: Path) -> None:
    large, partitioned = cached("delta-large", make_large_log), cached("delta-checksummed", make_checksummed)
    compare("Delta snapshot", "delta", "inspect", large)
    compare("checkpoint plan", "delta", "checkpoint", large)
    compare("vacuum plan", "delta", "vacuum", partitioned)
    compare("Delta versions", "delta", "versions", partitioned)
    compare("sweep plan of one Delta table", "sweep", partitioned)

    copy = scratch / "copy"

    def fresh_copy_of(table: Path) -> Callable[[], object]:
        def setup() -> None:
            shutil.rmtree(copy, ignore_errors=True)
            subprocess.run(["cp", "-al", table, copy], check=True)

        return setup

    make_log(scratch / "log", 20_000)
    compare("log cleanup, applied", "delta", "cleanup", copy, "--apply", setup=fresh_copy_of(scratch / "log"))
    subprocess.run(["cp", "-a", partitioned, scratch / "partitions"], check=True)
    compare("vacuum, applied", "delta", "vacuum", copy, "--apply", setup=fresh_copy_of(scratch / "partitions"))


def iceberg_jobs() -> None:
    with IcebergJava() as java:
        history, large = expiry_table(java), orphan_table(java)
    compare("expiry plan", "iceberg", "expire", history, "--older-than", "0s", "--keep-last", "100")
    compare("orphan plan", "iceberg", "orphans", large, "--older-than", "0s", "--force")


def life_of_a_volume(command: Path, source: Path, folder: Path) -> tuple[dict[str, float], int]:
    """The seconds of each job, and the bytes that the tier holds at the end."""
    volume = folder / "volume"
    timed(command, "tier", "create", volume, "--cold", folder / "cold")
    timed(command, "tier", "config", volume, "--threshold", "0")
    jobs: dict[str, list[object]] = {
        "put": [source, "files"],
        "get": ["files", folder / "restored"],
        "offload": ["--all"],
        "rm": [f"files/{number}" for number in range(0, VOLUME_FILES, 3)],
        "compact": ["--apply"],
        "verify": [],
        "recall": [],
    }
    seconds = {job: timed(command, "tier", job, volume, *arguments)[0] for job, arguments in jobs.items()}
    status = json.loads(timed(command, "tier", "status", volume)[1])
    shutil.rmtree(folder)
    return seconds, status["tier_bytes"]


def tier_jobs(scratch: Path) -> None:
    """On tmpfs, so that no disk hides what checking the index costs."""
    source, sizes = scratch / "source", random.Random(1)
    source.mkdir()
    for number in range(VOLUME_FILES):
        (source / str(number)).write_bytes(os.urandom(round(sizes.lognormvariate(9.7, 1.8))))
    lives: dict[Path, list[dict[str, float]]] = {DREDGE: [], released_command(): []}
    for pair in range(PAIRS):
        stored = set()
        for command in list(lives)[:: 1 if pair % 2 else -1]:
            seconds, tier_bytes = life_of_a_volume(command, source, scratch / "life")
            lives[command].append(seconds)
            stored.add(tier_bytes)
        assert len(stored) == 1
    ours, theirs = lives.values()
    for job in ours[0]:
        report_pairs(f"tier {job}", [life[job] for life in ours], [life[job] for life in theirs])


def requests_for_owners() -> None:
    """A table named "data" costs the most, because only then is the folder above it looked at."""
    extra = []
    for commits in (4, 40):
        table = f"{os.environ['DREDGE_TEST_S3']}/owners-{commits}-{os.getpid()}/data"
        write_delta(table, commits)
        counts = []
        for command in (DREDGE, released_command()):
            with s3_proxy() as seen:
                subprocess.run([command, "delta", "cleanup", table], capture_output=True, check=True)
            counts.append(len(seen))
        extra.append(counts[0] - counts[1])
    assert extra[0] == extra[1]
    report("S3 requests that finding a table's owners adds, at most", extra[0], "the same at 4 and at 40 commits")


def memory_of_the_lake_check(scratch: Path) -> None:
    """One thread reads one table at a time, so what grows with the lake is what the check keeps."""
    files, subject = 20_000, scratch / "subject"
    write_commit(subject, 0, [])
    for kind in ("own", "borrowed"):
        actions = [add(number) for number in range(files)]
        if kind == "borrowed":
            actions = [action.replace('"path": "', f'"path": "{subject}/') for action in actions]
        peaks = []
        for tables in (10, 60):
            lake = scratch / f"{kind}-{tables}"
            for number in range(tables):
                write_commit(lake / str(number), 0, actions)
            assert len(dredge("tables", lake)["tables"]) == tables
            peaks.append(peak_bytes("delta", "vacuum", subject, "--lake", lake, "--threads", "1"))
            shutil.rmtree(lake)
        report(f"lake-wide check: bytes held for each {kind} file", max(0, peaks[1] - peaks[0]) / (50 * files))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        delta_jobs(Path(folder))
    iceberg_jobs()
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        tier_jobs(Path(folder))
    requests_for_owners()
    with tempfile.TemporaryDirectory() as folder:
        memory_of_the_lake_check(Path(folder))
