"""The tier commands end to end: on folders, on MinIO, and under kill -9."""

import json
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import boto3
import pytest

from engines import DREDGE, dredge, run_dredge


def make_tree(folder, count, largest, seed=1):
    rng = random.Random(seed)
    tree = {f"d{n % 3}/é {n:03}": rng.randbytes(rng.randrange(largest)) for n in range(count)} | {"empty": b""}
    for name, content in tree.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return tree


def fetch(volume, *flags):
    out = volume.parent / "out"
    shutil.rmtree(out, ignore_errors=True)
    dredge("tier", "get", volume, "data", out, *flags)
    return {str(path.relative_to(out)): path.read_bytes() for path in out.rglob("*") if path.is_file()}


def listed_bytes(volume, prefix="1"):
    """The size of the objects, or of the files with another prefix, as the store itself lists them."""
    sizes = {}
    for location in dredge("tier", "status", volume)["tier"]["locations"]:
        if location.startswith("s3://"):
            bucket, folder = location.removeprefix("s3://").split("/", 1)
            listing = boto3.client("s3").list_objects_v2(Bucket=bucket, Prefix=folder)
            sizes |= {item["Key"]: item["Size"] for item in listing["Contents"]}
        else:
            sizes |= {str(path): path.stat().st_size for path in Path(location).rglob("*") if path.is_file()}
    return sum(size for name, size in sizes.items() if Path(name).name.startswith(prefix))


@pytest.fixture(params=["cold", "warm", "s3"])
def volume(request, tmp_path):
    if request.param == "warm":
        tier = ["--warm", ", ".join(str(tmp_path / f"site{n}") for n in range(6))]
    else:
        tier = ["--cold", request.getfixturevalue("s3_folder") if request.param == "s3" else tmp_path / "cold"]
    dredge("tier", "create", tmp_path / "vol", *tier, "--object-size", "128KiB")
    return tmp_path / "vol"


def test_life_cycle(volume, tmp_path):
    tree = make_tree(tmp_path / "in", 60, 60_000)
    total = sum(map(len, tree.values()))
    assert dredge("tier", "put", volume, tmp_path / "in", "data") == {"files": 61, "bytes": total, "skipped_paths": []}
    assert dredge("tier", "offload", volume)["bytes"] == 0
    assert dredge("tier", "offload", volume, "--all")["bytes"] == total
    assert not list((volume / "segments").iterdir())
    assert len(dredge("tier", "ls", volume, "data/d0")["files"]) == 20

    dredge("tier", "snapshot", "create", volume, "monday")
    kept = {name: content for name, content in tree.items() if name.startswith("d0") and name[-1] in "02468"}
    dredge("tier", "rm", volume, "data/d1", status=2)
    dredge("tier", "rm", volume, *(f"data/{name}" for name in tree.keys() - kept.keys()))
    dredge("tier", "truncate", volume, "data/d0/é 000", "1KiB")
    kept["d0/é 000"] = kept["d0/é 000"][:1024]
    assert dredge("tier", "compact", volume)["files"] == []
    assert fetch(volume, "--snapshot", "monday") == tree
    assert [each["files"] for each in dredge("tier", "snapshot", "ls", volume)["snapshots"]] == [61]
    dredge("tier", "snapshot", "rm", volume, "monday")

    assert dredge("tier", "config", volume, "--threshold", "0%")["threshold"] == 0
    plan = dredge("tier", "compact", volume, "--force-recall-expiry")
    assert "--apply" in run_dredge("tier", "compact", volume).stdout
    before = listed_bytes(volume)
    receipt = dredge("tier", "compact", volume, "--force-recall-expiry", "--apply")
    for field in ("objects_deleted", "objects_rewritten", "freed_bytes", "moved_bytes"):
        assert receipt[field] == plan[field] > 0
    status = dredge("tier", "status", volume)
    assert status["tier_bytes"] == listed_bytes(volume) == before - receipt["freed_bytes"]
    assert status["record_bytes"] == listed_bytes(volume, "record-") > 0
    assert (status["live_bytes"], status["local_bytes"], status["stale_bytes"]) == (sum(map(len, kept.values())), 0, 0)
    assert dredge("tier", "recall", volume)["bytes"] == status["live_bytes"]
    assert fetch(volume) == kept


