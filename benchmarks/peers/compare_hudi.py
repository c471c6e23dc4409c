"""Times a merge-on-read snapshot against the hudi package, and against reading the same files unmerged."""

import polars as pl
import pyarrow as pa
from hudi import HudiTable

from engines import BUILD, run_dredge
from harness import median_seconds, report, run_benchmarks

TABLE = BUILD / "bench-input" / "hudi"


def fingerprint(frame: pl.DataFrame) -> tuple[int, int]:
    """The same for the same rows in any order."""
    return len(frame), int((frame.hash_rows() // (1 << 32)).sum())


def main() -> None:
    settings = {"DREDGE_BENCH_INPUT": TABLE}
    run_benchmarks("hudi", "hudi_unmerged", settings, repetitions=1)  # Writes the table.
    runs = run_benchmarks("hudi", "hudi_streamed|hudi_unmerged", settings)
    streamed, unmerged = runs["hudi_streamed"], runs["hudi_unmerged"]
    assert (streamed["rows"], unmerged["rows"]) == (10_000_000, 12_000_000)
    detail = f"{streamed['seconds']:.3f} s against {unmerged['seconds']:.3f} s"
    report(
        "Hudi snapshot: time / reading without merging", streamed["seconds"] / unmerged["seconds"], detail, at_most=1.5
    )
    report("peak memory while streaming, MiB", streamed["peak_mib"])

    ours = run_benchmarks("hudi", "hudi_collected", settings, repetitions=3)["hudi_collected"]["seconds"]
    theirs = median_seconds(lambda: HudiTable(str(TABLE)).read(), 3)
    report(
        "Hudi snapshot in memory: the hudi package / Dredge",
        theirs / ours,
        f"{ours:.3f} s against {theirs:.3f} s",
        at_least=2,
    )

    out = TABLE.with_suffix(".parquet")
    run_dredge("hudi", "read", TABLE, "-o", out)
    their_rows = pa.Table.from_batches(HudiTable(str(TABLE)).read())
    report("the whole table in Arrow, MiB", their_rows.nbytes / (1 << 20))
    assert fingerprint(pl.read_parquet(out)) == fingerprint(pl.DataFrame(their_rows))


if __name__ == "__main__":
    main()
