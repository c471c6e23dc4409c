"""A volume whose disk, a small tmpfs in a mount namespace of its own, is really full."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import pytest

from engines import DREDGE

MIB = 1 << 20


class SmallDisk:
    def __init__(self, holder, mount):
        self.enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        self.volume = mount / "vol"
        self.seen = Path(f"/proc/{holder.pid}/root{mount}")

    def start(self, command, *arguments):
        words = [*self.enter, DREDGE, "tier", *command.split(), self.volume, *arguments, "--json"]
        return subprocess.Popen(words, stdout=subprocess.PIPE, text=True)

    def tier(self, command, *arguments, status=0):
        with self.start(command, *arguments) as process:
            output = process.stdout.read()
        assert process.returncode == status, output
        return json.loads(output)

    def fill(self):
        with open(self.seen / "filler", "ab", buffering=0) as filler, contextlib.suppress(OSError):
            while True:
                filler.write(bytes(4096))
        assert self.free_bytes() == 0

    def free_bytes(self):
        status = os.statvfs(self.seen)
        return status.f_bavail * status.f_frsize

    def folder_bytes(self):
        return sum(path.stat().st_size for path in (self.seen / "vol").rglob("*") if path.is_file())


@pytest.fixture(params=["cold", "warm"])
def disk(request, tmp_path):
    mount = tmp_path / "disk"
    mount.mkdir()
    script = 'mount -t tmpfs -o size=24m tmpfs "$0" && echo mounted && read -r _'
    command = ["unshare", "--mount", "--map-root-user", "sh", "-c", script, mount]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"mounted\n"
        small = SmallDisk(holder, mount)
        sites = [tmp_path / f"site{n}" for n in range(6 if request.param == "warm" else 1)]
        small.tier("create", f"--{request.param}", ",".join(map(str, sites)))
        yield small


def make_files(folder, count, size):
    folder.mkdir()
    for number in range(count):
        (folder / str(number)).write_bytes(os.urandom(size))
    return folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_every_command_that_makes_room_works_though_the_disk_fills_again(disk, tmp_path):
    source = make_files(tmp_path / "in", 3000, 1000)
    for name in "abc":
        disk.tier("put", source, name)
    disk.tier("offload", "a")
    steps = [
        ["ls"],
        ["status"],
        ["get", "a", tmp_path / "a"],
        ["get", "b", tmp_path / "b"],
        ["rm", "b/1", *(f"b/{n}" for n in range(0, 3000, 2))],
        ["compact", "--apply"],
        ["offload", "b/3"],
        ["rm", "-r", "a", "b"],
        ["compact", "--apply"],
        ["offload", "--all"],
    ]
    for step in steps:
        disk.fill()
        disk.tier(*step)
    assert contents(tmp_path / "a") == contents(tmp_path / "b") == contents(source)
    assert disk.free_bytes() > 2 * MIB
    disk.fill()
    assert disk.tier("verify")["ok"]
    disk.tier("get", "c", tmp_path / "c")
    assert contents(tmp_path / "c") == contents(source)


def test_a_put_that_does_not_fit_fails_cleanly(disk, tmp_path):
    source = make_files(tmp_path / "in", 40, MIB)
    assert "No space left" in disk.tier("put", source, "x", status=1)["error"]["message"]
    disk.fill()
    disk.tier("offload", "--all")
    assert disk.tier("verify")["ok"]


def test_readers_share_a_full_disk_that_has_no_reserve(disk, tmp_path):
    """As a volume of format 1 is found."""
    source = make_files(tmp_path / "in", 50, 1000)
    disk.tier("put", source, "x")
    (disk.seen / "vol/index.db-reserve").unlink()
    disk.fill()
    readers = [disk.start("get", "x", tmp_path / f"out{n}") for n in range(3)]
    for number, reader in enumerate(readers):
        assert json.loads(reader.communicate()[0])["files"] == 50
        assert contents(tmp_path / f"out{number}") == contents(source)


def test_reads_never_fill_the_disk_and_the_status_counts_it_all(disk, tmp_path):
    source = make_files(tmp_path / "in", 15, MIB)
    for name in "abc":
        disk.tier("put", source, name)
        disk.tier("offload", "--all")
    disk.tier("get", ".", tmp_path / "out")
    assert contents(tmp_path / "out/c") == contents(source)
    for name in [f"{folder}/{number}" for folder in "ab" for number in range(15)]:
        disk.tier("get", name, tmp_path / "single")
    assert 6 * MIB <= disk.free_bytes() < 12 * MIB

    disk.tier("recall", status=1)
    status = disk.tier("status")
    assert status["segment_bytes"] == status["recalled_bytes"]
    assert abs(status["segment_bytes"] + status["index_bytes"] - disk.folder_bytes()) <= 64 << 10
    disk.tier("compact", "--apply", "--force-recall-expiry")
    disk.tier("put", source, "more")
