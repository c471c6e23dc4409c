"""The properties commands end to end, with Axibase's own client and with curl."""

import contextlib
import itertools
import json
import os
import random
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import atsd_client
import pytest
import requests
from atsd_client.exceptions import ServerException
from atsd_client.models import DateFilter, EntityFilter, PropertiesDeleteQuery, PropertiesQuery, Property
from atsd_client.services import EntitiesService, PropertiesService

from engines import dredge, run_dredge
from property_server import AUTH, make_certificate, post, serving


@pytest.fixture(autouse=True)
def credentials(monkeypatch):
    monkeypatch.setenv("DREDGE_USER", AUTH[0])
    monkeypatch.setenv("DREDGE_PASSWORD", AUTH[1])
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def day(number):
    return datetime(2024, 1, number, tzinfo=UTC)


def test_axibase_client(tmp_path):
    with serving(tmp_path) as (_, server):
        connection = atsd_client.connect_url(server["url"], *AUTH)
        service = PropertiesService(connection)
        service.insert(*(Property("Disk", "Сервер/1", {"fs": "XFS"}, {"n": str(n)}, day(n)) for n in (1, 2, 3, 4)))

        def numbers(entities=None, **options):
            query = PropertiesQuery(entities or EntityFilter("сервер*"), DateFilter(day(1), day(9)), "disk", **options)
            return [record.key["n"] for record in service.query(query)]

        assert numbers(add_meta=True) == ["1", "2", "3", "4"]
        assert numbers(last=True) == ["4"]
        assert numbers(key_tag_expression="keys.n != '1' AND lower(tags.fs) = 'xfs'", limit=2) == ["2", "3"]
        assert service.type_query("Сервер/1") == ["disk"]
        with pytest.raises(ServerException, match="unsupported"):
            numbers(EntityFilter("*", entity_group="web"))

        service.delete(PropertiesDeleteQuery("disk", "сервер/1", start_date=day(2), end_date=day(4)))
        assert numbers() == ["1", "4"]
        service.delete(PropertiesDeleteQuery("disk", "*", key={"n": "1"}, exact_match=True))
        assert len(service.url_query("сервер/1", "disk")) == 1
        EntitiesService(connection).delete("сервер/1")
        assert numbers() == []


def test_the_manuals_curl_command_over_tls(tmp_path):
    cert, key = make_certificate(tmp_path)
    with serving(tmp_path / "store", "--tls-cert", cert, "--tls-key", key) as (_, server):

        def curl(action, data):
            url = f"{server['url']}/api/v1/properties/{action}"
            flags = ["-k", "--user", ":".join(AUTH), "--header", "Content-Type: application/json", "--data", data]
            return subprocess.run(["curl", url, *flags], check=True, capture_output=True, text=True).stdout

        disk = {"type": "disk", "entity": "nurswgvml007", "key": {"file_system": "/", "name": "sda1"}}
        assert curl("insert", json.dumps([disk | {"tags": {"fs": "ext4"}}])) == ""
        assert json.loads(curl("delete", json.dumps([disk]))) == {"deleted": 1}
        assert len(dredge("properties", "markers", server["url"], "--ca-file", cert)["markers"]) == 1
        assert "cannot reach" in dredge("properties", "markers", server["url"], status=1)["error"]["message"]


def test_markers_and_compact_on_a_server_and_a_folder(tmp_path):
    records = [{"type": "t&1", "entity": name, "tags": {"n": os.urandom(20_000).hex()}} for name in "abc"]
    with serving(tmp_path) as (process, server):
        url = server["url"]
        post(url, "insert", records)
        post(url, "delete", [{"type": "t&1", "entity": "a"}])
        assert dredge("properties", "compact", url)["markers_removed"] == 1
        post(url, "delete", [{"type": "t&1", "entity": "*"}])
        remote = dredge("properties", "markers", url, "--type", "T&1", "--entity", "b")
        assert [marker["entity"] for marker in remote["markers"]] == ["b"]
        assert dredge("properties", "compact", tmp_path, status=1)["error"]["kind"] == "conflict"
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=20) == 0
    assert dredge("properties", "markers", tmp_path, "--type", "t&1", "--entity", "b") == remote
    assert "2 pending markers" in run_dredge("properties", "markers", tmp_path).stdout
    assert dredge("properties", "compact", tmp_path)["freed_bytes"] > 40_000
    assert dredge("properties", "markers", tmp_path) == {"markers": []}
    assert dredge("properties", "markers", tmp_path / "typo", status=1)["error"]["kind"] == "not_found"
    run_dredge("properties", "serve", tmp_path, "--compact-schedule", "daily", status=2)


