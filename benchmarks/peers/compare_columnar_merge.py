"""Times the columnar merge against the fastest of several Polars and DuckDB queries.

Event time decides, a tie goes to the later row, and the rivals may return rows in any order.
Arguments choose among "integer" and "string" keys; the default is both.
"""

import functools
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from engines import BUILD, duckdb_connection, run_dredge
from harness import median_seconds, report, run_benchmarks
from merge_race import fingerprint, race_on_files

BASE_ROWS = 10_000_000
UPDATE_ROWS = 2_000_000
VALUES = ["ts", "price", "quantity", "name"]

Query = Callable[[pl.LazyFrame, pl.LazyFrame], pl.LazyFrame]


def make_input(keys: str) -> Path:
    """The base is shuffled. Of the updates a tenth are new keys, a third are late, and a sixth repeat a key."""
    folder = BUILD / "bench-input" / f"merge-{keys}"
    if (folder / "updates.parquet").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(1)
    updated = random.integers(0, BASE_ROWS * 11 // 10, UPDATE_ROWS * 9 // 10)
    updated = random.permutation(np.concatenate([updated, random.choice(updated, UPDATE_ROWS // 10)]))
    for name, ids, first_ts in (("base", random.permutation(BASE_ROWS), 0), ("updates", updated, 200)):
        frame = pl.DataFrame(
            {
                "id": ids,
                "ts": random.integers(first_ts, first_ts + 1000, len(ids)),
                "price": random.random(len(ids)),
                "quantity": random.integers(0, 100, len(ids), dtype=np.int32),
                "name": random.integers(0, 1_000_000, len(ids)),
            }
        ).with_columns(name="customer-" + pl.col("name").cast(pl.String))
        if keys == "string":
            frame = frame.with_columns(id="order-" + pl.col("id").cast(pl.String).str.zfill(10))
        frame.write_parquet(folder / f"{name}.parquet", compression="snappy", row_group_size=1 << 19)
    return folder


def latest(updates: pl.LazyFrame) -> pl.LazyFrame:
    return updates.sort("ts", maintain_order=True).unique("id", keep="last")


def latest_by_rank(updates: pl.LazyFrame) -> pl.LazyFrame:
    ranked = updates.with_columns(rank=pl.col("ts") * (1 << 32) + pl.int_range(pl.len()))
    return ranked.filter(pl.col("rank") == pl.col("rank").max().over("id")).drop("rank")


def full_join(base: pl.LazyFrame, updates: pl.LazyFrame, fold: Callable[[pl.LazyFrame], pl.LazyFrame]) -> pl.LazyFrame:
    wins = (pl.col("ts_right") >= pl.col("ts")).fill_null(pl.col("ts").is_null())
    chosen = [pl.when(wins).then(f"{name}_right").otherwise(name).alias(name) for name in VALUES]
    return base.join(fold(updates), on="id", how="full", coalesce=True).select("id", *chosen)


def narrow_join(base: pl.LazyFrame, updates: pl.LazyFrame) -> pl.LazyFrame:
    """Joins only the key and the time, and moves each whole row once."""
    newest = latest(updates).cache()
    joined = base.join(newest.select("id", new_ts="ts"), on="id", how="left").cache()
    kept = joined.filter(pl.col("new_ts").is_null() | (pl.col("ts") > pl.col("new_ts"))).drop("new_ts")
    beaten = joined.filter(pl.col("ts") > pl.col("new_ts")).select("id")
    return pl.concat([kept, newest.join(beaten, on="id", how="anti")])


POLARS: dict[str, Query] = {
    "full join": functools.partial(full_join, fold=latest),
    "full join, ranked": functools.partial(full_join, fold=latest_by_rank),
    "narrow join": narrow_join,
}

DUCKDB_LATEST = "SELECT * FROM updates QUALIFY row_number() OVER (PARTITION BY id ORDER BY ts DESC, position DESC) = 1"
DUCKDB = f"""
    SELECT coalesce(b.id, u.id) AS id,
           {", ".join(f"if(b.ts IS NULL OR u.ts >= b.ts, u.{name}, b.{name}) AS {name}" for name in VALUES)}
    FROM base b FULL JOIN ({DUCKDB_LATEST}) u ON b.id = u.id"""


def report_best(what: str, ours: float, rivals: dict[str, float], target: float) -> None:
    detail = f"{ours:.3f} s; " + ", ".join(f"{name} {seconds:.2f} s" for name, seconds in rivals.items())
    report(f"merge with {what}: best rival / Dredge", min(rivals.values()) / ours, detail, at_least=target)


def fastest_polars(folder: Path, expected: tuple[int, int]) -> tuple[str, float]:
    """Tries each query once, on both engines, and then times the best."""
    base, updates = (pl.read_parquet(folder / f"{name}.parquet").lazy() for name in ("base", "updates"))
    runs = {
        (name, engine): functools.partial(query(base, updates).collect, engine=engine)
        for name, query in POLARS.items()
        for engine in ("streaming", "in-memory")
    }
    trial = {key: median_seconds(run, 1) for key, run in runs.items()}
    best = min(trial, key=lambda key: trial[key])
    assert fingerprint(runs[best]()) == expected
    return best[0], median_seconds(runs[best])


def compare(keys: str) -> None:
    folder = make_input(keys)
    base, updates, out = folder / "base.parquet", folder / "updates.parquet", folder / "out.parquet"
    command: list[object] = ["merge", base, updates, "--key", "id", "--order-by", "ts", "-o", out]
    run_dredge(*command)
    expected = fingerprint(pl.read_parquet(out))
    ours = run_benchmarks("columnar", "merge_in_memory", {"DREDGE_BENCH_INPUT": folder})["merge_in_memory"]
    assert ours["rows"] == expected[0]

    query, polars_seconds = fastest_polars(folder, expected)
    duckdb = duckdb_connection()
    duckdb.execute("SET preserve_insertion_order = false")
    numbered = "SELECT *, file_row_number AS position FROM read_parquet($1, file_row_number = true)"
    duckdb.execute("CREATE TABLE base AS FROM read_parquet($1)", [str(base)])
    duckdb.execute(f"CREATE TABLE updates AS {numbered}", [str(updates)])
    rivals = {
        f"Polars ({query})": polars_seconds,
        "DuckDB": median_seconds(lambda: duckdb.sql(DUCKDB).to_arrow_table(), 3),
    }
    report_best(f"{keys} keys, in memory", ours["seconds"], rivals, 2)

    duckdb.execute("DROP TABLE base; DROP TABLE updates")
    duckdb.read_parquet(str(base)).create_view("base")
    duckdb.read_parquet(str(updates), file_row_number=True).select("*, file_row_number AS position").create_view(
        "updates"
    )
    scans = pl.scan_parquet(base), pl.scan_parquet(updates)
    queries = {name: each(*scans) for name, each in POLARS.items()}
    race_on_files(f"{keys} keys", command, queries, duckdb.sql(DUCKDB), target=1.25)


if __name__ == "__main__":
    for kind in sys.argv[1:] or ["integer", "string"]:
        compare(kind)
