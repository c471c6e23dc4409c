"""What is particular to Hive Metastore."""

import socket
import struct
import threading

import pyarrow as pa
import pytest
from hive_metastore.ttypes import SerDeInfo, ShowLocksRequest, StorageDescriptor, Table, UnlockRequest

from engines import dredge, run_dredge

EXPIRE = ["iceberg", "expire", "db.t", "--older-than", "0s", "--apply"]


def entry_of(real):
    with real.engine._client as client:
        return client.get_table("db", "t")


def locks_of(real):
    with real.engine._client as client:
        return client.show_locks(ShowLocksRequest("db", "t")).locks


def test_a_swap_keeps_the_entry_and_views_are_passed_over(hive_catalog, monkeypatch):
    real = hive_catalog
    real.create()
    entry = entry_of(real)
    entry.parameters |= {"team": "é", "snapshot-count": "4", "current-snapshot-id": "0"}
    entry.retention = 3
    with real.engine._client as client:
        client.alter_table("db", "t", entry)
        storage = StorageDescriptor(cols=[], serdeInfo=SerDeInfo())
        client.create_table(Table("view", "db", sd=storage, tableType="VIRTUAL_VIEW", viewOriginalText="select 1"))
    monkeypatch.setenv("HADOOP_USER_NAME", "nightly")
    assert [table["name"] for table in dredge("tables", *real.flags)["tables"]] == ["db.t"]

    before = entry_of(real)
    dredge(*EXPIRE, "--catalog", f"thrift://127.0.0.1:1,{real.flags[1]}")
    table = real.engine.load_table("db.t")
    before.parameters |= {
        "previous_metadata_location": before.parameters["metadata_location"],
        "metadata_location": table.metadata_location,
        "snapshot-count": "1",
        "numFiles": "4",
        "totalSize": table.current_snapshot().summary["total-files-size"],
        "current-snapshot-id": str(table.current_snapshot().snapshot_id),
    }
    after = entry_of(real)
    assert after.parameters == before.parameters
    assert (after, locks_of(real)) == (before, [])


def test_a_lock_is_waited_for_and_never_left_behind(hive_catalog):
    real = hive_catalog
    real.create()
    with real.engine._client as client:
        held = client.lock(real.engine._create_lock_request("db", "t")).lockid
    assert "held the lock" in run_dredge(*EXPIRE, *real.flags, "--catalog-timeout", "2s", status=3).stderr
    assert [lock.lockid for lock in locks_of(real)] == [held]
    with real.engine._client as client:
        client.unlock(UnlockRequest(held))

    lost = []
    with real.over_a_line(lambda sent: b"\x04lock" in sent and not lost and not lost.append(sent)) as flags:
        assert len(dredge(*EXPIRE, *flags)["versions_lost"]) == 3
    assert (len(lost), locks_of(real)) == (1, [])


def test_without_locks_the_server_rejects_a_stale_swap(hive_catalog):
    real = hive_catalog
    real.create(**{"engine.hive.lock-enabled": "false"})
    calls = []

    def overtake(sent):
        """The reply to the swap's own read is under way."""
        calls.append(sent)
        if b"get_table_req" in sent and sum(b"get_table_req" in call for call in calls) == reads_before_swap:
            real.engine.load_table("db.t").append(pa.table({"id": [4]}))
        return False

    reads_before_swap = 4
    with real.over_a_line(overtake) as flags:
        dredge(*EXPIRE, *flags)
    assert sum(b"alter_table" in call for call in calls) == 2
    assert not any(b"\x04lock" in call for call in calls)
    assert real.ids() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("answer", [struct.pack(">bi", 4, 19) + b"Invalid status -128", b""])
def test_a_server_that_wants_sasl_is_refused_by_name(answer):
    """Thrift's SASL transport sends the first answer, which a reset may overtake."""

    def serve():
        while True:
            try:
                connection, _ = server.accept()
            except OSError:
                return
            with connection:
                connection.recv(1 << 16)
                connection.sendall(answer)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        url = f"thrift://127.0.0.1:{server.getsockname()[1]}"
        assert "Kerberos" in run_dredge("tables", "--catalog", url, status=3 if answer else 1).stderr
