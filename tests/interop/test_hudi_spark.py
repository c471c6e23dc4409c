"""Tables that Hudi's Spark bundle writes and reads back, for the cases that the corpus lacks.

They run only with DREDGE_TEST_SPARK=1.
"""

import json
import os

import pyarrow.parquet as pq
import pytest

import hudi_scenarios
from engines import dredge

pytestmark = pytest.mark.skipif(not os.environ.get("DREDGE_TEST_SPARK"), reason="set DREDGE_TEST_SPARK=1 to run Spark")

CASES = [
    ("0.15.0", "late_changes"),
    ("0.15.0", "archived"),
    ("1.0.2", "archived"),
    ("1.0.2", "replaced"),
    ("1.0.2", "partial"),
    ("1.0.2", "evolved"),
    ("1.1.1", "late_changes"),
    ("1.1.1", "evolved"),
    ("1.1.1", "update_before"),
]


def rows_in(path):
    table = pq.read_table(path)
    table = table.drop_columns([name for name in table.column_names if name == "_hoodie_operation"])
    return sorted(json.dumps(row, sort_keys=True, default=repr) for row in table.to_pylist(maps_as_pydicts="strict"))


def assert_same_rows(table, folder, flags, query):
    folder.mkdir()
    table.export(folder / "theirs", query)
    dredge("hudi", "read", table.path, *flags, "-o", folder / "ours.parquet")
    assert rows_in(folder / "ours.parquet") == rows_in(folder / "theirs"), flags


@pytest.mark.parametrize(("hudi", "scenario"), CASES, indirect=["hudi"], scope="session")
def test_agrees_with_spark(hudi, tmp_path, scenario):
    table = hudi.table(tmp_path / "table")
    past = getattr(hudi_scenarios, scenario)(table)

    shown = dredge("hudi", "inspect", table.path)
    assert shown["table_version"] == hudi.version
    assert any(instant["archived"] for instant in shown["timeline"]) == (scenario == "archived")
    assert any(group["compaction_pending"] for group in shown["file_groups"]) == (scenario == "late_changes")
    assert any(group["replaced"] for group in shown["file_groups"]) == (scenario == "replaced")
    release = ["--read-by", hudi.release]
    assert_same_rows(table, tmp_path / "snapshot", release, {})
    assert_same_rows(table, tmp_path / "base", ["--read-optimized"], {"hoodie.datasource.query.type": "read_optimized"})
    for instant in past:
        assert_same_rows(table, tmp_path / instant, [*release, "--as-of", instant], {"as.of.instant": instant})


@pytest.mark.parametrize("hudi", ["1.1.1"], indirect=True)
def test_release_one_reads_late_changes_of_version_six_as_dredge_does_by_default(hudi, tmp_path):
    table = hudi.table(tmp_path / "table", write_table_version=6, write_auto_upgrade=False)
    hudi_scenarios.late_changes(table)
    assert dredge("hudi", "inspect", table.path)["table_version"] == 6
    assert_same_rows(table, tmp_path / "snapshot", [], {})
