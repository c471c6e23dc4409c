"""dredge.spark on two executor processes and MinIO."""

import functools
import json
from pathlib import Path

import pytest

import dredge
import dredge.spark
import mishaps
from buckets import Folder
from cluster import two_executors
from delta_engines import deltalake_rows, open_table
from mixed_lake import make_delta
from tables import minio_options, write_small_files


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with two_executors(tmp_path_factory.mktemp("cluster")) as spark:
        spark.sparkContext.addPyFile(mishaps.__file__)
        yield spark


class Troubled(dredge.spark.Executors):
    def __init__(self, spark, folder: Path):
        super().__init__(spark)
        self.folder = folder

    def map(self, function, tasks):
        return super().map(functools.partial(mishaps.troubled, function, self.folder), tasks)

    def executors(self):
        return {path.name.split("-")[1] for path in self.folder.glob("ran-*")}


def test_a_table_is_rewritten_by_group_though_tasks_die_and_repeat(cluster, s3_folder, tmp_path):
    write_small_files(s3_folder, appends=3, partitions=6)
    rows, version = deltalake_rows(s3_folder), open_table(s3_folder).version()
    workers = Troubled(cluster, tmp_path)
    table = dredge.DeltaTable(s3_folder, storage_options=minio_options(), workers=workers)
    receipt = table.compact(conditional_writers=True, apply=True)

    assert (receipt.files_in, receipt.files_out, receipt.version) == (18, 6, version + 1)
    assert deltalake_rows(s3_folder) == rows
    assert len(workers.executors()) >= 2
    assert (tmp_path / "kill-executor").exists()
    # What the lost tries wrote is for a vacuum.
    assert len(table.vacuum(retention="0s", force=True, apply=True).files) >= 18 + 12
    assert deltalake_rows(s3_folder) == rows


def test_a_sweep_is_spread_by_table_and_keeps_what_a_clone_needs(cluster, s3_folder, tmp_path):
    for name in "a", "b", "source":
        make_delta(tmp_path / "lake" / name, 4)
    write_small_files(tmp_path / "lake/small", appends=5, partitions=2)
    folder = Folder("s3")
    log = (tmp_path / "lake/source/_delta_log" / f"{0:020}.json").read_text()
    (needed,) = (action["add"]["path"] for action in map(json.loads, log.splitlines()) if "add" in action)
    (tmp_path / "lake/clone/_delta_log").mkdir(parents=True)
    (tmp_path / "lake/clone/_delta_log" / f"{0:020}.json").write_text(
        log.replace(needed, f"{folder.url}/source/{needed}")
    )
    folder.upload(tmp_path / "lake")
    (policy := tmp_path / "policy.toml").write_text(
        "format_version = 1\n[defaults]\njobs = ['compact', 'vacuum']\nconditional_writers = true\n"
    )

    before = set(folder.contents())
    (tmp_path / "tries").mkdir()
    workers = Troubled(cluster, tmp_path / "tries")
    (workers.folder / "kill-executor").mkdir()
    receipt = dredge.Lake(folder.url, workers=workers).sweep(policy=policy, trash=True, apply=True)

    gone = before - set(folder.contents())
    assert {f"{Path(each['path']).name}/{file['path']}" for each in receipt.tables for file in each["files"]} == gone
    assert {name.split("/")[0] for name in gone} == {"a", "b", "source"}
    assert f"source/{needed}" not in gone
    assert len(workers.executors()) == 2
    assert len(open_table(f"{folder.url}/small").file_uris()) == 2
    for name in "a", "b", "source", "small":
        assert deltalake_rows(f"{folder.url}/{name}") == deltalake_rows(tmp_path / "lake" / name)
    assert dredge.Lake(folder.url).undo(receipt.run).bytes == receipt.trashed_bytes


def test_an_iceberg_table_in_a_catalog(cluster, postgres_catalog):
    postgres_catalog.create(appends=6)
    table = dredge.IcebergTable("db.t", catalog=postgres_catalog.flags[1], workers=dredge.spark.Executors(cluster))
    assert table.compact(apply=True).files_in == 6
    assert postgres_catalog.ids() == list(range(6))


def test_executors_that_lack_the_wheel_are_named_and_nothing_is_committed(cluster, s3_folder):
    class Stranded(dredge.spark.Executors):
        def map(self, function, tasks):
            def fail(_task):
                raise ModuleNotFoundError("No module named 'dredge'")

            return super().map(fail, tasks)

    write_small_files(s3_folder, partitions=1)
    with pytest.raises(dredge.IncompleteError, match="No module named 'dredge'") as failure:
        dredge.DeltaTable(s3_folder, workers=Stranded(cluster)).compact(no_writers=True, apply=True)
    assert len(failure.value.receipt.failed[0]["error"]) < 300
    assert open_table(s3_folder).version() == 3
