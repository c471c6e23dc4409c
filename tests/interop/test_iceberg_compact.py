"""Iceberg's rewrites and reading through the command, judged by PyIceberg, DuckDB and Iceberg's Java library."""

import datetime
import decimal
import json
import math
import uuid

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable

from buckets import Folder
from engines import dredge, duckdb_connection, new_files_stay_readable, run_dredge
from test_delta_compact import require_true_footer
from test_iceberg_cleanup import FILES

CORPUS_REFUSALS = {"v2_bigquery": "another system exported it", "v1_write_data_path": "may be the original's"}


def compact(table, *flags, status=0):
    return dredge("iceberg", "compact", table, "--apply", *flags, status=status)


def compact_manifests(table, *flags):
    return dredge("iceberg", "compact-manifests", table, "--apply", *flags)


def read(table, *flags):
    output = table.parent / "rows.parquet"
    dredge("iceberg", "read", table, "-o", output, *flags)
    return pq.read_table(output)


def newest_metadata(table):
    return table / "metadata" / dredge("iceberg", "inspect", table)["metadata_file"]


def make_path_table(folder, batches, partition_by=(), **properties):
    """PyIceberg writes it, and then its metadata gets the name that a path table's has."""
    catalog = SqlCatalog("test", uri=f"sqlite:///{folder}/catalog.db")
    catalog.create_namespace("db")
    root = folder / "table"
    table = catalog.create_table("db.t", batches[0].schema, location=str(root), properties=properties)
    with table.update_spec() as spec:
        for column in partition_by:
            spec.add_identity(column)
    for batch in batches:
        table.append(batch)
    metadata = json.loads((root / "metadata" / table.metadata_location).read_text())
    for file in (root / "metadata").glob("*.metadata.json"):
        file.unlink()
    (root / "metadata" / "v1.metadata.json").write_text(json.dumps(metadata | {"metadata-log": []}))
    (root / "metadata" / "version-hint.text").write_text("1")
    return root


def in_pyiceberg(table):
    return StaticTable.from_metadata(str(newest_metadata(table)))


def as_text(rows):
    return sorted(map(str, rows.to_pylist()))


def every_type(number):
    columns = {
        "id": [number, -number],
        "x": [math.nan, number / 4],
        "flag": [True, None],
        "text": ["é" * 40 + str(number), None],
        "blob": [b"\xff" * 20, b""],
        "day": [datetime.date(1969, 1, number), None],
        "time": pa.array([datetime.time(1, 2, number), None], pa.time64("us")),
        "at": pa.array([number * 10**15, None], pa.timestamp("us", "UTC")),
        "price": pa.array([decimal.Decimal(number) / -8, None], pa.decimal128(9, 3)),
        "code": pa.array([bytes([number] * 3), None], pa.binary(3)),
        "key": pa.array([uuid.UUID(int=number << 124).bytes, None], pa.uuid()),
        "nested": [{"list": [number, None]}, None],
        "map": pa.array([[("k", number)], []], pa.map_(pa.string(), pa.int32())),
    }
    return pa.table(columns)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("flags", [[], ["--zorder-by", "id,x"]], ids=" ".join)
def test_pyiceberg_and_duckdb_read_every_type_as_before(tmp_path, version, flags):
    batches = [every_type(number) for number in (1, 5, 9)]
    table = make_path_table(tmp_path, batches, ["flag"], **{"format-version": version})
    filters = ["true", "id = 9", "x is nan", "x > 2", f"text = '{'é' * 40}9'", "price < -1.000", "flag is null"]

    def answers():
        return [as_text(in_pyiceberg(table).scan(where).to_arrow()) for where in filters], as_text(read(table))

    before = answers()
    assert pq.read_schema(tmp_path / "rows.parquet").field("key").type == pa.uuid()
    assert before[1] == as_text(pa.concat_tables(batches).cast(read(table).schema))
    assert compact(table, *flags)["files_out"] == 2
    assert answers() == before
    outputs = [task.file.file_path for task in in_pyiceberg(table).scan().plan_files()]
    with duckdb_connection() as connection:
        query = "select count(*), max(id), max(key)::text, max(time)::text from read_parquet(?)"
        assert connection.execute(query, [outputs]).fetchone() == (6, 9, str(uuid.UUID(int=9 << 124)), "01:02:09")
    assert compact(table, *flags)["groups"] == []
    assert str(uuid.UUID(int=9 << 124)) in run_dredge("iceberg", "read", table, "--columns", "key,time").stdout


def test_new_files_are_as_readable_as_the_tables_own(tmp_path):
    table = make_path_table(tmp_path, [pa.table({"id": [number]}) for number in (1, 2)])
    with new_files_stay_readable(table):
        assert compact(table)["files_out"] == 1


def test_a_preview_changes_nothing_and_removals_name_the_compaction(tmp_path):
    table = make_path_table(tmp_path, [pa.table({"text": [str(number) * 999], "id": [number]}) for number in (1, 2)])
    before = set(table.rglob("*"))
    assert dredge("iceberg", "compact", table)["files_in"] == 2
    assert len(dredge("iceberg", "compact-manifests", table)["groups"]) == 1
    assert set(table.rglob("*")) == before

    done = compact(table)
    entries = []
    for manifest in in_pyiceberg(table).current_snapshot().manifests(in_pyiceberg(table).io):
        with open(manifest.manifest_path, "rb") as file:
            entries += [(entry["status"], entry["snapshot_id"]) for entry in fastavro.reader(file)]
    assert sorted(entries) == [(status, int(done["snapshot_id"])) for status in (1, 2, 2)]
    require_true_footer(table / done["groups"][0]["outputs"][0])


