"""doctor's account of every byte, its dates, and what the command tells someone who is new to it."""

import html.parser
import os
import shutil
import time

import pytest

from delta_engines import age, deltalake_rows
from engines import dredge, run_dredge
from erasure import follow
from mixed_lake import iceberg_rows, keep_as_path_table, make_delta, make_iceberg, open_iceberg

PARTS = ["live", "metadata", "history", "reclaimable", "held", "trash", "leftover", "outside", "left_out"]


def stored_bytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def stage(table, name, size, days):
    attempt = table / name / "0" / "part-0.parquet"
    attempt.parent.mkdir(parents=True)
    attempt.write_bytes(b"x" * size)
    age(attempt.parent, days)


def test_the_parts_add_up_to_a_listing_of_every_corpus(unpack_corpus, corpus, tmp_path):
    for name in ("delta", "hudi"):
        unpack_corpus(name)
    make_iceberg(tmp_path / "events", 4)
    make_delta(tmp_path / "orders", 5)
    dredge("delta", "vacuum", tmp_path / "orders", "--trash", "--apply")
    stage(tmp_path / "orders", "_temporary", 5_000, 90)
    (tmp_path / "export.csv").write_bytes(b"x" * 777)
    report = dredge("doctor", tmp_path, "--price", "0.023")
    account = report["account"]
    assert sum(account[f"{part}_bytes"] for part in PARTS) == account["total_bytes"] == stored_bytes(tmp_path)
    assert account["leftover_bytes"] >= 5_000
    assert account["outside_bytes"] >= 777
    assert account["trash_bytes"] >= 1_000
    assert sum(held["bytes"] for held in account["held"]) == account["held_bytes"]
    assert report["monthly_cost"]["total"] == pytest.approx(0.023 * account["total_bytes"] / 2**30)


def test_leftovers_are_reported_and_go_only_on_request_once_old(tmp_path):
    make_delta(tmp_path / "old", 4)
    make_delta(tmp_path / "running", 4)
    stage(tmp_path / "old", "_temporary", 5_000_000, 90)
    stage(tmp_path / "running", "_temporary", 300, 0)
    stage(tmp_path / "old", "_mine", 200, 90)
    assert [table["leftover_bytes"] for table in dredge("doctor", tmp_path)["tables"]] == [5_000_000, 300]
    assert dredge("delta", "leftovers", tmp_path / "old")["bytes"] == 5_000_000
    dredge("sweep", tmp_path, "--apply")
    assert dredge("sweep", tmp_path, "--jobs", "leftovers", "--apply")["freed_bytes"] == 5_000_000
    assert sorted(str(path.parent.relative_to(tmp_path)) for path in tmp_path.glob("*/_*/0")) == [
        "old/_mine",
        "running/_temporary",
    ]


def readable_since(table):
    return dredge("doctor", table)["tables"][0]["readable_since"]


def test_iceberg_reads_from_readable_since_though_an_older_tag_remains(tmp_path):
    written = make_iceberg(tmp_path, 5, as_path_table=False)
    written.manage_snapshots().create_tag(written.snapshots()[0].snapshot_id, "quarter").commit()
    keep_as_path_table(tmp_path, written)
    dredge("sweep", tmp_path, "--apply")
    assert len(open_iceberg(tmp_path).snapshots()) < len(written.snapshots())
    dredge("iceberg", "read", tmp_path, "--as-of", readable_since(tmp_path))


def test_delta_reads_from_readable_since_after_a_vacuum(tmp_path):
    make_delta(tmp_path, 6)
    dredge("delta", "vacuum", tmp_path, "--apply")
    since = readable_since(tmp_path)
    assert dredge("delta", "inspect", tmp_path, "--as-of", since)["version"] == 3
    assert dredge("delta", "read", tmp_path, "--as-of", since)["rows"] == len(deltalake_rows(tmp_path, 3))


