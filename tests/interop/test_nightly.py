"""The command as cron runs it: a policy, budgets, metrics, stored receipts, and sweeps that meet."""

import itertools
import json
import os
import subprocess
import time

import boto3
import pytest
from deltalake import write_deltalake
from prometheus_client.parser import text_string_to_metric_families

from delta_engines import deltalake_rows, open_table
from engines import DREDGE, ROOT, dredge, run_dredge
from mixed_lake import iceberg_rows, make_delta, make_iceberg, open_iceberg, rows, write_delta
from s3_proxy import s3_proxy

EVERY_JOB = 'jobs = ["compact", "compact-manifests", "vacuum", "checkpoint", "cleanup", "expire", "orphans"]'


@pytest.fixture
def lake(tmp_path):
    make_delta(tmp_path / "lake/sales/orders", 6)
    make_iceberg(tmp_path / "lake/ops/events", 3)
    return tmp_path / "lake"


@pytest.fixture
def policy(tmp_path):
    def write(*lines):
        file = tmp_path / "policy.toml"
        file.write_text("\n".join(["format_version = 1", "[defaults]", *lines]))
        return file

    return write


def metrics_in(file):
    """By name and label values. No series may stand twice."""
    samples = [each for family in text_string_to_metric_families(file.read_text()) for each in family.samples]
    series = {(each.name.removeprefix("dredge_sweep_"), *each.labels.values()): each.value for each in samples}
    assert len(series) == len(samples)
    return series


def latest_rows(lake):
    events = open_iceberg(lake / "ops/events")
    return deltalake_rows(lake / "sales/orders"), iceberg_rows(events)[events.current_snapshot().snapshot_id]


def jobs_in(receipt):
    return {table["format"]: [job["job"] for job in table["jobs"]] for table in receipt["tables"]}


def test_without_a_policy_a_sweep_only_cleans_and_stores_nothing(lake):
    receipt = dredge("sweep", lake, "--apply")
    assert jobs_in(receipt) == {"delta": ["vacuum", "checkpoint", "cleanup"], "iceberg": ["expire", "orphans"]}
    dredge("delta", "vacuum", lake / "sales/orders", "--apply")
    assert not list(lake.rglob("_dredge_*"))
    assert dredge("history", lake)["runs"] == []


def test_a_drafted_policy_is_checked_applied_and_remembered(lake, tmp_path):
    draft = tmp_path / "nightly.toml"
    run_dredge("policy", "init", lake, "-o", draft)
    assert str(draft) in run_dredge("policy", "init", lake, "-o", draft, status=1).stderr
    draft.write_text(draft.read_text().replace("# min_files = 5", "min_files = 2"))
    line = next(number for number, text in enumerate(draft.read_text().splitlines(), 1) if text.startswith("min_files"))

    orders = dredge("policy", "check", draft, lake)["tables"][1]
    origins = {setting["name"]: setting["origin"] for setting in orders["settings"]}
    assert origins["min_files"] == f"{draft}, line {line}"
    assert "delta.deletedFileRetentionDuration" in origins["retention"]

    before = latest_rows(lake)
    dredge("sweep", lake, "--policy", draft)
    assert not (lake / "_dredge_history").exists()
    receipts = [dredge("sweep", lake, "--policy", draft, "--strict", "--apply") for _ in range(2)]
    assert latest_rows(lake) == before
    assert len(open_table(lake / "sales/orders").file_uris()) == 1
    history = dredge("history", lake)
    assert {run["run"]: run["freed_bytes"] for run in history["runs"]} == {
        receipt["run"]: receipt["freed_bytes"] for receipt in receipts
    }
    assert history["trend"][-1]["freed_bytes"] == sum(receipt["freed_bytes"] for receipt in receipts) > 0


@pytest.mark.parametrize("flags", [[], ["--verbose"], ["--json"]])
def test_a_log_on_a_full_disk_does_not_stop_the_night(lake, policy, flags):
    command = [DREDGE, "sweep", lake, "--policy", policy(EVERY_JOB, "min_files = 2"), "--exclude", "slaes/*", "--apply"]
    with open("/dev/full", "w") as log:
        assert subprocess.run([*command, *flags], stdout=log, stderr=log, check=False).returncode == 1
    assert len(open_table(lake / "sales/orders").file_uris()) == 1
    assert [run["outcome"] for run in dredge("history", lake)["runs"]] == ["done"]


def test_a_mistake_in_a_policy_changes_nothing_and_still_raises_the_alarm(lake, policy, tmp_path):
    before, file = sorted(lake.rglob("*")), policy('retension = "30d"')
    message = run_dredge("sweep", lake, "--policy", file, "--metrics", tmp_path / "m", "--apply", status=2).stderr
    assert all(part in message for part in (str(file), "line 3", "'retention'"))
    assert metrics_in(tmp_path / "m")["outcome", "failed"] == 1
    assert sorted(lake.rglob("*")) == before


