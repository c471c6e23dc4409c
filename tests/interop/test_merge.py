"""The merge command, end to end, against DuckDB."""

import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from engines import dredge, duckdb_connection, run_dredge


def write(path, **columns):
    pq.write_table(pa.table(columns), path, row_group_size=700)
    return path


def random_file(path, seed, ids):
    generator = random.Random(seed)
    return write(
        path,
        region=[f"r{key % 3}" for key in ids],
        id=[key // 3 for key in ids],
        ts=[generator.randrange(5) for _ in ids],
        nested=[{"tags": [str(seed)] * generator.randrange(3), "n": generator.random()} for _ in ids],
        gone=[seed > 0 and generator.random() < 0.1 for _ in ids],
        arrival=[seed * 10_000 + row for row in range(len(ids))],
    )


@pytest.mark.parametrize("order", [[], ["--order-by", "ts"]])
@pytest.mark.parametrize("memory", ["1GiB", "1KiB"])
def test_agrees_with_duckdb(tmp_path, order, memory):
    files = [random_file(tmp_path / "0.parquet", 0, range(3000))]
    for seed in (1, 2):
        files.append(random_file(tmp_path / f"{seed}.parquet", seed, random.Random(seed).choices(range(4000), k=2000)))
    flags = ["--key", "region,id", *order, "--deleted-column", "gone", "--memory", memory]
    out, other = tmp_path / "out.parquet", tmp_path / "other.parquet"
    rows = dredge("merge", *files, *flags, "-o", out, "--threads", 1)["rows"]
    dredge("merge", *files, *flags, "-o", other, "--threads", 4)
    assert out.read_bytes() == other.read_bytes()

    newest = f"row_number() OVER (PARTITION BY region, id ORDER BY {'ts DESC,' if order else ''} arrival DESC) = 1"
    query = f"FROM read_parquet($1) QUALIFY {newest} AND NOT gone ORDER BY arrival"
    expected = duckdb_connection().sql(query, params=[list(map(str, files))]).to_arrow_table().to_pylist()
    assert pq.read_table(out).sort_by("arrival").to_pylist() == expected
    assert rows == len(expected)


def test_partial_changes_to_json_lines_and_to_the_screen(tmp_path):
    base = write(tmp_path / "base.parquet", id=[1, 2], name=["a\x1b[2J", "b"], price=[1.5, 2.5])
    prices = write(tmp_path / "prices.parquet", price=[None, 9.0], id=[2, 3])
    dredge("merge", base, prices, "--key", "id", "--partial", "-o", tmp_path / "out.jsonl")
    expected = [(1, "a\x1b[2J", 1.5), (2, "b", None), (3, None, 9.0)]
    assert [tuple(json.loads(line).values()) for line in (tmp_path / "out.jsonl").read_text().splitlines()] == expected

    assert dredge("merge", base, prices, "--key", "id")["rows"] == 3
    shown = run_dredge("merge", base, prices, "--key", "id").stdout
    assert "price" in shown
    assert "3 rows" in shown
    assert "\x1b" not in shown


def test_the_base_can_be_replaced_on_s3(tmp_path, s3_folder):
    stored = f"{s3_folder}/base.parquet"
    dredge("merge", write(tmp_path / "base.parquet", id=[1], v=["a"]), "--key", "id", "-o", stored)
    dredge("merge", stored, write(tmp_path / "new.parquet", id=[1], v=["b"]), "--key", "id", "-o", stored)
    assert dredge("merge", stored, "--key", "id")["first_rows"] == [{"id": 1, "v": "b"}]


@pytest.mark.parametrize(
    "columns", [{"other": [1]}, {"id": [1, None]}, {"id": ["one"]}], ids=["missing", "null", "clashing"]
)
def test_a_bad_key_names_the_file_and_leaves_the_output_alone(tmp_path, columns):
    base, bad = write(tmp_path / "base.parquet", id=[1]), write(tmp_path / "bad.parquet", **columns)
    before = base.read_bytes()
    error = dredge("merge", base, bad, "--key", "id", "-o", base, status=2)["error"]
    assert error["path"] == str(bad)
    assert "'id'" in error["message"]
    assert base.read_bytes() == before
    assert sorted(tmp_path.iterdir()) == [bad, base]


def test_wrong_usage(tmp_path):
    base = write(tmp_path / "base.parquet", id=[1])
    assert "--key" in dredge("merge", base, status=2)["error"]["message"]
    assert ".jsonl" in dredge("merge", base, "--key", "id", "-o", tmp_path / "out.csv", status=2)["error"]["message"]
    assert dredge("merge", base, tmp_path / "no.parquet", "--key", "id", status=1)["error"]["kind"] == "not_found"
    (tmp_path / "text.parquet").write_text("id\n1\n")
    assert dredge("merge", tmp_path / "text.parquet", "--key", "id", status=1)["error"]["kind"] == "corrupt"


def test_change_capture_in_csv_and_json_lines(tmp_path):
    base = write(tmp_path / "base.parquet", id=[1, 2, 3], ts=[5, 5, 5], name=["a", "b", "c"])
    (tmp_path / "monday.csv").write_text("Op;id;ts;name\nD;1;6;\nD;2;4;\nU;3;6;007\n")
    (tmp_path / "tuesday.jsonl").write_text('{"op": "I", "id": 4, "ts": 1, "name": "d"}\n')
    inputs = [base, tmp_path / "monday.csv", tmp_path / "tuesday.jsonl", "--key", "id", "--order-by", "ts"]
    shown = dredge("merge", *inputs, "--deleted-when", "op=D", "--delimiter", ";")
    assert [tuple(row.values()) for row in shown["first_rows"]] == [(2, 5, "b"), (3, 6, "007"), (4, 1, "d")]
    assert "delimiter" in dredge("merge", *inputs, status=2)["error"]["message"]
    assert "op=D" in dredge("merge", *inputs, "--deleted-when", "op", status=2)["error"]["message"]


def test_a_partitioned_folder_on_s3_is_one_input(tmp_path, s3_folder):
    for key, day in enumerate(("9", "10")):
        part = write(tmp_path / "part.parquet", id=[0, key + 1], v=[day, day])
        dredge("merge", part, "--key", "id", "-o", f"{s3_folder}/new/day={day}/part-0.jsonl")
    base = write(tmp_path / "base.parquet", id=[0], v=["a"])
    shown = dredge("merge", base, f"{s3_folder}/new/", "--key", "id")["first_rows"]
    assert [tuple(row.values()) for row in shown] == [(0, "10", 10), (1, "9", 9), (2, "10", 10)]
    dredge("merge", base, f"{s3_folder}/new", "--key", "id", "-o", f"{s3_folder}/new/out.parquet", status=3)
