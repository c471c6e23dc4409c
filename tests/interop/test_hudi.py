"""The hudi commands on tables that Hudi wrote, against Spark's recorded rows and the hudi package."""

import hashlib
import json
import os

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from engines import dredge, run_dredge
from hudi import HudiReadOptions, HudiTable


@pytest.fixture
def tables(corpus, unpack_corpus):
    folder = unpack_corpus("hudi")
    return {folder / name: facts for name, facts in json.loads((corpus / "hudi.json").read_text())["tables"].items()}


def read(table, out, *flags):
    count = dredge("hudi", "read", table, *flags, "-o", out)["rows"]
    rows = pq.read_table(out)
    assert count == len(rows)
    return rows


def as_multiset(rows, columns):
    return sorted(map(repr, rows.select(columns).to_pylist()))


def digest(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


def test_every_table_gives_sparks_rows_and_stays_untouched(tables, tmp_path):
    for table, facts in tables.items():
        before = digest(table)
        dredge("hudi", "read", table, "--columns", ",".join(facts["columns"]), "-o", tmp_path / "out.jsonl")
        rows = [list(json.loads(line).values()) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
        assert sorted(rows) == facts["rows"], table.name
        shown = dredge("hudi", "inspect", table)
        assert (shown["table_type"], shown["table_version"]) == (facts["table_type"], facts["table_version"])
        assert shown["merge_mode"] == facts["merge_mode"] or facts["merge_mode"].startswith("not stored")
        assert digest(table) == before


def test_every_column_agrees_with_the_hudi_package(tables, tmp_path):
    for table, facts in tables.items():
        if not facts["rows"]:
            continue
        queries = [([], HudiReadOptions())]
        for instant in dredge("hudi", "inspect", table)["timeline"]:
            if instant["action"].endswith("commit"):
                queries.append(
                    (["--as-of", instant["instant"]], HudiReadOptions().with_as_of_timestamp(instant["instant"]))
                )
        for flags, options in queries:
            theirs = pa.concat_tables(
                [pa.Table.from_batches([batch]) for batch in HudiTable(str(table)).read(options)],
                promote_options="permissive",
            )
            ours = read(table, tmp_path / "out.parquet", *flags)
            columns = [name for name in ours.column_names if name in theirs.column_names]
            assert set(facts["columns"]) - {"extra"} <= set(columns)
            assert as_multiset(ours, columns) == as_multiset(theirs, columns), (table.name, flags)


def test_inspect_shows_what_compaction_and_cleaning_would_gain(unpack_corpus):
    folder = unpack_corpus("hudi")
    (group,) = dredge("hudi", "inspect", folder / "mor_v9_compacted")["file_groups"]
    assert (group["base_bytes"], group["log_bytes"]) == (434345, 2 * 913)
    assert (group["superseded_slices"], group["superseded_bytes"]) == (1, 435088 + 2 * 913)
    groups = dredge("hudi", "inspect", folder / "mor_v6_nonhivestyle")["file_groups"]
    assert [each["log_bytes"] for each in groups] == [11868, 0, 0]
    assert "deltacommit" in run_dredge("hudi", "inspect", folder / "mor_v9_compacted").stdout


def test_time_travel_read_optimized_and_the_first_rows(unpack_corpus):
    table = unpack_corpus("hudi") / "mor_v9_compacted"

    def fares(*flags):
        return sorted(row["fare"] for row in dredge("hudi", "read", table, *flags)["first_rows"])

    assert fares("--as-of", "2026-08-07 22:35:27") == [11, 20, 30, 40]
    assert fares("--read-optimized") == [11, 22, 30, 40]
    assert "rider-A" in run_dredge("hudi", "read", table, "--columns", "rider").stdout


def test_refusals_and_damage(unpack_corpus, tmp_path):
    table = unpack_corpus("hudi") / "mor_v8_event_time"
    out = tmp_path / "out.parquet"
    assert dredge("hudi", "read", table, "-o", table / "x" / "out.parquet", status=3)["error"]["kind"] == "refused"
    assert "'nope'" in dredge("hudi", "read", table, "--columns", "nope", status=2)["error"]["message"]
    assert dredge("hudi", "inspect", tmp_path, status=1)["error"]["kind"] == "not_found"

    log = min(table.glob(".[0-9]*.log.1_*[0-9]"))
    log.chmod(0o600)
    log.write_bytes(log.read_bytes() + b"#HU")
    assert "torn" in run_dredge("hudi", "read", table).stderr
    log.write_bytes(log.read_bytes()[:-4])
    assert dredge("hudi", "read", table, "-o", out, status=1)["error"]["path"] == str(log)
    assert not out.exists()


def test_reads_from_s3(unpack_corpus, s3_folder):
    table = unpack_corpus("hudi") / "mor_v6_nonhivestyle"
    bucket, prefix = s3_folder.removeprefix("s3://").split("/", 1)
    client = boto3.client("s3", endpoint_url=os.environ["AWS_ENDPOINT_URL"])
    for path in digest(table):
        client.put_object(Bucket=bucket, Key=f"{prefix}/{path.relative_to(table)}", Body=path.read_bytes())
    assert dredge("hudi", "read", s3_folder) == dredge("hudi", "read", table)
    assert dredge("hudi", "read", s3_folder, "-o", f"{s3_folder}-out/rows.parquet")["rows"] == 4
    assert dredge("hudi", "read", s3_folder, "-o", f"{s3_folder}/rows.parquet", status=3)["error"]["kind"] == "refused"