@pytest.mark.parametrize("job", ["compact", "compact-manifests"])
def test_a_saved_plan_is_applied_later(tmp_path, job):
    table = make_path_table(tmp_path, [pa.table({"id": [number]}) for number in (1, 2)])
    dredge("iceberg", job, table, "--save-plan", tmp_path / "plan.json")
    dredge("apply", tmp_path / "plan.json")
    assert in_pyiceberg(table).current_snapshot().summary.operation.value == "replace"
    assert read(table)["id"].to_pylist() in ([1, 2], [2, 1])


def test_every_corpus_table_is_compacted_or_refused_by_name(corpus, unpack_corpus):
    folder = unpack_corpus("iceberg")
    for name, facts in json.loads((corpus / "iceberg.json").read_text())["tables"].items():
        table = folder / facts["table_dir"]
        before = read(table)
        assert before.num_rows == facts["live_rows"], name
        if name in CORPUS_REFUSALS:
            assert CORPUS_REFUSALS[name] in compact(table, status=3)["error"]["message"]
            continue
        if dredge("iceberg", "inspect", table)["guess"]:
            assert "--catalog" in compact(table, status=3)["error"]["message"], name
            # A hint makes it a path table.
            metadata = json.loads(newest_metadata(table).read_text())
            for file in (table / "metadata").glob("*.metadata.json"):
                file.unlink()
            (table / "metadata" / "v1.metadata.json").write_text(json.dumps(metadata | {"metadata-log": []}))
            (table / "metadata" / "version-hint.text").write_text("1")
        for job, flags in (compact_manifests, []), (compact, ["--purge"]):
            job(table, *flags)
            assert as_text(read(table)) == as_text(before), name
            assert job(table, *flags)["groups"] == [], name


@pytest.mark.parametrize("version", [1, 2])
def test_through_a_rest_catalog_on_minio(java, rest_url, catalog, version):
    python, name = RestCatalog("test", uri=rest_url, token="issued-token"), f"sales.small{version}"
    java("create", name, version=version)
    table = python.load_table(name)
    for number in range(4):
        table.append(pa.table({"id": [number]}))
    assert len(compact_manifests(name, *catalog)["groups"][0]["inputs"]) == 4
    assert compact(name, *catalog)["files_in"] == 4
    table.refresh().append(pa.table({"id": [4]}))
    assert sorted(table.scan().to_arrow()["id"].to_pylist()) == list(range(5))
    assert max(java("read_all", name)["records"].values()) == 5
    assert dredge("iceberg", "read", name, *catalog, "--where", "id > 2")["first_rows"] == [{"id": 3}, {"id": 4}]


@pytest.mark.parametrize("flags", [[], ["--no-writers"]], ids=" ".join)
def test_a_path_table_on_s3_gets_one_commit_unless_its_writers_are_trusted(tmp_path, s3_folder, flags):
    table = make_path_table(tmp_path, [pa.table({"id": [number]}) for number in range(8)])
    size = next(table.glob("data/*.parquet")).stat().st_size
    folder = Folder("s3")
    folder.upload(table)
    compact(folder.url, "--target-size", size * 5 // 2, *flags)
    assert (len(dredge("iceberg", "inspect", folder.url)["snapshots"]) > 9) == bool(flags)
    assert dredge("iceberg", "read", folder.url)["rows"] == 8


def test_undo_gives_steps_where_the_catalog_builds_the_metadata(java, catalog):
    location = java("random_history", "sales.undone", seed=1, count=8, **FILES)
    flags = ["--older-than", "0s", "--drop-unused", "--trash", "--apply"]
    expiry = dredge("iceberg", "expire", "sales.undone", *flags, *catalog)
    state = java("read_all", "sales.undone")["state"]
    (undone,) = dredge("undo", "sales.undone", expiry["run"], *catalog)["tables"]
    assert (undone["snapshots_restored"], java("read_all", "sales.undone")["state"]) == ([], state)
    assert any("register_table" in step and location in step for step in undone["steps"])


def test_undo_takes_a_folder_with_a_dot_in_its_name_for_a_folder(java, catalog, tmp_path, monkeypatch):
    table = tmp_path / "my.lake" / "table"
    java("random_history", table, seed=1, count=8, **FILES)
    expiry = dredge("iceberg", "expire", table, "--older-than", "0s", "--trash", "--apply")
    monkeypatch.chdir(tmp_path)
    (undone,) = dredge("undo", "my.lake", expiry["run"], *catalog)["tables"]
    assert undone["snapshots_restored"]


@pytest.mark.parametrize("seed", range(3))
def test_undo_puts_back_what_java_read_before(java, tmp_path, seed):
    table = tmp_path / "table"
    java("random_history", table, seed=seed, count=16, **FILES)
    before = java("read_all", table)["records"]
    expiry = dredge("iceberg", "expire", table, "--older-than", "0s", "--drop-unused", "--trash", "--apply")
    java("append", table, count=1, **FILES)
    later = java("read_all", table)["records"]
    (undone,) = dredge("undo", table, expiry["run"])["tables"]
    assert sorted(undone["snapshots_restored"]) == sorted(expiry["versions_lost"]) != []
    assert java("read_all", table)["records"] == before | later
    java("append", table, count=1, **FILES)


@pytest.mark.parametrize("seed", range(6))
def test_java_reads_any_history_after_its_manifests_are_merged(java, tmp_path, seed):
    table = tmp_path / "table"
    java("random_history", table, seed=seed, count=16, **FILES)
    before, head = java("read_all", table)["records"], in_pyiceberg(table).metadata.current_snapshot_id
    done = compact_manifests(table)
    assert java("read_all", table)["records"] == before | {str(done["snapshot_id"]): before[str(head)]}
    java("append", table, count=1, **FILES)
