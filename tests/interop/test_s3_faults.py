"""S3Fs, through the command, when the store misbehaves."""

import json
import signal
import subprocess
import time

import pyarrow as pa
import pytest
from deltalake import write_deltalake

from buckets import BUCKET, Folder
from delta_engines import deltalake_rows, storage_options
from engines import DREDGE, dredge, run_dredge
from mixed_lake import write_delta
from s3_proxy import s3_proxy


@pytest.fixture
def table(s3_folder):
    for value in range(3):
        write_deltalake(s3_folder, pa.table({"id": [value]}), mode="append", storage_options=storage_options(s3_folder))
    return s3_folder


def error_reply(status, code):
    return status, [], f"<Error><Code>{code}</Code><Message>injected</Message></Error>".encode()


def spoil_once(matches, spoil):
    """A rule that spoils the first attempt at each matching request."""
    spoilt = set()

    def rule(method, target, forward):
        if matches(method, target) and (method, target) not in spoilt:
            spoilt.add((method, target))
            return spoil(forward)
        return forward()

    return rule


def test_throttled_requests_are_retried(table):
    with s3_proxy(spoil_once(lambda *_: True, lambda _: error_reply(503, "SlowDown"))):
        assert dredge("delta", "checkpoint", table, "--apply")["written"]
        assert len(dredge("delta", "cleanup", table, "--retention", "0s", "--force", "--apply")["files"]) == 2
    assert len(deltalake_rows(table)) == 3


@pytest.mark.parametrize(
    "spoil",
    [lambda forward: forward() and None, lambda _: error_reply(409, "ConditionalRequestConflict")],
    ids=["reply lost", "conflict"],
)
def test_a_conditional_write_that_is_retried_still_counts_as_ours(table, spoil):
    with s3_proxy(spoil_once(lambda method, target: method == "PUT" and "parquet" in target, spoil)) as seen:
        assert dredge("delta", "checkpoint", table, "--apply")["written"]
    assert sum(request.startswith("PUT") and "parquet" in request for request in seen) == 2


def test_an_error_for_one_key_inside_a_200_is_reported(table):
    dredge("delta", "checkpoint", table, "--apply")
    path = f"_delta_log/{1:020}.json"
    error = f"<Error><Key>{table.split('/', 3)[3]}/{path}</Key><Code>AccessDenied</Code><Message>no</Message></Error>"
    reply = 200, [], f"<DeleteResult>{error}</DeleteResult>".encode()
    with s3_proxy(spoil_once(lambda method, _: method == "POST", lambda _: reply)):
        receipt = dredge("delta", "cleanup", table, "--retention", "0s", "--force", "--apply", status=1)
    assert receipt["failed"] == [{"path": path, "error": "AccessDenied: no"}]
    assert len(receipt["files"]) == 1


def test_a_denied_listing_is_an_error_and_not_an_empty_folder(table):
    with s3_proxy(spoil_once(lambda _, target: "list-type" in target, lambda _: error_reply(403, "AccessDenied"))):
        assert "AccessDenied" in dredge("delta", "vacuum", table, "--apply", status=1)["error"]["message"]


@pytest.fixture
def orphans(s3_folder):
    """A folder that holds a table with 200 orphans, each in a partition of its own."""
    folder = Folder("s3")
    write_delta(folder.url, 5, deletedFileRetentionDuration="interval 0 seconds")
    for number in range(200):
        folder.client.put(f"{folder.prefix}p={number}/orphan.parquet", b"x")
    return folder


def test_a_sweep_lists_no_partition_and_fetches_each_commit_once(orphans):
    with s3_proxy() as seen:
        assert len(dredge("sweep", orphans.url, "--apply")["tables"][0]["files"]) > 200
    assert len(seen) < 50
    commits = [request for request in seen if request.startswith("GET") and request.endswith(".json")]
    assert len(commits) == len(set(commits)) == 5


def test_a_signal_stops_new_moves_and_the_receipt_is_true(orphans):
    before = orphans.contents()

    def signal_at_a_copy(method, target, forward):
        if method == "PUT" and "/files/" in target:
            if not signalled:
                process.send_signal(signal.SIGTERM)
                time.sleep(1)  # For the signal to arrive.
            signalled.append(target)
        return forward()

    signalled = []
    with s3_proxy(signal_at_a_copy):
        command = [DREDGE, "delta", "vacuum", orphans.url, "--trash", "--apply", "--json", "--threads", "1"]
        process = subprocess.Popen(command, stdout=subprocess.PIPE)
        receipt = json.loads(process.communicate()[0])
    assert (process.returncode, receipt["cancelled"], receipt["failed"]) == (1, True, [])
    assert len(signalled) <= 2
    assert before.keys() - orphans.contents().keys() == {file["path"] for file in receipt["files"]}


def test_trash_and_undo_keep_tags_and_metadata(orphans):
    s3, where = orphans.client.s3, {"Bucket": BUCKET, "Key": f"{orphans.prefix}p=0/orphan.parquet"}
    s3.put_object(
        **where, Body=b"x", Metadata={"owner": "finance"}, Tagging="class=restricted", ServerSideEncryption="aws:kms"
    )
    run = dredge("delta", "vacuum", orphans.url, "--trash", "--apply")["run"]
    dredge("undo", orphans.url, run)
    head = s3.head_object(**where)
    assert (head["Metadata"], head["ServerSideEncryption"]) == ({"owner": "finance"}, "aws:kms")
    assert s3.get_object_tagging(**where)["TagSet"] == [{"Key": "class", "Value": "restricted"}]


def test_a_versioned_bucket_frees_nothing_yet(orphans):
    versioned = 200, [], b"<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>"
    with s3_proxy(lambda _, target, forward: versioned if "versioning" in target else forward()):
        result = run_dredge("sweep", orphans.url, "--apply")
    assert "Freed" not in result.stdout
    assert "lifecycle rule" in result.stderr