def kill_once_it_writes(volume, rng, *arguments):
    """Starts a command, and kills it a moment after its first commit. Says whether it was still running."""
    log = volume / "index.db-wal"

    def last_commit():
        try:
            status = log.stat()
        except FileNotFoundError:
            return None
        return status.st_mtime_ns if status.st_size else None

    before = last_commit()
    with subprocess.Popen([DREDGE, "tier", *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and last_commit() in (before, None):
            time.sleep(0.001)
        time.sleep(rng.uniform(0, 0.01))
        process.kill()
    assert process.returncode in (0, -signal.SIGKILL)
    return process.returncode != 0


def test_kill_9_loses_and_leaks_nothing(volume, tmp_path):
    rng, kills = random.Random(3), 0
    dredge("tier", "config", volume, "--threshold", "0")
    for seed in range(2):
        tree = make_tree(tmp_path / "in", 150, 60_000, seed)
        kills += kill_once_it_writes(volume, rng, "put", volume, tmp_path / "in", "data")
        dredge("tier", "put", volume, tmp_path / "in", "data")
        kills += kill_once_it_writes(volume, rng, "offload", volume, "--all")
        dredge("tier", "offload", volume, "--all")
        doomed = rng.sample(sorted(tree), 50)
        dredge("tier", "rm", volume, *(f"data/{name}" for name in doomed))
        kills += kill_once_it_writes(volume, rng, "recall", volume)
        for _ in range(4):
            kills += kill_once_it_writes(volume, rng, "compact", volume, "--apply", "--force-recall-expiry")
        assert dredge("tier", "verify", volume)["ok"]
        dredge("tier", "compact", volume, "--apply", "--force-recall-expiry")
        status = dredge("tier", "status", volume)
        assert (status["tier_bytes"], status["stale_bytes"]) == (listed_bytes(volume), 0)
        assert not list((volume / "segments").iterdir())
        assert fetch(volume) == {name: content for name, content in tree.items() if name not in doomed}
    assert kills > 0


def tier_flags(volume):
    tier = dredge("tier", "status", volume)["tier"]
    return f"--{tier['kind']}", ",".join(tier["locations"])


def test_kill_9_and_a_lost_folder_leave_the_last_recorded_state(volume, tmp_path):
    rng, kills, flags = random.Random(4), 0, tier_flags(volume)

    def lose_folder(*states):
        """Recovers, which must give one of `states` but for the files that it names. Returns those."""
        shutil.rmtree(volume)
        kill_once_it_writes(volume, rng, "recover", volume, *flags, "--apply")
        if (volume / "dredge-volume").exists():
            shutil.rmtree(volume)
        report = dredge("tier", "recover", volume, *flags, "--apply")
        left_out = {name.removeprefix("data/") for name in report["not_offloaded"]}
        found = fetch(volume) if report["files"] else {}
        assert found in [{name: state[name] for name in state.keys() - left_out} for state in states]
        for snapshot in report["rescue_snapshots"]:
            dredge("tier", "snapshot", "rm", volume, snapshot)
        return left_out

    kept = {}
    for seed in range(2):
        tree = make_tree(tmp_path / "in", 200, 60_000, seed)
        dredge("tier", "put", volume, tmp_path / "in", "data")
        kills += kill_once_it_writes(volume, rng, "offload", volume, "--all")
        lose_folder(kept, tree)
        dredge("tier", "config", volume, "--threshold", "0")
        dredge("tier", "put", volume, tmp_path / "in", "data")
        dredge("tier", "offload", volume, "--all")
        kept = dict(rng.sample(sorted(tree.items()), 120))
        dredge("tier", "rm", volume, *(f"data/{name}" for name in tree.keys() - kept.keys()))
        for _ in range(1 + 2 * seed):
            kills += kill_once_it_writes(volume, rng, "compact", volume, "--apply")
        assert not lose_folder(tree, kept)
        kept = fetch(volume)
        dredge("tier", "compact", volume, "--apply")
        status = dredge("tier", "status", volume)
        assert (status["tier_bytes"], status["stale_bytes"]) == (listed_bytes(volume), 0)
        assert status["record_bytes"] == listed_bytes(volume, "record-")
    assert kills > 0


def test_a_drill_and_then_a_recovery(volume, tmp_path):
    tree, flags = make_tree(tmp_path / "in", 10, 200_000), tier_flags(volume)
    dredge("tier", "put", volume, tmp_path / "in", "data")
    dredge("tier", "put", volume, tmp_path / "in/d0/é 000", "only\nlocal")
    settings = dredge("tier", "config", volume, "--threshold", "7", "--recall-on-read", "OFF")
    dredge("tier", "offload", volume, "data")
    status = dredge("tier", "status", volume)

    preview = dredge("tier", "recover", tmp_path / "new", *flags)
    assert (preview["applied"], preview["files"], preview["as_of"]) == (False, 11, status["recorded"])
    assert preview["not_offloaded"] == ["only\nlocal"]
    assert [(each["id"], each["folder"]) for each in preview["volumes"]] == [(status["id"], str(volume))]
    shown = run_dredge("tier", "recover", tmp_path / "new", *flags).stdout
    assert all(part in shown for part in (" ago", "only\\", "--apply", status["id"]))
    assert not (tmp_path / "new").exists()

    dredge("tier", "recover", tmp_path / "drill", *flags, "--read-only", "--apply")
    assert fetch(tmp_path / "drill") == tree
    dredge("tier", "rm", tmp_path / "drill", "data/empty", status=3)
    dredge("tier", "compact", volume, "--apply")

    assert dredge("tier", "recover", tmp_path / "new", *flags, "--apply") == preview | {"applied": True}
    assert fetch(tmp_path / "new") == tree
    assert dredge("tier", "config", tmp_path / "new") == settings
    assert dredge("tier", "status", tmp_path / "new")["local_bytes"] == 0
    dredge("tier", "offload", volume, "--all", status=3)


@pytest.mark.parametrize("volume", ["warm"], indirect=True)
def test_recovering_from_locations_that_are_lost_shuffled_or_moved(volume, tmp_path):
    tree = make_tree(tmp_path / "in", 10, 200_000)
    dredge("tier", "put", volume, tmp_path / "in", "data")
    dredge("tier", "offload", volume, "--all")

    def recover(*sites, status=0):
        shutil.rmtree(volume, ignore_errors=True)
        locations = ",".join(str(tmp_path / site) for site in sites)
        return dredge("tier", "recover", volume, "--warm", locations, "--apply", status=status)

    for lost in "site1", "site4":
        shutil.rmtree(tmp_path / lost)
    missing = recover("site5", "site0", "site3", "site2")["missing_locations"]
    assert missing == [str(tmp_path / "site1"), str(tmp_path / "site4")]
    assert fetch(volume) == tree

    (tmp_path / "site3").rename(tmp_path / "moved")
    assert "give all 6" in recover("site0", "site2", "moved", "site5", status=2)["error"]["message"]
    recover("site0", "site2", "site5", status=1)
    assert not list(volume.iterdir())
    for mark in tmp_path.glob("*/*/dredge-tier"):
        mark.unlink()
    recover("spare0", "moved", "site5", "spare1", "site2", "site0")
    dredge("tier", "verify", volume, "--repair")
    shutil.rmtree(tmp_path / "site0")
    shutil.rmtree(tmp_path / "site2")
    assert fetch(volume) == tree


def test_mistakes_in_a_recovery_change_nothing(tmp_path):
    cold, new = tmp_path / "cold", tmp_path / "new"
    assert dredge("tier", "recover", new, "--cold", cold, "--apply", status=1)["error"]["kind"] == "not_found"
    for name in "one", "two":
        dredge("tier", "create", tmp_path / name, "--cold", cold)
    one, two = (dredge("tier", "status", tmp_path / name)["id"] for name in ("one", "two"))
    message = dredge("tier", "recover", new, "--cold", cold, "--apply", status=2)["error"]["message"]
    assert f"{one}, from {tmp_path / 'one'}, as of" in message
    assert two in message
    for flags in [], ["--cold", cold, "--volume", ""], ["--warm", f"{cold},{new}", "--volume", one]:
        dredge("tier", "recover", new, *flags, "--apply", status=2)
    dredge("tier", "recover", tmp_path / "two", "--cold", cold, "--volume", one, "--apply", status=1)
    dredge("tier", "recover", tmp_path, "--cold", cold, "--volume", one, "--apply", status=3)
    assert not new.exists()
    dredge("tier", "compact", tmp_path / "one", "--apply")

    new.mkdir()
    (new / "index.db").write_text("somebody's")
    dredge("tier", "recover", new, "--cold", cold, "--volume", one, "--apply", status=3)
    (new / "dredge-recovering").touch()
    assert dredge("tier", "recover", new, "--cold", f"{cold}/", "--volume", one.upper(), "--apply")["volume"] == one
    assert not (new / "dredge-recovering").exists()


@pytest.mark.parametrize("volume", ["warm"], indirect=True)
def test_repair_and_a_restored_copy(volume, tmp_path):
    tree = make_tree(tmp_path / "in", 10, 200_000)
    dredge("tier", "put", volume, tmp_path / "in", "data")
    shutil.copytree(volume, tmp_path / "copy")
    dredge("tier", "offload", volume, "--all")
    assert dredge("tier", "compact", tmp_path / "copy", "--apply", status=3)["error"]["kind"] == "refused"

    shutil.rmtree(tmp_path / "site0")
    for path in (tmp_path / "site2").glob("*/*"):
        path.write_bytes(path.read_bytes()[::-1])
    assert fetch(volume) == tree
    assert dredge("tier", "verify", volume, status=1)["lost_files"] == []
    assert "repaired" in run_dredge("tier", "verify", volume, "--repair").stdout
    assert dredge("tier", "verify", volume)["damage"] == []


@pytest.mark.parametrize("volume", ["cold"], indirect=True)
def test_watch_compacts_after_a_delete(volume, tmp_path):
    make_tree(tmp_path / "in", 5, 10_000)
    dredge("tier", "put", volume, tmp_path / "in", "data")
    dredge("tier", "offload", volume, "data")
    command = [DREDGE, "tier", "watch", volume, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watch:
        try:
            assert "Watching" in watch.stderr.readline()
            dredge("tier", "rm", volume, "-r", "data")
            assert "Freed" in watch.stderr.readline()
        finally:
            watch.terminate()
        assert json.load(watch.stdout)["runs"] == 1
    assert (watch.returncode, listed_bytes(volume)) == (0, 0)
    assert dredge("tier", "ls", volume) == {"files": []}


def test_mistakes_change_nothing(tmp_path):
    volume, cold = tmp_path / "vol", tmp_path / "cold"
    for flags in ([], ["--warm", f"{cold},{cold}2"], ["--cold", cold, "--object-size", "1"]):
        dredge("tier", "create", volume, *flags, status=2)
    dredge("tier", "create", volume, "--warm", f"{cold},{cold}/", "--scheme", "1+1", status=2)
    assert dredge("tier", "status", volume, status=1)["error"]["kind"] == "not_found"
    dredge("tier", "create", volume, "--cold", cold)
    dredge("tier", "create", volume, "--cold", cold, status=1)
    dredge("tier", "create", tmp_path, "--cold", cold, status=3)
    dredge("tier", "put", volume, tmp_path, "itself", status=3)
    dredge("tier", "get", volume, ".", volume, status=3)
    dredge("tier", "ls", volume, "typo", status=1)
    dredge("tier", "config", volume, "--threshold", "5", "--schedule", "often", status=2)
    assert dredge("tier", "config", volume)["threshold"] == 30
