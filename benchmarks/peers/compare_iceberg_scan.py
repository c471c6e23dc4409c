"""Iceberg scan planning against PyIceberg and Iceberg's Java library, and its growth."""

from pathlib import Path

from pyiceberg.avro import decoder_fast  # noqa: F401  (without it, PyIceberg would quietly run slower)
from pyiceberg.table import StaticTable

from engines import dredge
from harness import median_seconds, report, run_benchmarks
from iceberg_engines import IcebergJava
from iceberg_tables import metadata_file, time_dredge, time_warm_java, written_by_java, written_by_pyiceberg

FILTER = "c0 = 4200"


def against_rivals(java: IcebergJava, writer: str, table: Path) -> None:
    kept = {file["path"] for file in dredge("iceberg", "scan", table, "--where", FILTER)["files"]}
    file = metadata_file(table)

    def plan_with_pyiceberg() -> None:
        tasks = StaticTable.from_metadata(file).scan(row_filter=FILTER).plan_files()
        assert {task.file.file_path for task in tasks} == kept

    python_seconds = median_seconds(plan_with_pyiceberg, 3 if writer == "PyIceberg" else 1)
    java_seconds, java_kept = time_warm_java(java, "time_scan", table, warm_ups=8)
    ours = time_dredge("scan", table)
    assert java_kept == kept
    assert len(kept) == ours["files"] == 1000
    seconds = ours["seconds"]
    what = f"scan of {writer}'s manifests"
    detail = f"{seconds:.3f} s; PyIceberg {python_seconds:.2f} s"
    report(f"{what}: PyIceberg / Dredge", python_seconds / seconds, detail, at_least=40)
    report(f"{what}: warm Java / Dredge", java_seconds / seconds, f"Java {java_seconds:.3f} s", at_least=3)
    both = run_benchmarks("iceberg", "on_table/(scan|inflate_only)/", {"DREDGE_BENCH_TABLE": table}, 15)
    whole, floor = both["on_table/scan"]["seconds"], both["on_table/inflate_only"]["seconds"]
    report(f"{what}: time / reading and inflating alone", whole / floor, f"Those take {floor:.3f} s", at_most=1.25)


def growth(small: Path, large: Path) -> None:
    tenth, whole = time_dredge("scan", small), time_dredge("scan", large, 3)
    assert whole["files"] == 10_000
    report(
        "time for 1,000,000 files / time for 100,000", whole["seconds"] / tenth["seconds"], f"{whole['seconds']:.2f} s"
    )
    report("scan of 1,000,000 files: peak MiB", whole["peak_bytes"] / 2**20, at_most=200)


def main() -> None:
    with IcebergJava() as java:
        small, large = written_by_java(java, 100), written_by_java(java, 1000)
        against_rivals(java, "PyIceberg", written_by_pyiceberg())
        against_rivals(java, "Java", small)
    growth(small, large)


if __name__ == "__main__":
    main()
