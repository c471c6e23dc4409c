"""Has the command store one of everything. Each maker fills HOME, and returns the facts about it."""

import os
import random
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

from engines import BUILD, dredge
from mixed_lake import iceberg_rows, open_iceberg
from old_tables import POLICY, make_old_delta, make_old_iceberg
from servers import property_server
from stored import HOME, digest, digests

LAKE = HOME / "lake"
COMPACTION_STEPS = BUILD / "tests" / "driver_compaction_steps"


def plans():
    """A sweep's plan, and plans that delete nothing unless their saved settings are read."""
    make_old_delta(LAKE / "orders")
    make_old_delta(LAKE / "no_checkpoint", with_checkpoint=False)
    make_old_iceberg(LAKE / "events")
    century = "interval 5200 weeks"
    retentions = {"delta.logRetentionDuration": century, "delta.deletedFileRetentionDuration": century}
    delta = make_old_delta(HOME / "kept" / "delta", retentions)
    limits = {"history.expire.min-snapshots-to-keep": "100", "history.expire.max-snapshot-age-ms": str(10**13)}
    iceberg = make_old_iceberg(HOME / "kept" / "iceberg", limits)
    first_snapshot = open_iceberg(iceberg).snapshots()[0].snapshot_id

    commands = {
        "sweep": ["sweep", LAKE],
        "cleanup": ["delta", "cleanup", delta, "--retention", "30d"],
        "vacuum": ["delta", "vacuum", delta, "--retention", "30d", "--force", "--log-only"],
        "expire": ["iceberg", "expire", iceberg, "--older-than", "30d", "--keep-last", 2],
        "expire_by_id": ["iceberg", "expire", iceberg, "--expire-snapshot", first_snapshot],
        "orphans_to_trash": ["iceberg", "orphans", iceberg, "--older-than", "7d", "--trash"],
    }
    facts = {}
    for name, command in commands.items():
        shown = dredge(*command, "--save-plan", HOME / f"{name}.json")
        tables = shown.get("tables", [shown])
        facts[name] = {
            "trash": "--trash" in command,
            "files": sorted(os.path.join(table["path"], file["path"]) for table in tables for file in table["files"]),
            "versions_lost": {table["path"]: sorted(table["versions_lost"]) for table in tables},
            "jobs": {table["path"]: [job["job"] for job in table.get("jobs", [])] for table in shown.get("tables", [])},
        }
        assert facts[name]["files"], name
    return facts


def trash():
    """One run that holds a vacuum, a cleanup, an expiry and orphans."""
    make_old_delta(LAKE / "orders")
    events = make_old_iceberg(LAKE / "events")
    before = digests(LAKE)
    modified = {name: int((LAKE / name).stat().st_mtime) for name in before}
    rows = iceberg_rows(open_iceberg(events))

    receipt = dredge("sweep", LAKE, "--trash", "--apply")
    jobs = {job["job"] for table in receipt["tables"] for job in table["jobs"] if job["files"]}
    assert jobs == {"vacuum", "cleanup", "expire", "orphans"}
    gone = [name for name in before if not (LAKE / name).exists()]
    return {
        "run": receipt["run"],
        "listing": dredge("trash", "ls", LAKE),
        "files": {name: before[name] for name in gone},
        "modified": {name: modified[name] for name in gone},
        "iceberg_rows": rows,
    }


def night():
    """A policy, the receipt of a sweep under it, and saved plans that rewrite."""
    make_old_delta(LAKE / "orders")
    make_old_iceberg(LAKE / "events")
    (HOME / "policy.toml").write_text(POLICY)
    settings = dredge("policy", "check", HOME / "policy.toml", LAKE)
    run = dredge("sweep", LAKE, "--policy", HOME / "policy.toml", "--apply")["run"]

    delta, iceberg = make_old_delta(HOME / "delta"), make_old_iceberg(HOME / "iceberg")
    commands = {"compact": ["delta", "compact", delta], "sort": ["iceberg", "compact", iceberg, "--sort-by", "id"]}
    inputs = {
        name: dredge(*words, "--save-plan", HOME / f"{name}.json")["files_in"] for name, words in commands.items()
    }
    assert all(inputs.values())
    return {"settings": settings, "receipt": dredge("history", LAKE, "--run", run), "inputs": inputs}


def compactions():
    """The plan of a compaction in each format, and the result of its first group."""
    for table in make_old_delta(HOME / "delta"), make_old_iceberg(HOME / "iceberg"):
        (HOME / f"{table.name}-steps").mkdir()
        subprocess.run([COMPACTION_STEPS, "start", table.name, table, HOME / f"{table.name}-steps"], check=True)
    return {}


