"""Runs every command and route, on inputs that bring out their optional fields.

Each release's list of fields comes from these runs, so add to them, and take nothing away.
"""

import json
import shutil
import subprocess
import tarfile

import pyarrow as pa
import pyarrow.parquet as pq

from engines import CORPUS, DREDGE, dredge
from old_tables import POLICY, add_orphan, make_old_delta, make_old_iceberg
from servers import property_server, read_only_catalog


def errors(fields, folder):
    fields.run("delta inspect", folder / "missing", status=1)
    fields.run("delta inspect", "--no-such-flag", status=2)
    fields.run("delta vacuum", make_old_delta(folder / "table"), "--retention", "1h", status=3)


def run_cleaner(fields, command, table, *flags):
    """Shows the plan, and applies it with the trash and without, each time to the table as it was."""
    original = shutil.copytree(table, table.with_name("original"))
    fields.run(command, table, *flags)
    for mode in "--apply --trash", "--apply":
        fields.run(f"{command} {mode}", table, *flags)
        shutil.rmtree(table)
        shutil.copytree(original, table)
    shutil.rmtree(original)


def delta(fields, folder):
    table = make_old_delta(folder / "table", {"delta.logRetentionDuration": "interval 30 days"})
    fields.run("delta inspect", table)
    fields.run("delta inspect", table, "--at", 1)
    fields.run("delta inspect", table, "--as-of", "2024-01-01T02:30:00Z")
    run_cleaner(fields, "delta cleanup", table)
    (table / "part-young.parquet").write_bytes(b"x")
    run_cleaner(fields, "delta vacuum", table)
    fields.run("delta vacuum --apply", table, "--log-only", "--retention", "2d", "--force")
    fields.run("delta versions", table)
    fields.run("delta checkpoint", table)
    fields.run("delta checkpoint --apply", table)

    protocol = {"minReaderVersion": 3, "minWriterVersion": 7}
    protocol |= {"readerFeatures": ["deletionVectors"], "writerFeatures": ["deletionVectors"]}
    (table / "_delta_log" / f"{5:020}.json").write_text(json.dumps({"protocol": protocol}) + "\n")
    fields.run("delta inspect", table)


def iceberg_cleaners(fields, folder):
    table = make_old_iceberg(folder / "table")
    run_cleaner(fields, "iceberg expire", table, "--older-than", "30d", "--keep-last", 2)
    (table / "data" / "young.parquet").write_bytes(b"x")
    run_cleaner(fields, "iceberg orphans", table, "--older-than", "7d")


def lake_with_trash(fields, folder):
    root = folder / "lake"
    orders = make_old_delta(root / "orders")
    make_old_delta(root / "no_checkpoint", with_checkpoint=False)
    events = make_old_iceberg(root / "events")

    fields.run("tables", root, "--include", "*", "--exclude", "events")
    fields.run("doctor", root, "--html", folder / "report.html")
    fields.run("sweep", root, "--save-plan", folder / "plan.json", "--max-delete", "1GiB")

    run = fields.run("sweep --apply --trash", root, "--metrics", folder / "metrics.txt")["run"]
    fields.add_metrics("dredge sweep --metrics", (folder / "metrics.txt").read_text())
    fields.run("trash ls", root)
    fields.run("trash empty", root)
    fields.run("trash empty", root, "--older-than", "7d")

    # One file finds its name taken, and another finds a file in place of its folder.
    (events / "data" / "orphan.parquet").write_bytes(b"another")
    (orders / "day=monday").rename(folder / "aside")
    (orders / "day=monday").touch()
    fields.run("undo", root, run, status=1)
    (events / "data" / "orphan.parquet").unlink()
    (orders / "day=monday").unlink()
    (folder / "aside").rename(orders / "day=monday")
    fields.run("undo", root, run, "--reset-commit-times")

    # The recorded release left the snapshots expired.
    dredge("iceberg", "expire", events, "--trash", "--apply")
    fields.run("apply --trash", folder / "plan.json")
    fields.run("trash empty --apply", root)


