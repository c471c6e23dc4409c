"""One night on the same lake, by Spark's maintenance and by `dredge sweep --policy`. Needs DREDGE_TEST_SPARK=1."""

import os
import re
import time
from pathlib import Path

import polars as pl
import pyarrow as pa
import pytest
from deltalake import DeltaTable, QueryBuilder
from deltalake.exceptions import DeltaError

import nightly_jobs as jobs
import nightly_lake as lake
from engines import dredge
from hudi_scenarios import commits_of

pytestmark = pytest.mark.skipif(not os.environ.get("DREDGE_TEST_SPARK"), reason="set DREDGE_TEST_SPARK=1 to run Spark")

LATEST = "latest"


def by_spark(spark, source):
    return tuple(spark.sql(f"select count(*), sum(hash(*)) from {source}").first())


def logged_versions(folder):
    """Spark's cleanup leaves commits that no checkpoint precedes, and deltalake would read those alone."""
    log = folder / "_delta_log"
    first = min(int(file.name[:20]) for file in [*log.glob("0*.checkpoint.*"), *log.glob(f"{0:020}.json")])
    return [int(commit.stem) for commit in log.glob("*.json") if int(commit.stem) >= first]


def version_answers(name):
    """Of the versions that still have their data files and their vectors."""
    for version in logged_versions(lake.LAKE / name):
        table = DeltaTable(lake.LAKE / name, version=version)
        if not all(Path(file).exists() for file in table.file_uris()):
            continue
        try:
            rows = pa.table(QueryBuilder().register("t", table).execute("select * from t").read_all())
            yield (name, version), (len(rows), pl.DataFrame(rows).hash_rows().sum())
        except DeltaError as error:
            if not re.search("File not found: .*/deletion_vector_", str(error)):
                raise


def recent_delta_versions():
    """Each that was the latest at some time within the retention."""
    cutoff = time.time() - jobs.RETENTION_DAYS * 86_400
    for name in set(lake.DELTA) - {lake.CLONE}:
        commits = sorted((lake.LAKE / name / "_delta_log").glob("*.json"))
        old = sum(commit.stat().st_mtime < cutoff for commit in commits)
        yield from ((name, int(commit.stem)) for commit in commits[old - 1 :])


def delta_answers(spark):
    for name in lake.DELTA:
        if name != lake.CLONE:
            yield from version_answers(name)
        if name != lake.CLONE or all(file.exists() for file in jobs.files_of_clone() if file.suffix != ".crc"):
            yield (name, LATEST), by_spark(spark, lake.delta_name(name))


def iceberg_answers(spark):
    for name in lake.ICEBERG:
        yield (name, LATEST), by_spark(spark, name)
        for (snapshot,) in spark.sql(f"select snapshot_id from {name}.snapshots").collect():
            yield (name, snapshot), by_spark(spark, f"{name} version as of {snapshot}")
        for (ref,) in spark.sql(f"select name from {name}.refs").collect():
            yield (name, ref), by_spark(spark, f"{name} version as of '{ref}'")


def hudi_answers(hudi, wanted):
    for name, instant in wanted:
        query = {} if instant == LATEST else {"as.of.instant": instant}
        try:
            yield (name, instant), lake.hudi_table(hudi, name).fingerprint(query)
        except RuntimeError as error:
            # A compaction is a commit too, so it pushes the oldest out of those that are retained.
            if instant == LATEST or "cleaned up the timestamp of interest" not in str(error):
                raise


def answers(spark, hudi, instants):
    """What each retained version of each table holds."""
    jobs.forget_tables(spark)
    return dict([*delta_answers(spark), *iceberg_answers(spark), *hudi_answers(hudi, instants)])


def retained(after, original):
    kept = after.keys() & original.keys()
    assert {version: after[version] for version in kept} == {version: original[version] for version in kept}
    return kept


def test_a_sweep_does_sparks_night_and_every_retained_version_gives_the_same_rows(spark):
    lake.write_lake(spark)
    with lake.running_hudi() as hudi:
        lake.restore()
        before, needed_by_clone, recent = lake.files(), jobs.files_of_clone(), set(recent_delta_versions())
        instants = [
            (name, instant)
            for name in lake.HUDI
            for instant in [*commits_of(lake.LAKE / name)[-jobs.HUDI_COMMITS :], LATEST]
        ]
        original = answers(spark, hudi, instants)
        assert len({table for table, _ in original}) == 13

        jobs.maintain_delta(spark)
        jobs.maintain_iceberg(spark)
        jobs.maintain_hudi(hudi)
        theirs, kept_by_spark = jobs.result_since(before), retained(answers(spark, hudi, instants), original)

        lake.restore()
        receipt = dredge(*jobs.sweep_arguments())
        ours, kept_by_dredge = jobs.result_since(before), retained(answers(spark, hudi, instants), original)

    assert sum(theirs.freed.values()) >= sum(before.values()) / 3
    assert kept_by_dredge >= kept_by_spark | recent | {(lake.CLONE, LATEST)}
    assert kept_by_dredge < original.keys()
    assert not ours.freed.keys() & needed_by_clone
    assert sum(ours.freed.values()) >= 0.95 * theirs.bytes_freed_apart_from(needed_by_clone)
    assert ours.live_files <= theirs.live_files
    assert len(ours.data_files - needed_by_clone) <= len(theirs.data_files)
    assert receipt["outcome"] == "done"
    assert dredge(*jobs.sweep_arguments())["outcome"] == "nothing_to_do"
