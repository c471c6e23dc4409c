"""What holds for every catalog. PyIceberg writes and reads, through real servers."""

import json
import random
import socket
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from pyiceberg.exceptions import CommitFailedException

from catalog_servers import PASSWORD, free_port
from engines import BUILD, DREDGE, dredge, run_dredge

POINTERS = ["sqlite", "postgres", "glue", "hive"]
ALL = [*POINTERS, "rest"]
SERVERS = ALL[1:]
NOW = ["--older-than", "0s"]
NOTHING_KEPT = {"history.expire.max-snapshot-age-ms": "1"}


@pytest.fixture
def real(request):
    return request.getfixturevalue(f"{request.param}_catalog")


def on(kinds):
    return pytest.mark.parametrize("real", kinds, indirect=True)


@on(ALL)
def test_the_engine_reads_and_appends_after_every_job(real):
    real.create()
    assert dredge("iceberg", "inspect", "db.t", *real.flags)["records"] == 4
    assert len(dredge("iceberg", "scan", "db.t", "--where", "id > 1", *real.flags)["files"]) == 2
    assert dredge("iceberg", "compact-manifests", "db.t", "--apply", *real.flags)["manifests_out"] == 1
    assert dredge("iceberg", "compact", "db.t", "--apply", *real.flags)["files_out"] == 1
    expiry = dredge("iceberg", "expire", "db.t", *NOW, "--apply", *real.flags)
    assert sum(file["path"].endswith(".parquet") for file in expiry["files"]) == 4
    assert dredge("iceberg", "orphans", "db.t", *NOW, "--force", "--apply", *real.flags)["files"] == []

    table = real.engine.load_table("db.t")
    assert (len(table.snapshots()), real.ids()) == (1, [0, 1, 2, 3])
    table.append(pa.table({"id": [4]}))
    assert real.ids() == [0, 1, 2, 3, 4]
    assert dredge("iceberg", "read", "db.t", *real.flags)["rows"] == 5
    assert dredge("iceberg", "inspect", "db.absent", *real.flags, status=1)["error"]["kind"] == "not_found"


@on(POINTERS)
def test_the_pointer_laws_hold(real):
    real.create(appends=0)
    laws = subprocess.run([BUILD / "tests/driver_pointer_laws", real.flags[1], "db.t"], capture_output=True, text=True)
    assert (laws.stdout, laws.returncode) == ("", 0), laws.stderr


@on(POINTERS)
def test_a_saved_sweep_is_applied_and_undone(real, tmp_path):
    real.engine.create_namespace("more")
    names = ["db.a", "db.b", "db.c", "more.d"]
    firsts = {}
    for name in names:
        table = real.create(name, appends=1, **NOTHING_KEPT)
        firsts[name] = table.current_snapshot().snapshot_id
        table.overwrite(pa.table({"id": [7]}))
    assert [table["name"] for table in dredge("tables", *real.flags)["tables"]] == names
    doctor = run_dredge("doctor", *real.flags, "--html", tmp_path / "report.html")
    assert f"--catalog {real.flags[1][:5]}" in doctor.stdout

    plan = tmp_path / "plan.json"
    dredge("sweep", *real.flags, "--namespace", "db", "--trash", "--save-plan", plan)
    assert PASSWORD not in doctor.stdout + doctor.stderr + plan.read_text() + (tmp_path / "report.html").read_text()
    swept = dredge("apply", plan, *real.flags)
    assert [len(real.engine.load_table(name).snapshots()) for name in names] == [1, 1, 1, 3]

    real.engine.load_table("db.a").append(pa.table({"id": [8]}))
    assert dredge("undo", "db.b", swept["run"], *real.flags)["tables"][0]["snapshots_restored"]
    assert len(dredge("undo", real.warehouse, swept["run"], *real.flags)["tables"]) == 2
    assert [real.ids(name, firsts[name]) for name in names] == [[0]] * 4
    assert real.ids("db.a") == [7, 8]