def lake_without_trash(fields, folder):
    for name in "planned", "swept":
        make_old_delta(folder / name / "orders")
        make_old_iceberg(folder / name / "events")
    fields.run("sweep", folder / "planned", "--save-plan", folder / "plan.json")
    fields.run("apply", folder / "plan.json", "--max-delete", 1, status=3)
    fields.run("apply", folder / "plan.json")
    fields.run("sweep --apply", folder / "swept")


def lake_of_neighbours(fields, folder):
    """One table lies inside another, and two share a folder."""
    outer = make_old_delta(folder / "outer")
    make_old_delta(outer / "nested")
    make_old_iceberg(make_old_delta(folder / "shared"))
    for command in "tables", "doctor", "sweep", "sweep --apply --trash", "sweep --apply":
        fields.run(command, folder)


def lake_in_catalog(fields, folder):
    table = make_old_iceberg(folder / "table")
    with read_only_catalog(table / "metadata" / "v1.metadata.json") as url:
        fields.run("iceberg inspect", "db.orders", "--catalog", url, "--warehouse", "main")
        fields.run("tables", "--catalog", url, "--namespace", "db")
        fields.run("doctor", "--catalog", url)
        fields.run("sweep", "--catalog", url, status=1)


def lake(fields, folder):
    """These share their commands, so they make one list: a field that is null in any may be null in all."""
    for part in lake_with_trash, lake_without_trash, lake_of_neighbours, lake_in_catalog:
        part(fields, folder / part.__name__)


def merge(fields, folder):
    inputs = folder / "base.parquet", folder / "changes.parquet"
    pq.write_table(pa.table({"id": [1, 2], "ts": [1, 1], "name": ["a", "b"]}), inputs[0])
    pq.write_table(pa.table({"id": [1, 2], "ts": [2, 2], "gone": [False, True]}), inputs[1])
    fields.run("merge", *inputs, "--key", "id", "--order-by", "ts", "--partial", "--deleted-column", "gone")
    fields.run("merge --output", folder / "out.parquet", *inputs, "--key", "id", "--memory", "1GiB")


