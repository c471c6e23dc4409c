"""The habits of other writers, which Iceberg's Java library reads and so Dredge must."""

import gzip
import json
import resource
import shutil
import subprocess
from pathlib import Path

import fastavro
import pyarrow as pa
import pytest

from engines import DREDGE, dredge
from test_iceberg_compact import compact_manifests, make_path_table, newest_metadata, read


@pytest.fixture
def table(tmp_path):
    return make_path_table(tmp_path, [pa.table({"id": [number]}) for number in (1, 2)])


def ids(table):
    return sorted(read(table)["id"].to_pylist())


def edit_avro(path, edit_schema=lambda schema: schema, edit_record=lambda record: record, codec="deflate"):
    with open(path, "rb") as file:
        reader = fastavro.reader(file)
        records = [edit_record(record) for record in reader]
    schema = edit_schema(json.loads(reader.metadata["avro.schema"]))
    header = {key: value for key, value in reader.metadata.items() if not key.startswith("avro.")}
    with open(path, "wb") as file:
        fastavro.writer(file, schema, records, codec=codec, metadata=header)


def edit_manifests(table, **edits):
    for manifest in (table / "metadata").glob("*-m0.avro"):
        edit_avro(manifest, **edits)
    edit_lists(table, edit_record=lambda row: row | {"manifest_length": Path(row["manifest_path"]).stat().st_size})


def edit_lists(table, **edits):
    for listing in (table / "metadata").glob("snap-*.avro"):
        edit_avro(listing, **edits)


def with_ids(respell):
    def edit(node):
        if isinstance(node, list):
            return [edit(item) for item in node]
        if not isinstance(node, dict):
            return node
        rest = {key: edit(value) for key, value in node.items() if key != "field-id"}
        return rest | (respell(node["field-id"]) if "field-id" in node else {})

    return edit


@pytest.mark.parametrize("respell", [lambda _: {}, lambda id: {"field-id": str(id)}], ids=["absent", "strings"])
def test_field_ids_that_are_absent_or_strings(table, respell):
    edit_manifests(table, edit_schema=with_ids(respell))
    edit_lists(table, edit_schema=with_ids(respell))
    assert len(dredge("iceberg", "scan", table, "--where", "id = 2")["files"]) == 1
    assert len(compact_manifests(table)["groups"]) == 1
    assert ids(table) == [1, 2]


def test_a_list_that_counts_too_many_files_in_a_whole_manifest(table):
    edit_lists(table, edit_record=lambda row: row | {"existing_files_count": 5})
    assert ids(table) == [1, 2]
    dredge("iceberg", "expire", table, "--older-than", "0s", "--apply")
    compact_manifests(table)
    assert ids(table) == [1, 2]


def test_a_field_that_dredge_does_not_know_is_carried(table):
    def with_field(schema):
        schema["fields"][-1]["type"]["fields"].append({"name": "novel", "type": "string", "field-id": 9000})
        return schema

    edit_manifests(
        table, edit_schema=with_field, edit_record=lambda row: row | {"data_file": row["data_file"] | {"novel": "kept"}}
    )
    (output,) = compact_manifests(table)["groups"][0]["outputs"]
    with open(table / output, "rb") as file:
        assert [entry["data_file"]["novel"] for entry in fastavro.reader(file)] == ["kept"] * 2


def test_metadata_that_lies_apart_from_the_location(table, tmp_path):
    apart = tmp_path / "catalog" / "t"

    def moved(text):
        return text.replace(f"{table}/metadata/", f"{apart}/metadata/")

    newest = newest_metadata(table)
    newest.write_text(moved(newest.read_text()))
    edit_lists(table, edit_record=lambda row: row | {"manifest_path": moved(row["manifest_path"])})
    shutil.move(table / "metadata", apart / "metadata")
    assert all(file["path"].startswith(f"{table}/data/") for file in dredge("iceberg", "scan", apart)["files"])
    assert ids(apart) == [1, 2]


@pytest.mark.parametrize("names", [("9-a", "10-b"), ("z", "a"), ("v2-ff", "v10-00"), ("00007-a", "00001-b")])
def test_a_guess_goes_by_what_the_files_say(table, names):
    newest = newest_metadata(table)
    metadata = json.loads(newest.read_text())
    older, newer = (table / "metadata" / f"{name}.metadata.json" for name in names)
    newer.write_text(json.dumps(metadata))
    older.write_text(json.dumps(metadata | {"last-updated-ms": metadata["last-updated-ms"] - 1}))
    newest.unlink()
    (table / "metadata" / "version-hint.text").unlink()
    found = dredge("iceberg", "inspect", table)
    assert (found["metadata_file"], found["guess"]) == (str(newer), True)


def test_metadata_that_outgrows_memory_never_aborts_a_sweep(table):
    newest = newest_metadata(table)
    text = newest.read_bytes()[:-1] + b', "more": [' + b"1," * (30 << 20) + b"1]}"
    newest.with_name("v1.gz.metadata.json").write_bytes(gzip.compress(text, 1))
    newest.unlink()

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1500 << 20,) * 2)

    command = [DREDGE, "sweep", table, "--apply", "--threads", "1", "--json"]
    result = subprocess.run(command, capture_output=True, preexec_fn=limit, check=False)
    assert (result.returncode in (0, 1), len(json.loads(result.stdout)["tables"])) == (True, 1)
