"""The tables of the compaction comparison: many small files of the same ten columns, written by pyarrow."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import convert_to_deltalake

from iceberg_tables import cached

FEW_VALUES = {"country": 200, "status": 5, "category": 1000}
USERS = 10_000_000
SESSIONS = 1 << 40


def rows_of(number: int, count: int) -> pa.Table:
    random = np.random.default_rng(number)
    ids = np.arange(number * count, (number + 1) * count)
    tokens = random.bytes(8 * count).hex().encode()
    columns = {
        "id": ids,
        "at": pa.array(1_700_000_000_000_000 + ids * 1000 + random.integers(0, 1000, count), pa.timestamp("us", "UTC")),
        "user": random.integers(0, USERS, count),
        "session": random.integers(0, SESSIONS, count),
        "amount": random.random(count) * 1000,
        "score": random.normal(size=count),
        "token": pa.array(np.frombuffer(tokens, "S16")).cast(pa.string()),
    }
    for name, distinct in FEW_VALUES.items():
        columns[name] = pa.array([f"{name}-{value}" for value in range(distinct)]).take(
            random.integers(0, distinct, count)
        )
    return pa.table(columns)


def small_files(files: int, rows: int, all_dictionaries: bool = False) -> Path:
    def write(table: Path) -> None:
        for number in range(files):
            dictionaries = True if all_dictionaries else list(FEW_VALUES)
            pq.write_table(rows_of(number, rows), table / f"part-{number:05}.parquet", use_dictionary=dictionaries)
        convert_to_deltalake(table)

    return cached(f"small-files-{files}-{rows}" + ("-dictionaries" if all_dictionaries else ""), write)