def watch_and_stop(volume):
    command = [DREDGE, "tier", "watch", volume, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stderr.readline()  # Once it has spoken, SIGTERM stops it cleanly.
        process.terminate()
        return json.loads(process.communicate(timeout=30)[0])


def tier(fields, folder):
    source, volume, sites = folder / "source", folder / "warm", [folder / f"site{n}" for n in range(3)]
    source.mkdir()
    for name in "a", "b", "c":
        (source / name).write_bytes(name.encode() * 10_000)
    (source / "link").symlink_to("a")

    fields.run("tier create", folder / "cold", "--cold", folder / "tier")
    fields.run("tier create", volume, "--warm", ",".join(map(str, sites)), "--scheme", "2+1", "--object-size", "16KiB")
    fields.run("tier config", volume, "--threshold", 0, "--schedule", "@daily", "--recall-expiry", "2d")
    fields.run("tier put", volume, source, "docs")
    fields.run("tier offload", volume, "--all")
    fields.run("tier snapshot create", volume, "monday")
    fields.run("tier snapshot ls", volume)
    fields.run("tier ls", volume, "docs", "--snapshot", "monday")
    fields.run("tier snapshot rm", volume, "monday")
    fields.run("tier truncate", volume, "docs/a", "1KiB")
    fields.run("tier rm", volume, "docs/b")
    fields.run("tier status", volume)
    fields.run("tier compact", volume, "--min-object-age", "1d")
    fields.run("tier compact", volume, "--max-rewrite", "1MiB")
    fields.run("tier compact --apply", volume, "--max-rewrite", 1)
    fields.run("tier compact --apply", volume)
    fields.run("tier get", volume, "docs", folder / "copy")
    fields.run("tier recall", volume, "docs/a")
    fields.run("tier verify", volume, "--repair")
    fields.add("dredge tier watch", watch_and_stop(volume))

    fields.run("tier offload", volume, "--all")  # Drops the recalled copies, so that files are lost.
    for site in sites:
        for shard in site.glob("*/*-[0-9]*"):
            shard.unlink()
    fields.run("tier verify", volume, status=1)


def call_route(fields, server, method, route, body=None, query="", status=200, **options):
    path = route.format(entity="web-1", type="disk") + query
    reply = server.call(method, path, body, status, **options)
    fields.add(
        f"{method} {route}" + ("" if status == 200 else f", status {status}"), reply.json() if reply.text else None
    )


def properties(fields, folder):
    disk = {"type": "disk", "entity": "web-1", "key": {"mount": "/"}}
    dates = {"startDate": "2024-01-01T00:00:00Z", "endDate": "now"}
    records = [
        disk | {"tags": {"fs": "xfs"}, "date": "2024-01-02T00:00:00Z"},
        disk | {"key": {"mount": "/var"}, "tags": {"fs": "xfs"}, "timestamp": 1_704_153_600_000},
        {"type": "$entity_tags", "entity": "web-1", "tags": {"site": "north"}},
    ]
    queries = [
        disk | dates | {"exactMatch": True, "last": True, "merge": True, "addMeta": True, "limit": 1},
        {"type": "disk", "entities": ["web-*"], "interval": {"count": 99, "unit": "YEAR"}, "offset": 0},
        disk | dates | {"keyTagExpression": "tags.fs LIKE 'x*'"},
    ]
    deletes = [disk | dates | {"exactMatch": False}, disk | {"startTime": dates["startDate"], "endTime": "now"}]

    with property_server(folder / "store") as server:
        fields.add("dredge properties serve", server.announcement)
        call_route(fields, server, "GET", "/api/v1/ping")
        call_route(fields, server, "POST", "/api/v1/properties/insert", records)
        call_route(fields, server, "POST", "/api/v1/properties/query", queries)
        call_route(fields, server, "GET", "/api/v1/properties/{entity}/types")
        call_route(fields, server, "GET", "/api/v1/properties/{entity}/types/{type}")
        since = "?minInsertDate=2024-01-01T00:00:00Z"
        call_route(fields, server, "GET", "/api/v1/entities/{entity}/property-types", query=since)
        call_route(fields, server, "POST", "/dredge/v1/compact")
        call_route(fields, server, "POST", "/api/v1/properties/delete", deletes)
        call_route(fields, server, "DELETE", "/api/v1/entities/{entity}")
        call_route(fields, server, "GET", "/dredge/v1/markers", query="?type=disk&entity=web-1&limit=9")

        call_route(fields, server, "POST", "/api/v1/properties/insert", [{}], status=400)
        call_route(fields, server, "GET", "/api/v1/ping", status=401, auth=("nobody", "wrong"))
        call_route(fields, server, "GET", "/dredge/v1/no-such-route", status=404)
        call_route(fields, server, "GET", "/api/v1/properties/insert", status=405)
        fields.add_metrics("GET /metrics", server.call("GET", "/metrics").text)

        (folder / "credentials").write_text(":".join(server.session.auth))
        fields.run("properties markers", server.url, "--credentials", folder / "credentials")

    fields.run("properties markers", folder / "store", "--type", "disk", "--entity", "web-1", "--limit", 9)
    fields.run("properties compact", folder / "store")


def unpack_corpus(name, folder):
    with tarfile.open(CORPUS / f"{name}.tar.gz") as archive:
        archive.extractall(folder, filter="data")


def iceberg_reading(fields, folder):
    unpack_corpus("iceberg", folder)
    deletes = "v2_mixed_deletes", "v2_equality_partitioned", "v3_deletion_vectors"
    for name in *deletes, "v3_row_lineage", "py_nan_null_strings", "py_transforms", "py_refs":
        for command in "inspect", "manifests", "files", "scan":
            fields.run(f"iceberg {command}", folder / name)
    fields.run("iceberg scan", folder / "py_refs", "--ref", "main", "--where", "1 = 0", "--count-skipped")


def hudi(fields, folder):
    unpack_corpus("hudi", folder)
    for name in "mor_v6_nonhivestyle", "mor_v9_compacted", "mor_v9_log_only":
        fields.run("hudi inspect", folder / name)
    table = folder / "mor_v9_compacted"
    fields.run("hudi read", table, "--columns", "_hoodie_record_key", "--read-optimized")
    fields.run("hudi read --output", folder / "rows.jsonl", table, "--as-of", "2999-01-01")
    for base_file in table.glob("**/[!.]*.parquet"):
        if ".hoodie" not in base_file.parts:
            base_file.unlink()
    fields.run("hudi inspect", table)


def rewrites(fields, folder):
    for name, table in {"delta": make_old_delta(folder / "delta"), "iceberg": make_old_iceberg(folder / "ice")}.items():
        fields.run(f"{name} read", table, "--where", "id > 0", "--columns", "id")
        fields.run(f"{name} read --output", folder / "rows.parquet", table)
        fields.run("trace", table, "--where", "id = 1")
        (table / "_temporary").mkdir()
        add_orphan(table / "_temporary" / "part.parquet")
        run_cleaner(fields, f"{name} leftovers", table)
        (table / "export.zip").write_bytes(b"PK\x03\x04\xff")
        fields.run("trace", table, "--where", "id = 1")
    fields.run("delta files", folder / "delta", "--where", "day = 'monday'")
    for command, table, *flags in [
        ("iceberg compact-manifests", "ice"),
        ("iceberg compact", "ice", "--sort-by", "id"),
        ("delta compact", "delta", "--target-size", "1MiB"),
        ("delta restore", "delta", "--to", 2),
        ("delta touch", "delta"),
    ]:
        fields.run(command, folder / table, *flags)
        fields.run(f"{command} --apply", folder / table, *flags)


def nights(fields, folder):
    root, policy = folder / "lake", folder / "policy.toml"
    make_old_delta(root / "orders")
    make_old_iceberg(root / "events")
    make_old_iceberg(root / "kept", {"gc.enabled": "false"})
    fields.run("policy init", root, "-o", folder / "draft.toml")
    policy.write_text(POLICY + "max_deleted_files = 3\n")
    fields.run("policy check", policy, root)
    fields.run("doctor --policy", policy, root, "--price", 0.02)
    fields.run("sweep --policy", policy, root)
    run = fields.run("sweep --apply --policy", policy, root, "--metrics", folder / "metrics.txt")["run"]
    fields.add_metrics("dredge sweep --policy --metrics", (folder / "metrics.txt").read_text())
    fields.run("sweep --strict --apply --policy", policy, root, status=1)
    fields.run("history", root)
    fields.run("history --run", run, root)


def recovery(fields, folder):
    (folder / "file").write_bytes(b"x" * 1000)
    dredge("tier", "create", folder / "volume", "--cold", folder / "tier")
    for name in "offloaded", "local":
        dredge("tier", "put", folder / "volume", folder / "file", name)
    dredge("tier", "offload", folder / "volume", "offloaded")
    for command in "tier recover", "tier recover --apply":
        fields.run(command, folder / "new", "--cold", folder / "tier")


def hudi_services(fields, folder):
    unpack_corpus("hudi", folder)
    table, writers = folder / "mor_v9_compacted", ["--no-writers", "--time-zone", "UTC"]
    fields.run("trace", table, "--where", "rider = 'rider-A'")
    for command, *flags in (
        ("hudi compact", *writers),
        ("hudi clean", "--keep-versions", 1, *writers),
        ("hudi leftovers",),
    ):
        fields.run(command, table, *flags)
        fields.run(f"{command} --apply", table, *flags)


NEED_CORPUS = [iceberg_reading, hudi, hudi_services]
TOURS = [errors, delta, iceberg_cleaners, lake, merge, tier, properties, rewrites, nights, recovery, *NEED_CORPUS]
