"""Rows to and from pyarrow, Polars and DuckDB."""

import json
import subprocess
import sys

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import dredge
from engines import dredge as command
from engines import duckdb_connection
from mixed_lake import make_iceberg, open_iceberg
from tables import write_small_files

BASE = pa.table({"id": [1, 2, 3], "name": ["a", "b", "c"], "ts": [5, 5, 5]})
MERGED = [{"id": 1, "name": "a", "ts": 5}, {"id": 2, "name": "B", "ts": 6}, {"id": 4, "name": "d", "ts": 1}]


def by_id(rows):
    return sorted(rows, key=lambda row: row["id"])


def test_each_library_reads_the_same_version_any_number_of_times(tmp_path):
    write_small_files(tmp_path)
    rows = dredge.DeltaTable(tmp_path).read(where="id >= 6", columns="id")
    write_small_files(tmp_path)
    assert rows.columns == ["id"]
    assert sorted(pa.table(rows)["id"].to_pylist()) == list(range(6, 12))
    assert sorted(pl.DataFrame(rows)["id"]) == list(range(6, 12))
    assert duckdb_connection().sql("select count(*) from rows a join rows b using (id)").fetchall() == [(6,)]
    assert rows.write(tmp_path.parent / "rows.parquet").rows == 6
    with pytest.raises(dredge.RefusedError):
        rows.write(next(tmp_path.rglob("*.parquet")))


def test_iceberg_and_hudi_rows(tmp_path, unpack_corpus):
    make_iceberg(tmp_path / "t", 4)
    engine = open_iceberg(tmp_path / "t")
    for snapshot in engine.snapshots():
        rows = pa.table(dredge.IcebergTable(tmp_path / "t").read(snapshot=str(snapshot.snapshot_id)))
        assert by_id(rows.to_pylist()) == by_id(engine.scan(snapshot_id=snapshot.snapshot_id).to_arrow().to_pylist())

    trips = unpack_corpus("hudi") / "mor_v8_event_time"
    command("hudi", "read", trips, "-o", tmp_path / "trips.parquet")
    assert pa.table(dredge.HudiTable(trips).read()).to_pylist() == pq.read_table(tmp_path / "trips.parquet").to_pylist()


def test_a_merge_takes_each_librarys_data_and_files(tmp_path):
    (tmp_path / "late.csv").write_text("id;name;ts\n1;late;4\n4;d;1\n")
    update = pl.DataFrame({"id": [2], "name": ["B"], "ts": [6]})
    delete = duckdb_connection().sql("select 3::bigint as id, 7::bigint as ts, 'D' as op")
    rows = dredge.merge(
        BASE, update, tmp_path / "late.csv", delete, key="id", order_by="ts", deleted_when={"op": "D"}, delimiter=";"
    )
    assert rows.columns == ["id", "name", "ts"]
    assert by_id(duckdb_connection().sql("select * from rows").to_arrow_table().to_pylist()) == MERGED
    with pytest.raises(OSError, match="only once"):
        pa.table(rows)


@pytest.mark.parametrize("read", [lambda rows: pa.table(rows).num_rows, lambda rows: pl.DataFrame(rows).height])
def test_an_input_may_be_written_in_python(read):
    def batches(fails):
        for first in range(0, 50_000, 1000):
            yield pa.record_batch({"id": range(first, first + 1000)})
        if fails:
            raise RuntimeError("the source broke")

    def source(fails=False):
        return pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), batches(fails))

    assert read(dredge.merge(source(), source(), key="id", threads=4)) == 50_000
    with pytest.raises(Exception, match="the source broke"):
        read(dredge.merge(source(fails=True), source(), key="id", threads=4))
    half_read = pa.RecordBatchReader.from_stream(dredge.merge(source(), source(), key="id", threads=4))
    assert half_read.read_next_batch().num_rows > 0


def test_a_merge_of_files_is_the_commands(tmp_path):
    (tmp_path / "base").mkdir()
    pq.write_table(BASE, tmp_path / "base/part.parquet")
    (tmp_path / "change.jsonl").write_text('{"id": 2, "name": "B"}\n')
    inputs, output = [tmp_path / "base", tmp_path / "change.jsonl"], tmp_path / "out.jsonl"
    expected = command("merge", *inputs, "--key", "id", "--partial", "-o", output), output.read_text()
    rows = dredge.merge(*inputs, key=["id"], partial=True)
    assert (rows.write(output).to_dict(), output.read_text()) == expected
    assert pa.table(rows).to_pylist() == [json.loads(line) for line in expected[1].splitlines()]
    with pytest.raises(dredge.RefusedError):
        rows.write(tmp_path / "base/new.parquet")
    with pytest.raises(dredge.InvalidArgumentError, match="idd"):
        dredge.merge(*inputs, key="idd")


def test_categories_merge_as_text_and_a_frames_row_numbers_are_no_column():
    kinds = pl.Series(["a", "b"], dtype=pl.Categorical)
    frame = pl.DataFrame({"id": [1, 2], "kind": kinds, "size": kinds.cast(pl.Enum(["a", "b"]))})
    frame = frame.with_columns(both=pl.concat_list("kind"))
    assert pl.DataFrame(dredge.merge(frame, frame, key="id")).to_dicts() == frame.to_dicts()

    table = pa.table({"id": range(4)}).to_pandas()
    assert dredge.merge(table, table.iloc[[0, 2, 3]], key="id").columns == ["id"]


def test_a_write_that_was_stopped_can_be_repeated(tmp_path):
    def give_up(_progress):
        raise TimeoutError

    pq.write_table(BASE, tmp_path / "base.parquet")
    rows = dredge.merge(tmp_path / "base.parquet", key="id")
    with pytest.raises(TimeoutError):
        rows.write(tmp_path / "out.parquet", progress=give_up)
    assert rows.write(tmp_path / "out.parquet").rows == pa.table(rows).num_rows == 3


UNFINISHED = """
import sys, threading, dredge, pyarrow as pa
batches = (pa.record_batch({"id": pa.arange(first, first + 10_000)}) for first in range(0, 10**7, 10_000))
source = pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), batches)
reader = pa.RecordBatchReader.from_stream(dredge.merge(source, pa.table({"id": [1]}), key="id", threads=4))
reader.read_next_batch()

def search():
    while True:
        dredge.Lake(sys.argv[1]).tables()
        has_searched.set()

has_searched = threading.Event()
threading.Thread(target=search, daemon=True).start()
has_searched.wait()
"""


def test_python_exits_in_the_middle_of_a_stream_and_of_a_call(tmp_path):
    for _ in range(5):
        result = subprocess.run([sys.executable, "-c", UNFINISHED, tmp_path], capture_output=True, timeout=60)
        assert result.returncode == 0, result.stderr