@on(SERVERS)
def test_planning_a_sweep_asks_once_about_each_table(real):
    names = [f"db.table{number}_" for number in range(3)]
    for name in names:
        real.create(name, appends=2, **NOTHING_KEPT)
    requests = []
    with real.over_a_line(lambda sent: bool(requests.append(sent))) as flags:
        assert dredge("sweep", *flags, "--exclude", names[0])["bytes"] > 0
    singles = [sent for sent in requests if sent.count(b"table0_") + sent.count(b"table1_") + sent.count(b"table2_")]
    assert len([sent for sent in singles if b"get_table_objects" not in sent]) == 3


@on(SERVERS)
def test_after_a_lost_reply_a_reload_decides(real):
    real.create()
    commits = []

    def loses_reply(sent):
        commits.extend([sent] * (real.commit_mark in sent))
        return real.commit_mark in sent

    with real.over_a_line(loses_reply) as flags:
        assert dredge("iceberg", "compact", "db.t", "--apply", *flags)["files_out"] == 1
    assert (len(commits), real.ids()) == (1, [0, 1, 2, 3])

    commits.clear()
    with real.over_a_line(lambda sent: loses_reply(sent) or bool(commits)) as flags:
        failed = dredge("iceberg", "expire", "db.t", *NOW, "--apply", "--catalog-timeout", "3s", *flags, status=1)
    assert (failed["error"]["kind"], len(commits), real.ids()) == ("unknown_outcome", 1, [0, 1, 2, 3])
    left = dredge("iceberg", "expire", "db.t", *real.flags)["files"]
    assert sum(file["path"].endswith(".parquet") for file in left) == 4


@on(SERVERS)
def test_a_catalog_that_is_down_or_silent_is_named(real):
    real.create(**NOTHING_KEPT)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for port in (free_port(), silent.getsockname()[1]):
            with real.moved_to(port) as flags:
                done = run_dredge("sweep", real.warehouse, "--apply", "--catalog-timeout", "200ms", *flags, status=1)
            assert (f"127.0.0.1:{port}" in done.stderr, PASSWORD in done.stderr) == (True, False), done.stderr
            assert len(done.stderr.splitlines()) == 1
    assert len(real.engine.load_table("db.t").snapshots()) == 4


def append_each(real, ids):
    for number in ids:
        time.sleep(0.5 if number % 20 == 0 else 0)  # So that Dredge wins some races.
        for tries_left in reversed(range(50)):
            try:
                real.engine.load_table("db.t").append(pa.table({"id": [number]}))
                break
            except (CommitFailedException, FileNotFoundError):
                # An expiry may take the manifests of the head that it started from.
                if not tries_left:
                    raise


@on(ALL)
def test_no_append_is_lost_in_a_race(real):
    real.create(appends=2, **{"commit.retry.min-wait-ms": "10"})
    dice, outcomes = random.Random(1), Counter()
    jobs = [["compact"], ["compact-manifests"], ["expire", *NOW, "--keep-last", "10"]]

    def loses_reply(sent):
        is_lost = dice.random() < (0.4 if real.commit_mark in sent else 0.02)
        outcomes["lost commits"] += is_lost and real.commit_mark in sent
        return is_lost

    with ThreadPoolExecutor(1) as pool, real.over_a_line(loses_reply) as flags:
        appending = pool.submit(append_each, real, range(2, 202))
        while not appending.done() or outcomes["done"] < 10:
            job = [DREDGE, "iceberg", *dice.choice(jobs), "db.t", "--apply", "--json", *flags]
            result = json.loads(subprocess.run(job, capture_output=True, check=False).stdout)
            outcomes[result["error"]["kind"] if "error" in result else "done"] += 1
        appending.result()
    print(outcomes)
    assert set(outcomes) <= {"done", "lost commits", "conflict", "unknown_outcome", "io"}
    assert real.ids() == list(range(202))
    assert dredge("iceberg", "compact", "db.t", "--apply", *real.flags)["failed"] == []
    dredge("iceberg", "orphans", "db.t", *NOW, "--force", "--apply", *real.flags)
    table = real.engine.load_table("db.t")
    assert all(real.ids(snapshot=snapshot.snapshot_id) for snapshot in table.snapshots()[-10:])
    assert real.ids() == list(range(202))
    assert int(table.metadata_location.rpartition("/")[2][:5]) > 204, "Dredge never won a race"