def test_a_password_is_made_or_read_from_a_file_and_idle_connections_end(tmp_path, monkeypatch):
    monkeypatch.delenv("DREDGE_PASSWORD")
    with serving(tmp_path / "store", login={}) as (_, server):
        url = server["url"]
        assert url.startswith("http://127.0.0.1:")
        with socket.create_connection(("127.0.0.1", int(url.rsplit(":", 1)[1])), timeout=30) as idle:
            assert requests.get(f"{url}/api/v1/ping", timeout=30).status_code == 401
            (tmp_path / "login").write_bytes(f"\ufeffada:{server['password']}\r\n".encode())
            assert dredge("properties", "markers", url, "--credentials", tmp_path / "login") == {"markers": []}
            assert idle.recv(1) == b""


def test_dates_as_people_type_them_and_a_work_calendar(tmp_path):
    today, calendar = datetime.now(UTC).date(), tmp_path / "calendar.json"
    holidays = [{"date": str(today - timedelta(days)), "type": "Holiday"} for days in (-1, 0, 1, 2, 3, 200)]
    calendar.write_text(json.dumps({"country": "XX", "weekend": [], "data": holidays}))
    with serving(tmp_path / "store", "--calendar", calendar) as (_, server):
        dates = [f"{today - timedelta(days)} 09:30 +00:00" for days in (4, 5)]
        records = [{"type": "t", "entity": f"e{n}", "tags": {"a": "1"}, "date": date} for n, date in enumerate(dates)]
        post(server["url"], "insert", records)

        def query(start, status=200):
            body = [{"type": "t", "entity": "*", "startDate": start, "endDate": "now"}]
            return post(server["url"], "query", body, status).json()

        assert [record["entity"] for record in query("previous_working_day")] == ["e0"]
        assert len(query(str(today - timedelta(5)))) == 2
        assert "needs a zone" in query("2024-01-02 09:30", status=400)["error"]
        assert "year must come first" in query("01/02/2024", status=400)["error"]
    calendar.write_text('{"data": [{"date": "2025-02-30", "type": "Holiday"}]}')
    error = dredge("properties", "serve", tmp_path / "store", "--calendar", calendar, status=2)["error"]
    assert error["path"] == str(calendar)
    assert "2025-02-30" in error["message"]


def test_kill_9_loses_nothing_acknowledged(tmp_path):
    present, deleted, counter, delays = set(), set(), itertools.count(), random.Random(5)

    def write(url):
        with contextlib.suppress(requests.RequestException):
            for number in map(str, counter):
                record = {"type": "t", "entity": "e", "key": {"n": number}}
                post(url, "insert", [record | {"tags": {"a": "1", "b": "2"}}])
                if int(number) % 3 == 0:
                    post(url, "delete", [record])
                    deleted.add(number)
                else:
                    present.add(number)

    def compact(url):
        with contextlib.suppress(requests.RequestException):
            while True:
                assert requests.post(f"{url}/dredge/v1/compact", auth=AUTH, timeout=30).status_code == 200

    for _ in range(12):
        with ThreadPoolExecutor() as pool, serving(tmp_path) as (_, server):
            stored = requests.get(f"{server['url']}/api/v1/properties/e/types/t", auth=AUTH, timeout=30).json()
            numbers = {record["key"]["n"] for record in stored}
            assert present <= numbers
            assert not deleted & numbers
            assert all(len(record["tags"]) == 2 for record in stored)
            workers = [pool.submit(work, server["url"]) for work in (write, write, write, compact)]
            time.sleep(delays.uniform(0.1, 0.4))
        for worker in workers:
            worker.result()
    assert present
    assert deleted
