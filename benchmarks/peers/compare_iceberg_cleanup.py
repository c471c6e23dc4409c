"""Planning Iceberg expiry against Iceberg's Java library, and finding orphans against the work it cannot avoid."""

from pathlib import Path

import fastavro

from engines import dredge
from harness import report
from iceberg_engines import IcebergJava
from iceberg_tables import cached, time_dredge, time_warm_java, written_by_java

ORPHANS = 10_000


def expiry_table(java: IcebergJava) -> Path:
    return cached("iceberg-expiry", lambda table: java("write_expiry_workload", table))


def orphan_table(java: IcebergJava) -> Path:
    """The million-file scan table, with an empty file for each entry, and some more."""
    table = written_by_java(java, 1000)

    def create_files(_: Path) -> None:
        for number, manifest in enumerate(table.glob("metadata/*-m0.avro")):
            with manifest.open("rb") as stream:
                paths = [Path(entry["data_file"]["file_path"]) for entry in fastavro.reader(stream)]
            paths += [paths[0].with_name(f"lost-{number}-{i}.parquet") for i in range(ORPHANS // 1000)]
            paths[0].parent.mkdir(parents=True, exist_ok=True)
            for path in paths:
                path.touch()

    cached("iceberg-orphans", create_files)
    return table


def expiry(java: IcebergJava, table: Path) -> None:
    plan = dredge("iceberg", "expire", table, "--older-than", "0s", "--keep-last", "100")
    java_seconds, java_paths = time_warm_java(java, "time_expiry", table, warm_ups=4)
    assert {f"{table}/{file['path']}" for file in plan["files"] if not file["path"].endswith(".crc")} == java_paths
    assert len(plan["versions_lost"]) == 900
    ours = time_dredge("expiry", table)
    detail = f"{ours['seconds']:.3f} s, Java {java_seconds:.2f} s, {len(java_paths):,} files"
    report(
        "expiring 900 of 1,000 snapshots: warm Java / Dredge",
        java_seconds / ours["seconds"],
        detail,
        at_least=5,
    )
    files = len(list(table.glob("metadata/[!.]*")))
    report("expiry: reads / files in the metadata folder", ours["reads"] / files, f"{files:,} files", at_most=1)


def orphans(table: Path) -> None:
    listing, manifests, ours = (time_dredge(job, table, 3) for job in ("bare_listing", "bare_manifests", "orphans"))
    assert (manifests["files"], ours["files"]) == (1_000_000, ORPHANS)
    ratio = ours["seconds"] / (listing["seconds"] + manifests["seconds"])
    detail = f"{ours['seconds']:.2f} s / ({listing['seconds']:.2f} s + {manifests['seconds']:.2f} s)"
    report("orphans among 1,000,000 files / (listing + reading manifests)", ratio, detail, at_most=1.5)
    report("orphan search: peak bytes a file, whole process", ours["peak_bytes"] / 1e6, at_most=200)


def main() -> None:
    with IcebergJava() as java:
        large = orphan_table(java)
        expiry(java, expiry_table(java))
    orphans(large)


if __name__ == "__main__":
    main()