@pytest.mark.parametrize(
    ("flags", "status", "outcome"),
    [
        (["--max-delete", "1B"], 3, "refused"),
        (["--include", "slaes/*", "--strict"], 1, "failed"),
        (["--jobs", "vacum"], 2, "failed"),
        (["--no-such-flag"], 2, "failed"),
        (["--catalog", "sqlite:////no/such/catalog.db"], 1, "failed"),
        ([], 0, "done"),
    ],
)
def test_every_exit_replaces_the_last_runs_metrics(lake, tmp_path, flags, status, outcome):
    run_dredge("sweep", lake, "--metrics", tmp_path / "m")
    run_dredge("sweep", lake, "--metrics", tmp_path / "m", "--apply", *flags, status=status)
    metrics = metrics_in(tmp_path / "m")
    assert [key[1] for key, value in metrics.items() if key[0] == "outcome" and value] == [outcome]


@pytest.mark.parametrize("at_request", [1, 4])
def test_a_sweep_that_is_told_to_end_writes_its_metrics(s3_folder, tmp_path, at_request):
    write_delta(f"{s3_folder}/t", 4, deletedFileRetentionDuration="interval 0 seconds")
    numbers = itertools.count(1)

    def interrupt(_method, _target, forward):
        if next(numbers) == at_request:
            sweep.terminate()
            time.sleep(0.2)
        return forward()

    with s3_proxy(interrupt) as requests:
        sweep = subprocess.Popen([DREDGE, "sweep", s3_folder, "--metrics", tmp_path / "m", "--apply"])
        assert sweep.wait() == 1
    assert metrics_in(tmp_path / "m")["outcome", "failed"] == 1
    assert not [request for request in requests if "?delete" in request]


@pytest.mark.parametrize("command", ["sweep", "doctor"])
def test_a_pattern_that_matches_nothing_is_a_notice_and_fails_a_strict_run(lake, policy, command):
    for flags in (
        ["--include", "slaes/*"],
        ["--exclude", "slaes/*"],
        ["--policy", policy("[[tables]]", 'match = "slaes/*"')],
    ):
        assert "slaes/*" in run_dredge(command, lake, *flags).stderr
        assert "slaes/*" in str(dredge(command, lake, *flags, "--strict", status=1)["strict_failures"])


def test_a_table_that_forbids_deletes_is_skipped_and_not_counted_as_cleaned(lake, tmp_path):
    make_iceberg(lake / "ops/shared", 3, properties={"gc.enabled": "false"})
    output = run_dredge("sweep", lake, "--apply", "--metrics", tmp_path / "m").stdout
    assert "Tables: 2 done, 1 skipped" in output
    assert " in 2 tables" in output
    metrics = metrics_in(tmp_path / "m")
    assert (metrics["tables", "skipped"], metrics["tables", "failed"]) == (1, 0)
    assert (lake / "ops/shared/data/orphan.parquet").exists()
    run_dredge("sweep", lake, "--apply", "--strict", status=1)


def test_receipts_go_where_they_are_sent_and_failing_to_store_one_is_a_notice(lake, tmp_path):
    (tmp_path / "a file").touch()
    assert "a file" in run_dredge("sweep", lake, "--history", tmp_path / "a file/runs", "--apply").stderr
    run = dredge("sweep", lake, "--history", tmp_path / "runs", "--apply")["run"]
    assert [each["run"] for each in dredge("history", lake, "--history", tmp_path / "runs")["runs"]] == [run]
    assert not (lake / "_dredge_history").exists()

    (receipt,) = (tmp_path / "runs").iterdir()
    receipt.write_text(json.dumps(json.loads(receipt.read_text()) | {"format_version": 2}))
    assert "newer" in str(dredge("history", lake, "--history", tmp_path / "runs", status=3)["unreadable"])


def test_names_that_are_not_utf8_survive_a_saved_plan(tmp_path):
    tables = [tmp_path / "lake" / os.fsdecode(name) for name in (b"caf\xe8", b"caf\xe9")]
    (tmp_path / "lake").mkdir()
    for table in tables:
        make_delta(tmp_path / "written", 4)
        (tmp_path / "written").rename(table)
    dredge("sweep", tmp_path / "lake", "--save-plan", tmp_path / "plan", "--metrics", tmp_path / "m")
    assert sum(key[0] == "planned_bytes" for key in metrics_in(tmp_path / "m")) == 2
    dredge("apply", tmp_path / "plan")
    assert not any((table / "part-orphan.parquet").exists() for table in tables)


def test_a_full_disk_is_freed_though_nothing_can_be_written(tmp_path):
    make_delta(tmp_path / "written", 5)
    (tmp_path / "disk").mkdir()
    script = """
        mount -t tmpfs -o size=2m tmpfs disk && cp -a written disk/t || exit 9
        cat /dev/zero > disk/filler
        "$0" sweep disk/t --jobs compact,checkpoint,cleanup --json --apply > receipt
        status=$? && cp -a disk/t after && exit $status
    """
    done = subprocess.run(
        ["unshare", "--mount", "--map-root-user", "sh", "-c", script, DREDGE], cwd=tmp_path, check=False
    )
    assert done.returncode == 1
    assert "No space left" in (tmp_path / "receipt").read_text()
    assert not (tmp_path / f"after/_delta_log/{0:020}.json").exists()
    assert deltalake_rows(tmp_path / "after") == deltalake_rows(tmp_path / "written")