class Volume:
    """Changes a volume, and keeps its own account of what each file and snapshot must hold."""

    def __init__(self, *layout):
        self.path = HOME / "volume"
        self.files = {}
        self.snapshots = {}
        self.run("create", *layout)

    def run(self, command, *arguments):
        return dredge("tier", *command.split(), self.path, *arguments)

    def put(self, name, size):
        # It packs small, and a prime period still shows a block that is out of place.
        period = random.Random(f"{name} {size}").randbytes(251)
        self.files[name] = (period * (size // len(period) + 1))[:size]
        with tempfile.NamedTemporaryFile() as source:
            Path(source.name).write_bytes(self.files[name])
            self.run("put", source.name, name)

    def truncate(self, name, size):
        self.files[name] = self.files[name][:size].ljust(size, b"\0")
        self.run("truncate", name, size)

    def remove(self, name):
        del self.files[name]
        self.run("rm", name)

    def snapshot(self, name):
        self.snapshots[name] = dict(self.files)
        self.run("snapshot create", name)


def fill(volume):
    settings = ["--threshold", 5, "--schedule", "30 2 * * sun", "--recall-expiry", "3d"]
    volume.run("config", *settings, "--offload-older-than", "12h", "--offload-min-size", "2KiB")
    volume.put("dead.bin", 20_000)
    volume.run("offload", "--all")
    for name, size in {"large.bin": 300_000, "stale.bin": 90_000, "logs/cut.log": 50_000, "données/é 1": 700}.items():
        volume.put(name, size)
    volume.put("recalled.bin", 5_000)
    volume.put("replaced.bin", 6_000)
    volume.put("empty", 0)
    volume.run("offload", "--all")
    volume.remove("dead.bin")
    volume.remove("stale.bin")

    volume.snapshot("monday")
    volume.truncate("logs/cut.log", 12_345)
    volume.truncate("données/é 1", 70_000)
    volume.put("replaced.bin", 4_000)
    volume.put("only-in-snapshot.bin", 3_000)
    volume.snapshot("tuesday")
    volume.remove("only-in-snapshot.bin")
    volume.put("local.bin", 2_000)
    volume.run("recall", "recalled.bin")

    reports = {command: volume.run(command) for command in ("status", "config", "ls", "snapshot ls")}
    del reports["status"]["index_bytes"]  # Opening the index changes it.
    assert all(value for name, value in reports["status"].items() if name != "read_only")
    views = {"": volume.files, **volume.snapshots}
    contents = {view: {name: digest(content) for name, content in files.items()} for view, files in views.items()}
    return {"contents": contents, "reports": reports}


def cold_volume():
    return fill(Volume("--cold", HOME / "tier"))


def warm_volume():
    sites = ",".join(str(HOME / f"site{number}") for number in range(6))
    return fill(Volume("--warm", sites, "--object-size", "128KiB"))


def disk(entity, mount, day, **tags):
    return {"type": "disk", "entity": entity, "key": {"mount": mount}, "tags": tags, "date": f"{day}T00:00:00.000Z"}


def delete(server, record):
    assert server.post("delete", {name: record[name] for name in ("type", "entity", "key")}).json() == {"deleted": 1}


def fill_store(store):
    """Leaves entries and markers both in table files and in the write-ahead log."""
    older = disk("web-1", "/", "2024-01-01", fs="ext4", label="System")
    newer = disk("web-1", "/", "2024-01-02", fs="XFS")
    others = [
        disk("сервер/2", "/données", "1970-01-01", size="1.10"),
        {"type": "$entity_tags", "entity": "web-1", "key": {}, "tags": {"site": "north"}, "date": older["date"]},
        {
            "type": "nic",
            "entity": "web-1",
            "key": {"bus": "1", "slot": "2"},
            "tags": {"up": "yes"},
            "date": older["date"],
        },
    ]
    purged = disk("web-1", "/purged", "2024-01-01", fs="xfs")
    hidden = [disk("web-1", f"/hidden{number}", "2024-01-03", fs="xfs") for number in (1, 2)]
    retired = disk("retired", "/", "2024-01-01", fs="xfs")
    latest = disk("web-3", "/", "2024-02-01", fs="zfs")

    with property_server(store) as server:
        server.post("insert", purged, *others)
        delete(server, purged)
        server.call("POST", "/dredge/v1/compact")
        server.post("insert", older, newer, retired, *hidden)
        delete(server, hidden[0])
        server.call("DELETE", "/api/v1/entities/retired")
    with property_server(store) as server:
        server.post("insert", latest)
        delete(server, hidden[1])
        markers = server.call("GET", "/dredge/v1/markers").json()["markers"]
    assert len(markers) == 3
    return {
        "records": [newer, *others, latest],
        "merged": [newer | {"tags": older["tags"] | newer["tags"]}, *others, latest],
        "hidden": [*hidden, retired],
        "markers": markers,
    }


def property_store():
    """RocksDB writes the host's name into its table files, so the server is told another."""
    source = '#include <cstdio>\nextern "C" int gethostname(char* name, size_t size) '
    source += '{ return std::snprintf(name, size, "localhost") < 0; }'
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/hostname.so"
        subprocess.run(["c++", "-shared", "-fPIC", "-xc++", "-", "-o", library], input=source, text=True, check=True)
        with mock.patch.dict(os.environ, LD_PRELOAD=library):
            facts = fill_store(HOME / "store")
    for diary in (HOME / "store" / "data").glob("LOG*"):
        diary.unlink()  # It describes the machine, and nothing reads it.
    return facts


MAKERS = [plans, trash, night, compactions, cold_volume, warm_volume, property_store]
