"""What each release stored still opens whole."""

import shutil
import subprocess
from pathlib import Path

import pytest
from pyiceberg.table import StaticTable

from delta_engines import deltalake_rows
from engines import dredge
from golden import RELEASES
from make_stored import COMPACTION_STEPS
from mixed_lake import iceberg_rows, open_iceberg
from old_tables import add_orphan
from servers import property_server
from stored import HOME, digests, empty_home, unpack

LAKE = HOME / "lake"
VOLUME = HOME / "volume"
STORE = HOME / "store"


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    with empty_home():
        yield request.param


@pytest.fixture(params=RELEASES[1:], ids=lambda folder: folder.name)
def later_release(request):
    """The first had no policies, receipts or compactions."""
    with empty_home():
        yield request.param


def as_released(now, released):
    """`now` without the fields that were added since the release."""
    if isinstance(now, dict) and isinstance(released, dict):
        return {name: as_released(now[name], value) for name, value in released.items() if name in now}
    if isinstance(now, list) and isinstance(released, list) and len(now) == len(released):
        return list(map(as_released, now, released))
    return now


@pytest.mark.parametrize("name", ["sweep", "cleanup", "vacuum", "expire", "expire_by_id", "orphans_to_trash"])
def test_a_saved_plan_deletes_exactly_what_it_lists(release, name):
    plan = unpack(release, "plans")[name]
    for folder in LAKE / "orders", LAKE / "events" / "data", HOME / "kept" / "iceberg" / "data":
        add_orphan(folder / "part-not-in-the-plan.parquet")
    before = digests(HOME)

    receipt = dredge("apply", HOME / f"{name}.json")

    after = digests(HOME)
    assert sorted(str(HOME / path) for path in before.keys() - after.keys()) == plan["files"]
    changed = {Path(path).name for path in before.keys() & after.keys() if before[path] != after[path]}
    assert changed <= {"version-hint.text", "_last_checkpoint"}
    assert receipt["trashed"] == plan["trash"]
    assert any("_dredge_trash" in path for path in after) == plan["trash"]
    tables = {table["path"]: table for table in receipt["tables"]}
    assert {path: sorted(table["versions_lost"]) for path, table in tables.items()} == plan["versions_lost"]
    for path, jobs in plan["jobs"].items():
        assert [job["job"] for job in tables[path]["jobs"]] == jobs


def test_the_trash_lists_and_is_undone_byte_for_byte(release):
    facts = unpack(release, "trash")
    assert as_released(dredge("trash", "ls", LAKE), facts["listing"]) == facts["listing"]
    untouched = {path: digest for path, digest in digests(LAKE).items() if "_dredge_trash" not in path}

    receipt = dredge("undo", LAKE, facts["run"])

    # One commit puts the expired snapshots back.
    commit = {
        path: digests(LAKE)[path] for path in ("events/metadata/v3.metadata.json", "events/metadata/version-hint.text")
    }
    assert digests(LAKE) == untouched | facts["files"] | commit
    assert {each["snapshot_id"] for each in dredge("iceberg", "inspect", LAKE / "events")["snapshots"]} == set(
        facts["iceberg_rows"]
    )
    assert {path: int((LAKE / path).stat().st_mtime) for path in facts["files"]} == facts["modified"]
    assert dredge("trash", "ls", LAKE)["runs"] == []
    assert [len(deltalake_rows(LAKE / "orders", version)) for version in range(5)] == [2, 4, 6, 2, 4]
    (metadata_file,) = (table["metadata_file"] for table in receipt["tables"] if table["path"] == str(LAKE / "events"))
    rows = iceberg_rows(StaticTable.from_metadata(metadata_file))
    assert {str(snapshot): ids for snapshot, ids in rows.items()} == facts["iceberg_rows"]


def test_the_trash_empties(release):
    facts = unpack(release, "trash")
    untouched = {path: digest for path, digest in digests(LAKE).items() if "_dredge_trash" not in path}
    assert dredge("trash", "empty", LAKE, "--older-than", "36500d", "--apply")["files"] == []

    dredge("trash", "empty", LAKE, "--apply")

    assert digests(LAKE) == untouched
    assert len(deltalake_rows(LAKE / "orders")) == 4
    ((snapshot, ids),) = iceberg_rows(open_iceberg(LAKE / "events")).items()
    assert ids == facts["iceberg_rows"][str(snapshot)]


def test_a_policy_means_the_same_and_a_receipt_reads(later_release):
    facts = unpack(later_release, "night")
    settings = dredge("policy", "check", HOME / "policy.toml", LAKE)
    for now, released in zip(settings["tables"], facts["settings"]["tables"], strict=True):
        values = {each["name"]: each["value"] for each in now["settings"]}
        assert values.items() >= {each["name"]: each["value"] for each in released["settings"]}.items()
    receipt = facts["receipt"]
    assert as_released(dredge("history", LAKE, "--run", receipt["run"]), receipt) == receipt
    assert [(run["run"], run["freed_bytes"]) for run in dredge("history", LAKE)["runs"]] == [
        (receipt["run"], receipt["freed_bytes"])
    ]


