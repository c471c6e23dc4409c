"""Planning a sweep of 1,000 small tables, beside a loop over deltalake and PyIceberg."""

import os
import shutil
import time
import warnings
from pathlib import Path

from delta_engines import DAY, open_table
from engines import BUILD
from harness import median_seconds, report, run_benchmarks
from mixed_lake import make_delta, make_iceberg, open_iceberg

GROUPS, PAIRS_PER_GROUP = 10, 50


def make_lake() -> Path:
    lake = BUILD / "bench-data" / "lake"
    if not (lake / "_made").exists():
        shutil.rmtree(lake, ignore_errors=True)
        warnings.simplefilter("ignore")
        for group in range(GROUPS):
            for number in range(PAIRS_PER_GROUP):
                make_delta(lake / str(group) / f"delta{number}", 5)
                make_iceberg(lake / str(group) / f"iceberg{number}", 3)
        (lake / "_made").touch()
    return lake


def plan_iceberg(folder: Path) -> int:
    """PyIceberg plans no deletes, so this walks the manifests of the two snapshots that stay."""
    table = open_iceberg(folder)
    needed = {table.metadata_location, str(folder / "metadata" / "version-hint.text")}
    for snapshot in table.snapshots()[-2:]:
        needed.add(snapshot.manifest_list)
        for manifest in snapshot.manifests(table.io):
            if manifest.manifest_path not in needed:
                needed.add(manifest.manifest_path)
                needed.update(entry.data_file.file_path for entry in manifest.fetch_manifest_entry(table.io))
    stored = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sum(path not in needed and os.stat(path).st_mtime < time.time() - 3 * DAY for path in stored)


def plan_with_rivals(lake: Path) -> int:
    """deltalake cannot preview a log cleanup, so the rivals do less than a sweep."""
    files = sum(len(open_table(table).vacuum(full=True)) for table in lake.glob("*/delta*"))
    return files + sum(map(plan_iceberg, lake.glob("*/iceberg*")))


def ours(root: Path) -> tuple[float, int]:
    run = run_benchmarks("lake", "plan_lake", {"DREDGE_BENCH_LAKE": root}, 9)["plan_lake"]
    return run["seconds"], int(run["files"])


if __name__ == "__main__":
    root = make_lake()
    (seconds, files), (tenth, _) = ours(root), ours(root / "0")
    expired_commits = 2 * GROUPS * PAIRS_PER_GROUP
    assert plan_with_rivals(root) + expired_commits == files
    rivals = median_seconds(lambda: plan_with_rivals(root), 3)
    report(
        "planning 1,000 tables: the rivals' loop / Dredge",
        rivals / seconds,
        f"{seconds:.3f} s; {rivals:.2f} s",
        at_least=10,
    )
    report("time per table at 1,000 tables / at 100", seconds / tenth / 10)
