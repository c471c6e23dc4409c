"""One night on a lake of 13 tables, by `dredge sweep --policy` and by warm Spark, and `trace` beside DuckDB."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nightly_jobs as jobs
import nightly_lake as lake
from compare_compaction import MIB, Run, jvm_clock, process_clock, timed
from compare_stores import run_quietly
from engines import DREDGE, dredge, duckdb_connection, run_dredge
from harness import median_seconds, report, run_benchmarks
from spark_session import start_spark


def median_night(maintain: Callable[[], Run], nights: int, warm_ups: int = 0) -> tuple[Run, jobs.Result]:
    runs = []
    for _ in range(warm_ups + nights):
        lake.restore()
        before = lake.files()
        os.sync()
        runs.append(maintain())
    return sorted(runs[warm_ups:], key=lambda run: run.cpu)[nights // 2], jobs.result_since(before)


def night_by_spark() -> tuple[Run, jobs.Result]:
    """The last of three nights in the same two JVMs."""
    spark: Any = start_spark(lake.HOME / "spark", for_speed=True)
    lake.write_lake(spark)
    # Its 200 partitions suit a cluster, and cost two cores much of their time.
    spark.conf.set("spark.sql.shuffle.partitions", 2)
    spark.conf.set("spark.sql.sources.parallelPartitionDiscovery.parallelism", 2)
    with lake.running_hudi(for_speed=True) as hudi:
        clocks = [jvm_clock(spark), process_clock(hudi.table(lake.LAKE).jvm_pid())]

        def maintain() -> None:
            jobs.maintain_delta(spark)
            jobs.maintain_iceberg(spark)
            jobs.maintain_hudi(hudi)

        def night() -> Run:
            jobs.forget_tables(spark)
            return timed(maintain, lambda: sum(clock() for clock in clocks))

        measured = median_night(night, nights=1, warm_ups=2)
    spark.stop()
    return measured


def data_files_opened(*arguments: object) -> int:
    log = lake.HOME / "opened.txt"
    command = ["strace", "--follow-forks", "--trace=/^open", "--output", log, DREDGE, *arguments]
    subprocess.run([str(word) for word in command], check=True, capture_output=True)
    opened = [line.split('"')[1] for line in log.read_text().splitlines() if '"' in line]
    assert any(name.endswith(".metadata.json") for name in opened)
    return sum(jobs.is_data_file(Path(name)) for name in opened)


def compare_night() -> None:
    their_run, theirs = night_by_spark()
    lake.restore()
    stored, held = sum(lake.files().values()), jobs.files_of_clone()
    our_run, ours = median_night(lambda: timed(lambda: run_quietly(*jobs.sweep_arguments())), nights=5)

    all_theirs, their_bytes = sum(theirs.freed.values()), theirs.bytes_freed_apart_from(held)
    our_bytes = sum(ours.freed.values())
    report("share of the lake that Spark frees", all_theirs / stored, f"Of {stored / MIB:.0f} MiB", at_least=0.33)
    of_clone = f"{(all_theirs - their_bytes) / MIB:.1f} MiB of a clone's"
    freed = f"{our_bytes / MIB:.1f} MiB; {their_bytes / MIB:.1f} MiB, and {of_clone}"
    report("bytes freed in a night: Dredge / Spark", our_bytes / their_bytes, freed, at_least=0.95)
    for what, our_count, their_count in [
        ("live", ours.live_files, theirs.live_files),
        ("stored", len(ours.data_files - held), len(theirs.data_files)),
    ]:
        counts = f"{our_count}; {their_count}"
        report(f"{what} data files after it: Dredge / Spark", our_count / their_count, counts, at_most=1)
    report("a night: warm Spark / Dredge, CPU", their_run.cpu / our_run.cpu, f"{our_run}; {their_run}", at_least=20)

    assert dredge(*jobs.sweep_arguments())["outcome"] == "nothing_to_do"
    idle = timed(lambda: run_quietly(*jobs.sweep_arguments()))
    report("data files that the next sweep opens", data_files_opened(*jobs.sweep_arguments()), str(idle), at_most=0)


def race_trace(what: str, tables: dict[Path, object], where: str) -> None:
    """`tables` gives each folder's name for Dredge. DuckDB is running already, and is handed the files' names."""
    files = {folder: [str(file) for file in folder.rglob("*.parquet") if jobs.is_data_file(file)] for folder in tables}
    source = "read_parquet(?, filename = true, union_by_name = true)"
    query = f"select filename, count(*) from {source} where {where} group by all"

    def by_duckdb() -> set[str]:
        return {name for names in files.values() for name, _ in connection.execute(query, [names]).fetchall()}

    def by_command() -> set[str]:
        reports = {folder: dredge("trace", name, "--where", where) for folder, name in tables.items()}
        places = [(folder, place) for folder, each in reports.items() for place in each["found"]]
        return {str(folder / place["path"]) for folder, place in places if place["rows"]}

    with duckdb_connection() as connection:
        found = by_command()
        assert by_duckdb() == {name for name in found if name.endswith(".parquet")} != set()
        settings = {"DREDGE_BENCH_TABLES": "\n".join(map(str, tables.values())), "DREDGE_BENCH_WHERE": where}
        ours = run_benchmarks("lake_rewrite", "trace_tables", settings, repetitions=15)["trace_tables"]
        theirs, commands = median_seconds(by_duckdb, 15), median_seconds(by_command)
    assert ours["files"] == len(found)
    detail = f"{ours['seconds']:.3f} s; {theirs:.3f} s; {sum(map(len, files.values()))} Parquet files"
    report(f"trace of {what}: Dredge / DuckDB, time", ours["seconds"] / theirs, detail, at_most=1)
    starts = median_seconds(lambda: [run_dredge("--version") for _ in tables])
    report("the same by 12 commands", commands / theirs, f"{commands:.3f} s, of which {starts:.3f} s load the program")


def compare_trace() -> None:
    lake.restore()
    folders = [lake.LAKE / name for name in [*lake.DELTA, *lake.HUDI] if name != lake.CLONE]
    tables: dict[Path, object] = {folder: folder for folder in [*folders, *map(lake.folder_of, lake.ICEBERG)]}
    for folder in (lake.LAKE / "finance").iterdir():
        tables[folder] = lake.python_table(folder.name).metadata_location
    race_trace("an address in 12 tables", tables, "email = 'person12345@example.com'")
    race_trace("an id in 12 tables", tables, "id = 12345")


if __name__ == "__main__":
    for part in [compare_night, compare_trace]:
        if part.__name__.removeprefix("compare_") in sys.argv[1:] or len(sys.argv) == 1:
            part()