def current_ids():
    return deltalake_rows(HOME / "delta"), sorted(open_iceberg(HOME / "iceberg").scan().to_arrow()["id"].to_pylist())


def test_a_saved_plan_rewrites_what_it_lists(later_release):
    facts = unpack(later_release, "night")
    before = current_ids()
    for name, files in facts["inputs"].items():
        ((job,),) = (table["jobs"] for table in dredge("apply", HOME / f"{name}.json")["tables"])
        assert (job["files_in"], job["options"]["sort_by"]) == (files, ["id"] if name == "sort" else [])
    assert current_ids() == before


def test_a_compaction_that_was_begun_is_committed(later_release):
    unpack(later_release, "compactions")
    before = current_ids()
    for name in "delta", "iceberg":
        assert dredge(name, "compact", HOME / name)["files_in"] > 0
        finish = [COMPACTION_STEPS, "finish", name, HOME / name, HOME / f"{name}-steps"]
        assert subprocess.check_output(finish) == b"0 conflicts\n"
        assert dredge(name, "compact", HOME / name)["files_in"] == 0
    assert current_ids() == before


def tier(command, *arguments):
    return dredge("tier", *command.split(), VOLUME, *arguments)


def volume_contents():
    """The digest of every file: the current ones under "", and the rest under their snapshot."""
    contents = {}
    for view in "", *(snapshot["name"] for snapshot in tier("snapshot ls")["snapshots"]):
        copy = HOME / "copy"
        tier("get", ".", copy, *(["--snapshot", view] if view else []))
        contents[view] = digests(copy)
        shutil.rmtree(copy)
    return contents


@pytest.mark.parametrize("name", ["cold_volume", "warm_volume"])
def test_a_volume_reads_back(release, name):
    facts = unpack(release, name)
    for command, report in facts["reports"].items():
        assert as_released(tier(command), report) == report
    assert tier("verify")["ok"]
    assert volume_contents() == facts["contents"]


@pytest.mark.parametrize("name", ["cold_volume", "warm_volume"])
def test_a_volume_compacts_and_offloads(release, name):
    facts = unpack(release, name)

    receipt = tier("compact", "--apply", "--force-recall-expiry")
    tier("offload", "--all")

    assert receipt["objects_deleted"] > 0
    assert receipt["objects_rewritten"] > 0
    status = tier("status")
    assert status["stale_bytes"] < facts["reports"]["status"]["stale_bytes"]
    assert status["local_bytes"] == 0
    assert tier("verify")["ok"]
    assert volume_contents() == facts["contents"]


@pytest.mark.parametrize("name", ["cold_volume", "warm_volume"])
def test_a_volume_is_recovered_from_its_tier_after_one_offload(release, name):
    facts = unpack(release, name)
    settings, place = tier("config"), tier("status")["tier"]
    tier("offload", "--all")
    shutil.rmtree(VOLUME)

    report = tier("recover", f"--{place['kind']}", ",".join(place["locations"]), "--apply")

    assert report["not_offloaded"] == []
    assert tier("config") == settings
    assert volume_contents() == facts["contents"]


def test_stripes_are_rebuilt_from_their_parity(release):
    facts = unpack(release, "warm_volume")
    shards = [path for site in ("site0", "site2") for path in (HOME / site).glob("*/*") if path.name != "dredge-tier"]
    assert shards
    for shard in shards:
        shard.unlink()

    assert volume_contents() == facts["contents"]
    assert tier("verify", "--repair")["damage"] != []
    assert tier("verify")["damage"] == []


def in_order(records):
    """Only the released fields, so that new ones do not count."""
    rows = [{name: record[name] for name in ("type", "entity", "key", "tags", "date")} for record in records]
    return sorted(rows, key=lambda row: (row["type"], row["entity"], sorted(row["key"].items())))


def all_records(server, facts, merge=False):
    types = sorted({record["type"] for record in facts["records"]})
    query = {"entity": "*", "startDate": "1970-01-01T00:00:00Z", "endDate": "2100-01-01T00:00:00Z", "merge": merge}
    return in_order(server.post("query", *(query | {"type": name} for name in types)).json())


def test_a_property_store_has_every_record_and_marker(release):
    facts = unpack(release, "property_store")
    assert as_released(dredge("properties", "markers", STORE)["markers"], facts["markers"]) == facts["markers"]
    with property_server(STORE) as server:
        assert all_records(server, facts) == in_order(facts["records"])
        assert all_records(server, facts, merge=True) == in_order(facts["merged"])
        server.post("insert", *facts["hidden"])
        assert all_records(server, facts) == in_order(facts["records"])


def test_a_property_store_compacts(release):
    facts = unpack(release, "property_store")
    assert dredge("properties", "compact", STORE)["markers_removed"] == len(facts["markers"])
    assert dredge("properties", "markers", STORE)["markers"] == []
    with property_server(STORE) as server:
        assert all_records(server, facts, merge=True) == in_order(facts["merged"])
        server.post("insert", *facts["hidden"])
        assert all_records(server, facts) == in_order(facts["records"] + facts["hidden"])
