"""Tables that Hudi's Spark bundle writes and reads back, for the cases that the corpus lacks.

It takes about ten minutes, so it runs only with DREDGE_TEST_SPARK=1. The tables are kept in the build folder.
"""

import json
import os
import shutil
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from engines import BUILD, ROOT, dredge

pytestmark = pytest.mark.skipif(not os.environ.get("DREDGE_TEST_SPARK"), reason="set DREDGE_TEST_SPARK=1 to run Spark")

TABLE_VERSIONS = {"0.15.0": 6, "1.0.2": 8, "1.1.1": 9}
CASES = [
    ("0.15.0", "late_changes"),
    ("0.15.0", "archived"),
    ("1.0.2", "archived"),
    ("1.0.2", "replaced"),
    ("1.0.2", "partial"),
    ("1.0.2", "evolved"),
    ("1.1.1", "late_changes"),
]


def rows_in(path):
    rows = pq.read_table(path).to_pylist(maps_as_pydicts="strict")
    return sorted(json.dumps(row, sort_keys=True, default=repr) for row in rows)


@pytest.mark.parametrize(("release", "scenario"), CASES)
def test_agrees_with_spark(tmp_path, release, scenario):
    folder = BUILD / "hudi-spark" / release / scenario
    if not (folder / "done").exists():
        shutil.rmtree(folder, ignore_errors=True)
        # Release 0.15 lets a late delete remove a base row, and a late update undo a delete. Dredge follows 1.x.
        readers = ["1.1.1"] if (release, scenario) == ("0.15.0", "late_changes") else []
        for each in [release, *readers]:
            script = ROOT / "tests" / "interop" / "hudi_spark.py"
            subprocess.run([sys.executable, script, each, folder.parent, scenario], check=True)
        (folder / "done").touch()

    shown = dredge("hudi", "inspect", folder / "table")
    assert shown["table_version"] == TABLE_VERSIONS[release]
    assert any(instant["archived"] for instant in shown["timeline"]) == (scenario == "archived")
    assert any(group["compaction_pending"] for group in shown["file_groups"]) == (scenario == "late_changes")
    assert any(group["replaced"] for group in shown["file_groups"]) == (scenario == "replaced")
    for expected in sorted((folder / "expected").iterdir()):
        flags = {"snapshot": [], "read_optimized": ["--read-optimized"]}.get(expected.name, ["--as-of", expected.name])
        dredge("hudi", "read", folder / "table", *flags, "-o", tmp_path / "out.parquet")
        assert rows_in(tmp_path / "out.parquet") == rows_in(expected), expected.name