def test_hudi_reads_from_readable_since(unpack_corpus):
    dated = [table for table in dredge("doctor", unpack_corpus("hudi"))["tables"] if table["readable_since"]]
    assert len(dated) > 5
    for table in dated:
        assert dredge("hudi", "read", table["path"], "--as-of", table["readable_since"])["rows"] > 0


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, _):
        self.tags.append(tag)

    def handle_data(self, text):
        self.texts.append(text)


def test_the_report_of_a_thousand_tables_names_each_as_text(tmp_path):
    make_delta(tmp_path / "first", 4)
    names = [f"t{number}" for number in range(999)] + ['<img src=x onerror="alert(1)">']
    for name in names:
        shutil.copytree(tmp_path / "first", tmp_path / "lake" / name, copy_function=os.link)
    run_dredge("doctor", tmp_path / "lake", "--html", tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_text())
    assert set(names) <= set(page.texts)
    assert "img" not in page.tags


def test_the_line_that_undoes_a_sweep_can_be_pasted_and_comes_only_when_something_moved(tmp_path):
    lake = tmp_path / "the lake's folder"
    make_delta(lake / "orders", 5)
    make_iceberg(lake / "events", 4)
    before = iceberg_rows(open_iceberg(lake / "events"))
    output = run_dredge("sweep", lake, "--trash", "--apply").stdout
    assert "undo" not in run_dredge("sweep", lake, "--trash", "--apply").stdout
    follow([output[output.index("dredge undo") :].splitlines()[0]], print)
    assert (lake / "orders/part-orphan.parquet").exists()
    assert iceberg_rows(open_iceberg(lake / "events")) == before


def test_a_log_that_waits_for_a_newer_commit_is_not_sent_to_checkpoint(tmp_path):
    make_delta(tmp_path, 3)
    dredge("delta", "cleanup", tmp_path, "--apply")
    assert "delta checkpoint" not in run_dredge("delta", "cleanup", tmp_path).stdout


def test_verbose_output_names_kept_files_and_stays_narrow(tmp_path):
    make_delta(tmp_path / "orders", 5)
    (tmp_path / "orders/part-just-written.parquet").write_bytes(b"x")
    (tmp_path / "orders/.part-orphan.parquet.crc").write_bytes(b"x")
    age(tmp_path / "orders", 0)
    os.utime(tmp_path / "orders/part-just-written.parquet", (time.time() + 3600,) * 2)
    assert "part-just-written.parquet" in run_dredge("delta", "vacuum", tmp_path / "orders", "-v").stdout
    output = run_dredge("sweep", tmp_path, "-v").stdout
    assert max(map(len, output.splitlines())) <= 120
    assert output.index(" part-orphan.parquet") < output.index(".part-orphan.parquet.crc")


def test_a_preview_tells_of_checkpoints_and_of_hadoops_writers(tmp_path):
    make_delta(tmp_path / "orders", 5)
    make_iceberg(tmp_path / "events", 4)
    preview = run_dredge("sweep", tmp_path)
    assert "Would write a checkpoint" in preview.stdout
    assert "Hadoop" in preview.stderr


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["delta", "vacum", "t"], "vacuum"),
        (["delta", "vacuum", "t", "--dry-run"], "--apply"),
        (["delta", "vacuum", "t", "--retension", "7d"], "--retention"),
        (["vacuum", "t"], "delta vacuum"),
        ([], "sweep"),
    ],
)
def test_a_slip_gets_a_suggestion(words, hint):
    assert hint in run_dredge(*words, status=2).stderr


def test_strict_fails_for_a_table_that_cannot_be_read(tmp_path):
    make_delta(tmp_path, 5)
    for file in tmp_path.glob("*.parquet"):
        file.unlink()
    for command in (["doctor"], ["delta", "versions"]):
        run_dredge(*command, tmp_path)
        run_dredge(*command, tmp_path, "--strict", status=1)
