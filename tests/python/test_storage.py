"""Storage options, and what happens while a job waits for a store."""

import multiprocessing
import os
import signal
import threading

import pytest

import dredge
from buckets import Folder
from delta_engines import deltalake_rows
from mixed_lake import make_delta
from s3_proxy import s3_proxy
from tables import minio_options, write_small_files


def options_for(kind):
    """In each tool's own words."""
    if kind == "s3":
        aws = minio_options()
        keys = {"s3.access-key-id": aws["AWS_ACCESS_KEY_ID"], "s3.secret-access-key": aws["AWS_SECRET_ACCESS_KEY"]}
        return [aws | {"AWS_ALLOW_HTTP": True}, keys | {"s3.endpoint": aws["AWS_ENDPOINT_URL"]}]
    if kind == "gcs":
        endpoint = os.environ["CLOUD_STORAGE_EMULATOR_ENDPOINT"]
        return [
            {"google_base_url": endpoint, "google_skip_signature": "true"},
            {"gcs.service.host": endpoint, "gcs.oauth2.token": "dummy"},
        ]
    connection = os.environ["AZURE_STORAGE_CONNECTION_STRING"]
    fields = dict(field.split("=", 1) for field in connection.split(";"))
    named = {"account_name": "dredge", "account_key": fields["AccountKey"], "endpoint": fields["BlobEndpoint"]}
    return [named, {"adls.connection-string": connection}]


def test_storage_options_beat_the_environment(store, tmp_path, monkeypatch):
    write_small_files(tmp_path / "t")
    store.upload(tmp_path / "t")
    first, second = options_for(store.kind)
    with monkeypatch.context() as elsewhere:
        nowhere = "http://127.0.0.1:9"
        elsewhere.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
        elsewhere.setenv("AWS_ENDPOINT_URL", nowhere)
        elsewhere.setenv("CLOUD_STORAGE_EMULATOR_ENDPOINT", nowhere)
        elsewhere.setenv(
            "AZURE_STORAGE_CONNECTION_STRING", f"AccountName=dredge;AccountKey=AA==;BlobEndpoint={nowhere}"
        )
        assert dredge.DeltaTable(store.url, storage_options=first).compact(no_writers=True, apply=True).files_in == 12
        assert dredge.DeltaTable(store.url, storage_options=second).inspect().files == 3
    assert deltalake_rows(store.download(tmp_path / "copy")) == deltalake_rows(tmp_path / "t")


@pytest.fixture
def dead_files(s3_folder, tmp_path):
    """A table on MinIO with 300 files to move to the trash."""
    make_delta(tmp_path, 1)
    for number in range(300):
        (tmp_path / f"part-dead-{number}.parquet").write_bytes(b"x")
    (tmp_path / "part-orphan.parquet").unlink()
    folder = Folder("s3")
    folder.upload(tmp_path)
    return folder


def left_in(folder):
    return {name for name in folder.contents() if name.startswith("part-dead")}


def signal_at_the_third_delete(number):
    deletes = []

    def rule(method, _target, forward):
        if method == "DELETE":
            deletes.append(method)
            if len(deletes) == 3:
                signal.pthread_kill(threading.main_thread().ident, number)
                threading.Event().wait(0.5)
        return forward()

    return rule


@pytest.fixture
def terminal():
    """A shell starts its background jobs with SIGINT ignored."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


@pytest.mark.usefixtures("terminal")
def test_ctrl_c_gives_a_true_receipt(dead_files):
    """The proxy is a thread of this interpreter, so the job could not get this far if it held the GIL."""
    before = left_in(dead_files)
    with s3_proxy(signal_at_the_third_delete(signal.SIGINT)), pytest.raises(KeyboardInterrupt) as interrupt:
        dredge.DeltaTable(dead_files.url, threads=1).vacuum(retention="0s", force=True, trash=True, apply=True)
    receipt = interrupt.value.receipt
    assert receipt.cancelled
    assert 3 <= len(receipt.files) < 300
    assert {file["path"] for file in receipt.files} == before - left_in(dead_files)
    assert "Stopped before the end" in str(interrupt.value)


def test_a_schedulers_timeout_stops_a_sweep_likewise(dead_files, tmp_path):
    def time_out(_number, _frame):
        raise TimeoutError

    (policy := tmp_path / "p.toml").write_text("format_version = 1\n[defaults]\njobs = ['vacuum']\n")
    before, usual = left_in(dead_files), signal.signal(signal.SIGUSR1, time_out)
    try:
        with s3_proxy(signal_at_the_third_delete(signal.SIGUSR1)), pytest.raises(TimeoutError) as timeout:
            dredge.Lake(dead_files.url, threads=1).sweep(policy=policy, trash=True, apply=True)
    finally:
        signal.signal(signal.SIGUSR1, usual)
    assert {file["path"] for file in timeout.value.receipt.tables[0]["files"]} == before - left_in(dead_files)
    assert [run["outcome"] for run in dredge.Lake(dead_files.url).history().runs] == ["failed"]


@pytest.mark.usefixtures("terminal")
def test_ctrl_c_ends_a_plan_that_waits_for_a_store(s3_folder):
    def throttle(_method, _target, _forward):
        if len(seen) == 2:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return 503, [], b"<Error><Code>SlowDown</Code></Error>"

    with s3_proxy(throttle) as seen, pytest.raises(dredge.Interrupted) as interrupt:
        dredge.DeltaTable(s3_folder, threads=1).compact()
    assert interrupt.value.receipt is None
    assert len(seen) < 6


def count_files(table):
    return table.inspect().files


def test_a_forked_process_goes_on_using_the_store(s3_folder):
    write_small_files(s3_folder)
    table = dredge.DeltaTable(s3_folder)
    assert count_files(table) == 12
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(count_files, [table]).get(timeout=60) == 12
