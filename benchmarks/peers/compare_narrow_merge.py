"""Times a partial merge whose changes carry their key and two of the base's twenty columns."""

from pathlib import Path

import numpy as np
import polars as pl

from engines import BUILD, duckdb_connection
from merge_race import race_on_files

BASE_ROWS = 3_000_000
UPDATE_ROWS = 600_000
CHANGED = ["amount_0", "label_0"]


def make_input() -> Path:
    """The base is shuffled. Every update is of a stored key, and about a tenth repeat one."""
    folder = BUILD / "bench-input" / "merge-narrow"
    if (folder / "updates.parquet").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(1)
    for name, ids in (("base", random.permutation(BASE_ROWS)), ("updates", random.integers(0, BASE_ROWS, UPDATE_ROWS))):
        columns = {
            "id": ids,
            **{f"amount_{i}": random.random(len(ids)) for i in range(6)},
            **{f"count_{i}": random.integers(0, 10 ** (i + 1), len(ids)) for i in range(7)},
            **{f"label_{i}": random.integers(0, 10 ** (i + 1), len(ids)) for i in range(6)},
        }
        frame = pl.DataFrame(columns).with_columns(("label-" + pl.col("^label_.*$").cast(pl.String)).name.keep())
        kept = frame if name == "base" else frame.select("id", *CHANGED)
        kept.write_parquet(folder / f"{name}.parquet", compression="snappy", row_group_size=1 << 17)
    return folder


def main() -> None:
    folder = make_input()
    base, updates = folder / "base.parquet", folder / "updates.parquet"
    latest = pl.scan_parquet(updates).unique("id", keep="last")
    patched = [pl.coalesce(f"{name}_right", name).alias(name) for name in CHANGED]
    joined = pl.scan_parquet(base).join(latest, on="id", how="left").with_columns(patched)
    polars = {
        "left join": joined.drop(f"{name}_right" for name in CHANGED),
        "update": pl.scan_parquet(base).update(latest, on="id"),
    }

    duckdb = duckdb_connection()
    duckdb.execute("SET preserve_insertion_order = false")
    duckdb.read_parquet(str(base)).create_view("base")
    duckdb.read_parquet(str(updates), file_row_number=True).select("*, file_row_number AS position").create_view(
        "updates"
    )
    query = f"""
        SELECT b.* REPLACE ({", ".join(f"coalesce(u.{name}, b.{name}) AS {name}" for name in CHANGED)})
        FROM base b LEFT JOIN (FROM updates QUALIFY position = max(position) OVER (PARTITION BY id)) u ON b.id = u.id"""

    command = ["merge", base, updates, "--key", "id", "--partial", "-o", folder / "out.parquet"]
    race_on_files("two of twenty columns", command, polars, duckdb.sql(query), target=None)


if __name__ == "__main__":
    main()
