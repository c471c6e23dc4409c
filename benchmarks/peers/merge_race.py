"""Races the merge command against Polars and DuckDB, from Parquet files to a Parquet file."""

import functools
import os
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from engines import run_dredge
from harness import report

ROUNDS = 7


def fingerprint(frame: pl.DataFrame) -> tuple[int, int]:
    """The same for the same rows in any order."""
    return len(frame), int((frame.select(sorted(frame.columns)).hash_rows() // (1 << 32)).sum())


def timed(write: Callable[[], object], out: Path) -> tuple[float, float]:
    """Wall and CPU seconds. No run pays for deleting or flushing the output of the one before."""
    out.unlink(missing_ok=True)
    os.sync()
    started, cpu_before = time.perf_counter(), sum(os.times()[:4])
    write()
    return time.perf_counter() - started, sum(os.times()[:4]) - cpu_before


def race_on_files(
    what: str, command: Sequence[object], polars: Mapping[str, pl.LazyFrame], duckdb: Any, target: float | None
) -> None:
    """The output is the last word of `command`. The ways take turns, so that a slow minute slows them all."""
    out = Path(str(command[-1]))
    sinks = {
        f"Polars ({name})": functools.partial(query.sink_parquet, out, compression="snappy", maintain_order=False)
        for name, query in polars.items()
    }
    best = min(sinks, key=lambda name: min(timed(sinks[name], out) for _ in range(2)))
    ways: dict[str, Callable[[], object]] = {
        "Dredge": lambda: run_dredge(*command),
        best: sinks[best],
        "DuckDB": lambda: duckdb.write_parquet(str(out), compression="snappy"),
    }
    runs: dict[str, list[tuple[float, float]]] = {name: [] for name in ways}
    answers = set()
    for round_number in range(ROUNDS):
        for name, write in ways.items():
            runs[name].append(timed(write, out))
            if round_number == 0:
                answers.add(fingerprint(pl.read_parquet(out)))
    assert len(answers) == 1, "the answers differ"

    medians = {name: [statistics.median(each) for each in zip(*times, strict=True)] for name, times in runs.items()}
    detail = "; ".join(f"{name} {wall:.2f} s, {cpu:.2f} s of CPU" for name, (wall, cpu) in medians.items())
    ours = medians.pop("Dredge")[0]
    ratio = min(wall for wall, _ in medians.values()) / ours
    report(f"merge with {what}, Parquet to Parquet: best rival / Dredge", ratio, detail, at_least=target)