def test_budgeted_nights_end_where_one_without_a_budget_does(tmp_path, policy):
    tables = [tmp_path / "lake" / name for name in "abc"]
    for table in tables:
        for value in range(4):
            write_deltalake(table, rows(value), mode="append")
    one_table = sum(file.stat().st_size for file in tables[0].glob("*.parquet"))
    file = policy('jobs = ["compact"]', "min_files = 2", "[budget]", f"max_rewrite = {one_table + 100}")
    nights = [dredge("sweep", tmp_path / "lake", "--policy", file, "--strict", "--apply") for _ in range(4)]
    assert [night["outcomes"]["deferred"] for night in nights] == [2, 1, 0, 0]
    assert nights[-1]["outcome"] == "nothing_to_do"
    assert [len(open_table(table).file_uris()) for table in tables] == [1, 1, 1]


@pytest.mark.parametrize("delay_ms", [0, 10, 40])
def test_sweeps_at_once_lose_nothing_even_with_no_retention(lake, policy, delay_ms):
    before = latest_rows(lake)
    ages = ['retention = "0s"', 'orphan_age = "0s"', 'force = ["retention", "orphan_age"]']
    command = [DREDGE, "sweep", lake, "--policy", policy(EVERY_JOB, "min_files = 2", *ages), "--apply"]
    sweeps = []
    for _ in range(3):
        sweeps.append(subprocess.Popen(command, stdout=subprocess.DEVNULL))
        time.sleep(delay_ms / 1000)
    assert {sweep.wait() for sweep in sweeps} <= {0, 1, 3}
    assert latest_rows(lake) == before
    run_dredge(*command[1:])
    assert latest_rows(lake) == before
    assert len(list((lake / "sales/orders").glob("*.parquet"))) == 1
    assert len(dredge("history", lake)["runs"]) == 4


def test_on_s3_a_night_is_stored_and_the_next_reads_no_data_file(s3_folder, policy):
    table = f"{s3_folder}/sales/orders"
    write_delta(table, 6, deletedFileRetentionDuration="interval 0 seconds")
    before = deltalake_rows(table)
    night = [
        "sweep",
        s3_folder,
        "--policy",
        policy(EVERY_JOB, "min_files = 2", "conditional_writers = true"),
        "--apply",
    ]
    first = dredge(*night)
    assert first["rewritten_bytes"] > 0
    assert first["freed_bytes"] > 0
    dredge(*night)
    with s3_proxy() as requests:
        assert dredge(*night)["outcome"] == "nothing_to_do"
    assert any("_delta_log/" in request for request in requests)
    assert not [request for request in requests if "/part-" in request]
    assert deltalake_rows(table) == before
    assert len(dredge("history", s3_folder)["runs"]) == 3


def block_of(page, language):
    return (ROOT / "docs" / page).read_text().split(f"```{language}\n")[1].split("```")[0]


def test_the_manuals_policy_runs(lake, tmp_path):
    (tmp_path / "policy.toml").write_text(block_of("policy-file.md", "toml"))
    assert dredge("sweep", lake, "--policy", tmp_path / "policy.toml", "--strict", "--apply")["outcome"] == "done"


def test_the_manuals_permissions_are_enough_and_its_read_only_ones_allow_no_change(s3_folder, policy, monkeypatch):
    write_delta(f"{s3_folder}/orders", 6, deletedFileRetentionDuration="interval 0 seconds")
    granted = json.loads(block_of("scheduling.md", "json").replace(":::lake", ":::dredge-test"))
    root_keys = os.environ["AWS_ACCESS_KEY_ID"], os.environ["AWS_SECRET_ACCESS_KEY"]
    tokens = boto3.Session(*root_keys, region_name="us-east-1").client(
        "sts", endpoint_url=os.environ["AWS_ENDPOINT_URL"]
    )

    def keep_only(statements):
        document = json.dumps(granted | {"Statement": statements})
        keys = tokens.assume_role(RoleArn="arn:aws:iam::0:role/sweep", RoleSessionName="sweep", Policy=document)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", keys["Credentials"]["AccessKeyId"])
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", keys["Credentials"]["SecretAccessKey"])
        monkeypatch.setenv("AWS_SESSION_TOKEN", keys["Credentials"]["SessionToken"])

    file = policy(EVERY_JOB, "min_files = 2", "conditional_writers = true", 'trash_retention = "0s"')
    night = ["sweep", s3_folder, "--policy", file, "--strict", "--trash"]
    keep_only(granted["Statement"][:2])
    dredge(*night)
    dredge("doctor", s3_folder, "--strict")
    assert dredge("trace", f"{s3_folder}/orders", "--where", "id = 999", "--strict")["clean"]
    assert dredge(*night, "--apply", status=1)["trashed_bytes"] == 0

    keep_only(granted["Statement"])
    assert dredge(*night, "--apply")["trashed_bytes"] > 0
    assert dredge(*night, "--apply")["freed_bytes"] > 0
