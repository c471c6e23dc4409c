"""The methods of tables and lakes, beside the command that does the same."""

import inspect
import json
import os
import pickle
import re
import shutil
from datetime import datetime, timedelta, timezone

import pytest

import dredge
from delta_engines import age, deltalake_rows, open_table
from engines import dredge as command
from engines import run_dredge
from mixed_lake import iceberg_rows, make_delta, make_iceberg, open_iceberg
from tables import write_small_files

CLASSES = {"delta": dredge.DeltaTable, "iceberg": dredge.IcebergTable, "hudi": dredge.HudiTable}
NOT_JOBS = {"inspect", "read", "trace"}
JOBS = [
    (table_format, name)
    for table_format, table_class in CLASSES.items()
    for name in dir(table_class)
    if not name.startswith("_") and name not in NOT_JOBS
]


def settled(document):
    """Without the times and the random names that differ from run to run."""
    text = re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+Z", "TIME", json.dumps(document))
    return json.loads(re.sub(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{8}T\d{6}Z-[0-9a-f]+", "ID", text))


@pytest.fixture
def lake(tmp_path):
    make_delta(tmp_path / "lake/orders", 6)
    make_iceberg(tmp_path / "lake/events", 5)
    write_small_files(tmp_path / "lake/small")
    return tmp_path / "lake"


@pytest.mark.parametrize(("table_format", "job"), JOBS)
def test_a_job_has_the_commands_flags_as_keywords_and_describes_each(table_format, job):
    method = getattr(CLASSES[table_format], job)
    keywords = set(inspect.signature(method).parameters) - {"self"}
    assert not method.__doc__.startswith("\n")
    assert all(re.search(rf"^    {keyword}: \S", method.__doc__, re.MULTILINE) for keyword in keywords)
    if job != "empty_trash":
        usage = run_dredge(table_format, job.replace("_", "-"), "--help").stdout
        flags = set(re.findall(r"^ +--([a-z-]+)", usage, re.MULTILINE))
        irregular = {"expire-snapshot": "snapshot_ids", "data-location": "data_locations"}
        not_of_the_job = re.compile("catalog|oauth|signing|warehouse|ca-file|json|threads|version")
        assert {
            irregular.get(flag, flag.replace("-", "_")) for flag in flags if not not_of_the_job.match(flag)
        } <= keywords


@pytest.mark.parametrize("applies", [False, True])
@pytest.mark.parametrize(
    ("call", "words"),
    [
        (
            lambda lake, **apply: dredge.DeltaTable(lake / "small").compact(target_size="1MiB", sort_by="id", **apply),
            "delta compact LAKE/small --target-size 1MiB --sort-by id",
        ),
        (
            lambda lake, **apply: dredge.DeltaTable(lake / "orders").vacuum(
                retention=timedelta(0), trash=True, **apply
            ),
            "delta vacuum LAKE/orders --retention 0s --trash",
        ),
        (
            lambda lake, **apply: dredge.DeltaTable(lake / "orders").cleanup(retention=timedelta(days=2), **apply),
            "delta cleanup LAKE/orders --retention 2d",
        ),
        (
            lambda lake, **apply: dredge.DeltaTable(lake / "small").restore(to=1, **apply),
            "delta restore LAKE/small --to 1",
        ),
        (
            lambda lake, **apply: dredge.IcebergTable(lake / "events").expire(keep_last=1, lake=lake, **apply),
            "iceberg expire LAKE/events --keep-last 1 --lake LAKE",
        ),
        (
            lambda lake, **apply: dredge.Lake(lake, exclude="small").sweep(jobs=["vacuum", "orphans"], **apply),
            "sweep LAKE --exclude small --jobs vacuum,orphans",
        ),
    ],
)
def test_a_report_is_the_commands_json(lake, tmp_path, call, words, applies):
    shutil.copytree(lake, tmp_path / "kept")
    report = call(lake, apply=applies)
    assert type(report) is (dredge.Receipt if applies else dredge.Plan)
    assert (report.ok, report.applied) == (True, applies)
    assert ("apply=True" in str(report)) != applies
    assert pickle.loads(pickle.dumps(report)).to_dict() == report.to_dict()

    shutil.rmtree(lake)
    shutil.copytree(tmp_path / "kept", lake)
    expected = command(*words.replace("LAKE", str(lake)).split(), *["--apply"] * applies)
    assert settled(report.to_dict()) == settled(expected)


def test_what_only_reads_is_the_commands_json_too(lake, unpack_corpus):
    trips = unpack_corpus("hudi") / "mor_v9_compacted"
    (policy := lake.parent / "policy.toml").write_text(dredge.Lake(lake).draft_policy())
    for report, words in [
        (dredge.Lake(lake).tables(), ["tables", lake]),
        (dredge.Lake(lake).doctor(price=0.02), ["doctor", lake, "--price", "0.02"]),
        (dredge.Lake(lake).check_policy(policy), ["policy", "check", policy, lake]),
        (dredge.Lake(lake).history(), ["history", lake]),
        (dredge.Lake(lake).trash(), ["trash", "ls", lake]),
        (dredge.DeltaTable(lake / "orders").inspect(version=3), ["delta", "inspect", lake / "orders", "--at", 3]),
        (dredge.IcebergTable(lake / "events").inspect(), ["iceberg", "inspect", lake / "events"]),
        (dredge.HudiTable(trips).inspect(), ["hudi", "inspect", trips]),
        (dredge.HudiTable(trips).clean(keep_commits=1), ["hudi", "clean", trips, "--keep-commits", 1]),
        (dredge.trace(lake / "orders", "id = 1"), ["trace", lake / "orders", "--where", "id = 1"]),
    ]:
        assert settled(report.to_dict()) == settled(command(*words)), words
        assert str(report)
        assert bool(report) == (words[0] != "trace")
        assert report._repr_html_().startswith("<div")


def test_a_night_keeps_the_rows_and_can_be_undone(lake, tmp_path):
    rows = deltalake_rows(lake / "orders"), deltalake_rows(lake / "small"), iceberg_rows(open_iceberg(lake / "events"))
    stages = []
    receipt = dredge.Lake(lake).sweep(
        apply=True, trash=True, history=tmp_path / "runs", metrics=tmp_path / "m.prom", progress=stages.append
    )
    assert stages[-1] == dredge.Progress("sweeping", 3, 3)
    assert 'dredge_sweep_outcome{outcome="done"} 1' in (tmp_path / "m.prom").read_text()
    assert [run["run"] for run in dredge.Lake(lake).history(tmp_path / "runs").runs] == [receipt.run]
    assert dredge.Lake(lake).empty_trash(older_than="0s").bytes > 0
    assert dredge.Lake(lake).empty_trash(apply=True).files == []

    assert dredge.Lake(lake).undo(receipt.run).bytes == receipt.trashed_bytes > 0
    dredge.DeltaTable(lake / "small").compact(save_plan=tmp_path / "plan.json")
    assert dredge.apply(tmp_path / "plan.json").rewritten_bytes > 0
    assert len(open_table(lake / "small").file_uris()) == 3
    assert (deltalake_rows(lake / "orders"), deltalake_rows(lake / "small")) == rows[:2]
    assert iceberg_rows(open_iceberg(lake / "events")).items() >= rows[2].items()


def test_errors_have_classes_and_name_keywords(lake):
    orders = dredge.DeltaTable(lake / "small")
    with pytest.raises(dredge.RefusedError, match="the keyword `force`") as refusal:
        orders.vacuum(retention="1h", apply=True)
    assert refusal.value.path == str(lake / "small")
    assert pickle.loads(pickle.dumps(refusal.value)).to_dict() == refusal.value.to_dict()
    with pytest.raises(dredge.NotFoundError):
        dredge.DeltaTable(lake / "none").compact()
    with pytest.raises(dredge.RefusedError, match="`max_delete`"):
        dredge.Lake(lake).sweep(max_delete=1, apply=True)
    with pytest.raises(dredge.IncompleteError, match="Not clean"):
        orders.trace("id = 1", strict=True)
    with pytest.raises(TypeError, match="it takes apply, retention"):
        orders.vacuum(retention_hours=0)


@pytest.mark.parametrize(
    "call",
    [
        lambda lake: dredge.DeltaTable(lake / "orders").vacuum(apply="false"),
        lambda lake: dredge.DeltaTable(lake / "orders").vacuum(apply=True, force="no"),
        lambda lake: dredge.DeltaTable(lake / "orders").vacuum(apply=True, retention=7),
        lambda lake: dredge.DeltaTable(lake / "orders").vacuum(apply=True, retention=timedelta(days=-1)),
        lambda lake: dredge.DeltaTable(lake / "orders").compact(apply=True, target_size=1.5),
        lambda lake: dredge.DeltaTable(f"{lake}/orders\0/other").vacuum(apply=True),
        lambda lake: dredge.DeltaTable(lake / "orders", storage_options={"AWS_ENDPIONT": "x"}),
        lambda lake: dredge.Lake(lake, include=[]).sweep(apply=True),
        lambda lake: dredge.Lake(lake, include="events").empty_trash(apply=True),
        lambda lake: dredge.Lake(lake).sweep(apply=True, jobs="vacum"),
        lambda lake: dredge.Lake(lake).sweep(apply=True, max_delete=-1),
        lambda lake: dredge.Lake(lake).sweep(apply=True, jobs=[]),
        lambda lake: dredge.Lake(lake).sweep(apply=True, progress=True),
        lambda lake: dredge.Lake(lake, threads=2.0),
        lambda lake: dredge.DeltaTable(lake / "orders").read(as_of=1700000000),
        lambda lake: dredge.DeltaTable(lake / "orders").read(columns=[]),
        lambda lake: dredge.DeltaTable(lake / "orders").restore(to=True, apply=True),
        lambda lake: dredge.Lake("").sweep(apply=True),
    ],
)
def test_a_call_that_could_be_misread_changes_nothing(lake, call, monkeypatch):
    monkeypatch.chdir(lake)
    stored = sorted(lake.rglob("*"))
    with pytest.raises(dredge.InvalidArgumentError):
        call(lake)
    assert sorted(lake.rglob("*")) == stored


def test_a_run_that_fails_in_part_raises_its_receipt(lake):
    (lake / "small/_delta_log/00000000000000000002.json").write_text("{not json")
    assert not dredge.Lake(lake).sweep().ok
    with pytest.raises(dredge.IncompleteError, match=r"00000000000000000002\.json|small") as failure:
        dredge.Lake(lake).sweep(apply=True)
    assert [table["outcome"] for table in failure.value.receipt.tables] == ["done", "done", "failed"]
    assert dredge.Lake(lake).sweep(apply=True, check=False).outcome == "failed"


def test_a_name_stays_text_and_need_not_be_utf8(tmp_path):
    make_delta(tmp_path / "plain", 4)
    table = (tmp_path / "plain").rename(tmp_path / os.fsdecode(b"<b>\x1b[31m\xff"))
    plan = dredge.DeltaTable(table).vacuum()
    assert "<b>\\x1b[31m" in str(plan)
    assert "&lt;b&gt;" in plan._repr_html_()
    assert "<b>" not in plan._repr_html_()
    assert dredge.DeltaTable(table).vacuum(apply=True).bytes == plan.bytes > 0


def test_notices_are_logged_and_kept(lake, caplog):
    plan = dredge.Lake(lake, exclude="nothing").sweep()
    assert "the keyword `exclude` 'nothing' matches no table" in plan.notices[0]
    assert caplog.messages == plan.notices
    with pytest.raises(dredge.IncompleteError):
        dredge.Lake(lake, exclude="nothing").sweep(strict=True)


def test_times_take_datetimes(tmp_path):
    write_small_files(tmp_path, appends=1)
    age(tmp_path, 2)
    write_small_files(tmp_path, appends=1)
    yesterday = datetime.now(timezone(timedelta(hours=-5))) - timedelta(days=1)
    assert dredge.DeltaTable(tmp_path).inspect(as_of=yesterday).version == 0
    assert dredge.DeltaTable(tmp_path).inspect(as_of=yesterday.date() + timedelta(days=3)).version == 1


def test_no_secret_is_shown():
    for each in (
        dredge.DeltaTable("s3://key:hush@bucket/t", storage_options={"token": "hush"}),
        dredge.Lake("abfss://container@account.dfs.core.windows.net/lake?sig=hush"),
        dredge.Lake(catalog="postgresql://dredge:hush@127.0.0.1/lake"),
        dredge.Catalog("host=127.0.0.1 password=hush", token="hush"),
    ):
        assert "hush" not in repr(each)


def test_a_catalogs_table(sqlite_catalog):
    sqlite_catalog.create()
    uri = sqlite_catalog.flags[1]
    assert dredge.IcebergTable("db.t", catalog=uri).compact(apply=True).files_in == 4
    catalog = dredge.Catalog(uri, name="main", timeout=timedelta(seconds=5))
    assert [table["name"] for table in dredge.Lake(catalog=catalog, namespace="db").tables().tables] == ["db.t"]
    assert "--catalog-name main" in dredge.IcebergTable("db.t", catalog=catalog).trace("id = 1").steps[-1]
    assert sqlite_catalog.ids() == [0, 1, 2, 3]


def test_a_catalog_needs_time_to_answer(sqlite_catalog):
    catalog = dredge.Catalog(sqlite_catalog.flags[1], timeout=timedelta(0))
    with pytest.raises(dredge.InvalidArgumentError, match="keyword `timeout` must be more than 0s"):
        dredge.Lake(catalog=catalog).tables()
