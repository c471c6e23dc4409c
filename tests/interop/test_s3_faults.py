"""S3Fs, through the command, when the store misbehaves."""

import pyarrow as pa
import pytest
from deltalake import write_deltalake

from delta_engines import deltalake_rows, storage_options
from engines import dredge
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
