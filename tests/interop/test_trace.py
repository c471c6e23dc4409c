"""dredge trace on tables of deltalake and PyIceberg, and on the corpus's Hudi tables."""

import datetime
import decimal
import gzip
import json
import os
import random
import re
import shutil

import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, convert_to_deltalake, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog

from delta_engines import deltalake_rows
from engines import dredge, duckdb_connection, run_dredge
from erasure import assert_finds_every_copy, erase, files_with, follow, kinds_in, trace

# It sorts before every other address, so it is a bound, and it is short enough for Iceberg to keep whole.
ADA = "ada@example.com"
IS_ADA = f"email = '{ADA}'"


def people(first, count=50, with_ada=True):
    emails = [f"person{number}@example.com" for number in range(first, first + count)]
    emails[7] = ADA if with_ada else emails[7]
    return pa.table({"id": range(first, first + count), "email": emails, "city": ["Oslo", "Bergen"] * (count // 2)})


def by_deltalake(table):
    def run(statement):
        if deletion := re.match("DELETE FROM .*? WHERE (.*)", statement):
            DeltaTable(table).delete(deletion[1])
        else:
            DeltaTable(table).alter.set_table_properties(dict(re.findall("'(.*?)' = '(.*?)'", statement)))

    return run


def by_pyiceberg(catalog):
    def run(statement):
        table = catalog.load_table("db.t")
        if deletion := re.match("DELETE FROM `db`.`t` WHERE (.*)", statement):
            table.delete(deletion[1])
        else:
            kind, name = re.match("ALTER TABLE `db`.`t` DROP (TAG|BRANCH) `(.*)`", statement).groups()
            getattr(table.manage_snapshots(), f"remove_{kind.lower()}")(name).commit()

    return run


@pytest.fixture
def catalog(tmp_path):
    catalog = SqlCatalog("lake", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=f"file://{tmp_path}/lake")
    catalog.create_namespace("db")
    return catalog


def in_catalog(catalog):
    return "db.t", "--catalog", catalog.properties["uri"]


def without_ada(rows):
    return [row for row in rows if ADA not in row]


def test_a_delta_table_goes_from_a_request_to_clean(tmp_path):
    table = tmp_path / "it's a table"
    write_deltalake(table, people(0), configuration={"delta.enableChangeDataFeed": "true"})
    write_deltalake(table, people(100), mode="overwrite")
    dredge("delta", "vacuum", table, "--retention", "0s", "--force", "--trash", "--apply")
    write_deltalake(table, people(200), mode="append")
    DeltaTable(table).create_checkpoint()
    DeltaTable(table).update({"city": "'Hamar'"}, predicate="id = 207")
    (table / "_temporary/0").mkdir(parents=True)
    for stray in ("_temporary/0/part-0.parquet", "part-00000-orphan.parquet"):
        pq.write_table(people(300), table / stray)
    (table / "export.csv").write_text(f"id,email\n1,{ADA}\n")
    (table / "export.json.gz").write_bytes(gzip.compress(json.dumps({"email": ADA}).encode()))
    others, stored = without_ada(deltalake_rows(table)), sorted(table.rglob("*"))

    assert not trace(table, IS_ADA)["clean"]
    assert sorted(table.rglob("*")) == stored
    report = erase(table, "email", ADA, by_deltalake(table))

    places = {
        "live",
        "old_version",
        "change_data",
        "orphan",
        "leftover",
        "trash",
        "unknown_file",
        "statistics",
        "checkpoint",
    }
    assert kinds_in(report) == places
    assert sum(place["rows"] for place in report["found"] if place["kind"] == "live") == 2
    assert all(place["held_by"] and place["remedy"] for place in report["found"])
    assert deltalake_rows(table) == others


def test_the_predicate_of_the_latest_commit_is_found_and_goes(tmp_path):
    write_deltalake(tmp_path, pa.table({"email": ["aaa@example.com", ADA, "zed@example.com"]}))
    DeltaTable(tmp_path).delete(IS_ADA)
    dredge("delta", "vacuum", tmp_path, "--retention", "0s", "--force", "--apply")
    report = erase(tmp_path, "email", ADA, run_statement=pytest.fail)
    assert [(place["kind"], place["path"]) for place in report["found"]] == [("metadata", f"_delta_log/{1:020}.json")]
    assert len(deltalake_rows(tmp_path)) == 2


def test_a_partition_value_is_found_in_the_log_and_in_the_folders_name(tmp_path):
    write_deltalake(tmp_path, people(0, 10), partition_by=["email"])
    report = erase(tmp_path, "email", ADA, by_deltalake(tmp_path))
    assert kinds_in(report) == {"live", "partition_value"}
    assert not list(tmp_path.glob("email=ada*"))
    assert len(deltalake_rows(tmp_path)) == 9


@pytest.mark.parametrize("partition", [None, "city", "email"])
def test_an_iceberg_table_goes_from_a_request_to_clean(catalog, tmp_path, partition):
    table, folder = catalog.create_table("db.t", people(0).schema), tmp_path / "lake/db/t"
    if partition:
        with table.update_spec() as spec:
            spec.add_identity(partition)
    for first, ref in [(0, "create_tag"), (100, "create_branch"), (200, None)]:
        table.overwrite(people(first, 10)) if first else table.append(people(first, 10))
        if ref:
            getattr(table.manage_snapshots(), ref)(table.current_snapshot().snapshot_id, f"kept {first}").commit()
    table.overwrite(people(300, 10))
    pq.write_table(people(400), folder / "data/orphan.parquet")

    report = erase(folder, "email", ADA, by_pyiceberg(catalog), *in_catalog(catalog))

    assert kinds_in(report) >= {"live", "tag", "branch", "old_version", "orphan"}
    assert ("partition_value" if partition == "email" else "statistics") in kinds_in(report)
    tagged = next(place for place in report["found"] if place["kind"] == "tag")
    assert (tagged["held_by"], tagged["remedy"][0]) == ("tag 'kept 0'", "ALTER TABLE `db`.`t` DROP TAG `kept 0`")
    assert sorted(catalog.load_table("db.t").scan().to_arrow()["id"].to_pylist()) == [
        300,
        301,
        302,
        303,
        304,
        305,
        306,
        308,
        309,
    ]


def test_an_iceberg_table_whose_every_row_is_erased(catalog, tmp_path):
    catalog.create_table("db.t", people(0).schema).append(people(0).slice(7, 1))
    erase(tmp_path / "lake/db/t", "email", ADA, by_pyiceberg(catalog), *in_catalog(catalog))
    assert len(catalog.load_table("db.t").scan().to_arrow()) == 0


def test_renamed_and_dropped_columns_are_traced(catalog, tmp_path):
    table = catalog.create_table("db.t", people(0).schema)
    table.append(people(0))
    with table.update_schema() as schema:
        schema.rename_column("email", "address")
    assert "live" in kinds_in(trace("db.t", f"address = '{ADA}'", *in_catalog(catalog)[1:]))
    with table.update_schema() as schema:
        schema.delete_column("address")
    with table.update_schema() as schema:
        schema.add_column("address", table.schema().find_type("city"))
    report = erase(tmp_path / "lake/db/t", "address", ADA, pytest.fail, *in_catalog(catalog))
    assert "dropped_column" in kinds_in(report)
    assert len(catalog.load_table("db.t").scan().to_arrow()) == 50


def test_a_place_that_was_not_named_keeps_it_from_being_clean(catalog, tmp_path):
    elsewhere = tmp_path / "elsewhere"
    table = catalog.create_table("db.t", people(0).schema, properties={"write.data.path": f"file://{elsewhere}"})
    table.append(people(0, with_ada=False))
    name, *flags = in_catalog(catalog)
    report = trace(name, IS_ADA, *flags)
    assert (report["clean"], report["found"], [gap["path"] for gap in report["unexamined"]]) == (
        False,
        [],
        [str(elsewhere)],
    )
    assert f"--data-location {elsewhere}" in report["unexamined"][0]["remedy"][0]
    assert trace(name, IS_ADA, *flags, "--data-location", elsewhere)["clean"]
    pq.write_table(people(0), elsewhere / "orphan.parquet")
    assert kinds_in(trace(name, IS_ADA, *flags, "--data-location", elsewhere)) == {"orphan"}


@pytest.fixture
def clean_table(tmp_path):
    write_deltalake(tmp_path, people(0, with_ada=False))
    assert trace(tmp_path, IS_ADA, "--strict")["clean"]
    return tmp_path


def test_a_dictionary_entry_that_no_row_uses_is_found_outside_the_bounds(tmp_path):
    emails = pa.DictionaryArray.from_arrays(pa.array([1, 2, 1], pa.int32()), [ADA, "x@example.com", "y@example.com"])
    pq.write_table(pa.table({"email": emails}), tmp_path / "part-0.parquet", store_schema=False)
    convert_to_deltalake(tmp_path)
    report = erase(tmp_path, "email", ADA, pytest.fail)
    assert [(place["kind"], place["rows"]) for place in report["found"]] == [("dictionary", 0)]
    assert len(deltalake_rows(tmp_path)) == 3


def write_avro(file):
    schema = {"type": "record", "name": "r", "fields": [{"name": "contact", "type": "string"}]}
    with file.open("wb") as out:
        fastavro.writer(out, schema, [{"contact": ADA}], codec="deflate")


STRAYS = {
    "another column": lambda file: pq.write_table(pa.table({"notes": [[f"write to {ADA} today"]]}), file),
    "a footer": lambda file: pq.write_table(people(0, with_ada=False).replace_schema_metadata({"by": ADA}), file),
    "avro": write_avro,
    "an escape in a URL": lambda file: file.write_text("https://example.com/?to=ada%40example.com"),
    "across two windows": lambda file: file.write_text(" " * ((8 << 20) - 5) + ADA),
}


@pytest.mark.parametrize("stray", STRAYS)
def test_the_value_is_found_in_a_stray_file(clean_table, stray):
    STRAYS[stray](clean_table / "stray")
    report = trace(clean_table, IS_ADA)
    assert ([place["path"] for place in report["found"]], report["unexamined"]) == (["stray"], [])
    dredge("trace", clean_table, "--where", IS_ADA, "--strict", status=1)


UNREADABLE = {
    "orc": lambda file: pyarrow.orc.write_table(people(0), file, compression="zlib"),
    "utf-16": lambda file: file.write_text(ADA, encoding="utf-16"),
    "a cut file": lambda file: (pq.write_table(people(0), file), os.truncate(file, 900)),
    "a link": lambda file: file.symlink_to(file.parent / "_delta_log"),
}


@pytest.mark.parametrize("stray", UNREADABLE)
def test_a_file_that_cannot_be_read_keeps_it_from_being_clean(clean_table, stray):
    UNREADABLE[stray](clean_table / "stray")
    report = trace(clean_table, IS_ADA)
    assert (report["clean"], [gap["path"] for gap in report["unexamined"]]) == (False, ["stray"])
    follow(report["steps"], pytest.fail)
    assert trace(clean_table, IS_ADA)["clean"]


def test_a_damaged_live_file_is_a_gap_that_no_step_deletes(clean_table):
    os.truncate(next(clean_table.glob("*.parquet")), 100)
    report = trace(clean_table, IS_ADA)
    assert (report["clean"], len(report["unexamined"]), report["steps"]) == (False, 1, [])


def test_other_peoples_values_do_not_keep_it_from_being_clean(clean_table):
    (clean_table / "notes.txt").write_text(f"nevada@example.com {ADA}pany, and 10000 is not 1000000")
    for where in (IS_ADA, "id = 1000", "city = 'Oslo' AND id = 1", "city = 'Bergen' AND id = 0"):
        if "AND" in where:
            (clean_table / "notes.txt").unlink(missing_ok=True)
        assert trace(clean_table, where)["clean"], where


def test_a_filter_that_does_not_fit_is_a_usage_error(clean_table):
    assert (
        "did you mean 'email'" in dredge("trace", clean_table, "--where", "emial = 'a'", status=2)["error"]["message"]
    )
    for flags in (["--where", "lower(email) = 'a'"], ["--where", "true"], []):
        dredge("trace", clean_table, *flags, status=2)
    assert "dredge tables" in run_dredge("trace", clean_table / "none", "--where", IS_ADA, status=1).stderr


@pytest.mark.parametrize("dictionaries", [False, True])
def test_a_page_index_hides_no_row(tmp_path, dictionaries):
    ids = [None if 40_000 <= number < 43_000 or number % 97 == 0 else number for number in range(90_000)]
    rows = pa.table({"id": ids, "note": [key and "x" * (key % 3 * 40) + f"{key:06}" for key in ids]})
    write_deltalake(tmp_path, rows.slice(0, 0))
    layout = {"max_rows_per_page": 1000, "row_group_size": 60_000, "use_dictionary": dictionaries}
    pq.write_table(rows, tmp_path / "part-0.parquet", write_page_index=True, compression="none", **layout)
    wheres = [f"id = {key}" for key in (1, 999, 1000, 41_000, 43_000, 59_999, 60_000, 89_999)]
    wheres += ["id IS NULL", "id != 5", "id >= 59990 AND id < 60010", "id IN (7, 70000)", f"note = '{'x' * 80}070001'"]
    with duckdb_connection() as connection:
        for where in wheres:
            (count,) = connection.execute(f"select count(*) from '{tmp_path}/part-0.parquet' where {where}").fetchone()
            assert sum(place["rows"] for place in trace(tmp_path, where)["found"]) == count, where


def test_the_rows_that_it_counts_are_duckdbs(tmp_path):
    draw = random.Random(1)
    values = {
        "small": [-1, 0, 7, None],
        "big": [0, 2**40, -(2**40), None],
        "real": [-0.5, 0.0, 2.25, None],
        "word": ["", "a", "it's", "Åse", None],
        "cost": [decimal.Decimal("1.50"), decimal.Decimal("-20.00"), None],
        "day": [datetime.date(2025, 3, 31), datetime.date(1999, 1, 1), None],
    }
    schema = pa.schema(
        zip(values, [pa.int32(), pa.int64(), pa.float64(), pa.string(), pa.decimal128(9, 2), pa.date32()], strict=True)
    )
    for _ in range(6):
        columns = {name: draw.choices(draw.sample(choices, 2), k=40) for name, choices in values.items()}
        write_deltalake(tmp_path, pa.table(columns, schema), mode=draw.choice(["append", "overwrite"]))

    def condition():
        name = draw.choice(list(values))
        value = draw.choice(values[name])
        literal = "'" + str(value).replace("'", "''") + "'" if name in ("word", "day") else value
        return f"{name} IS NULL" if value is None else f"{name} {draw.choice(['=', '=', '<', '>=', '!='])} {literal}"

    with duckdb_connection() as connection:
        for _ in range(60):
            where = draw.choice(["{}", "{} AND {}", "{} OR {}", "({} OR {}) AND {}"]).format(
                condition(), condition(), condition()
            )
            files = f"read_parquet('{tmp_path}/*.parquet', filename = true)"
            query = f"select parse_filename(filename), count(*) from {files} where {where} group by all"
            counted = {place["path"]: place["rows"] for place in trace(tmp_path, where)["found"] if place["rows"]}
            assert counted == dict(connection.execute(query).fetchall()), where


def test_on_a_store(store, tmp_path):
    write_deltalake(tmp_path, people(0))
    write_deltalake(tmp_path, people(100, with_ada=False), mode="overwrite")
    store.upload(tmp_path)
    report = trace(store.url, IS_ADA)
    assert_finds_every_copy(report, ADA, tmp_path)
    follow([step.replace(" touch ", " touch --no-writers ") for step in report["steps"]], pytest.fail)
    assert trace(store.url, IS_ADA)["found"] == []
    assert not files_with(ADA, store.download(tmp_path / "after"))


def test_a_bucket_that_keeps_old_versions_is_never_clean(s3_folder, s3, clean_table):
    bucket = "versions-" + s3_folder[-12:]
    s3.create_bucket(Bucket=bucket)
    s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    for file in filter(os.path.isfile, clean_table.rglob("*")):
        s3.upload_file(str(file), bucket, f"t/{file.relative_to(clean_table)}")
    report = trace(f"s3://{bucket}/t", IS_ADA)
    assert (report["clean"], report["found"]) == (False, [])
    assert "version" in report["unexamined"][0]["reason"]


def test_every_copy_in_the_corpus_of_hudi_is_found(unpack_corpus, tmp_path):
    kinds = set()
    for table in sorted(unpack_corpus("hudi").glob("[cm]o[wr]_*")):
        dredge("hudi", "read", table, "-o", tmp_path / "rows.parquet")
        rows = pq.read_table(tmp_path / "rows.parquet")
        texts = [
            field.name for field in rows.schema if field.type == pa.string() and not field.name.startswith("_hoodie")
        ]
        column = max(texts, key=lambda name: min((len(text or "") for text in rows[name].to_pylist()), default=0))
        for value in [*sorted(set(rows[column].drop_null().to_pylist()))[:3], "nobody at all"]:
            report = trace(table, f"{column} = '{value}'")
            # The bytes of a shorter one turn up by chance.
            if len(value) > 3:
                assert_finds_every_copy(report, value, table)
            kinds |= kinds_in(report)
        has_metadata_table = (table / ".hoodie/metadata").exists()
        assert [gap["path"] for gap in report["unexamined"]] == [".hoodie/metadata"] * has_metadata_table, table.name
        shutil.rmtree(table / ".hoodie/metadata", ignore_errors=True)
        assert trace(table, f"{column} = 'nobody at all'")["clean"], table.name
    assert kinds >= {"live", "old_version", "log_block"}
