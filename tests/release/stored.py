"""Packs and unpacks what a release stored.

Plans, journals, Iceberg metadata and volumes hold absolute paths. So that no stored byte need be
rewritten, they are made and opened at one fixed path, which a lock gives to one process at a time.
"""

import contextlib
import fcntl
import hashlib
import json
import shutil
import tarfile
from pathlib import Path

HOME = Path("/tmp/dredge-release")


@contextlib.contextmanager
def empty_home():
    lock_path = HOME.with_suffix(".lock")
    if not lock_path.exists():
        lock_path.touch()
    with lock_path.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(HOME, ignore_errors=True)
        HOME.mkdir(mode=0o700)
        try:
            yield
        finally:
            shutil.rmtree(HOME)


def without_owner(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    member.mtime = int(member.mtime)
    return member


def pack(release, name, facts):
    """Keeps what is in HOME, with its file times, and the facts that a test needs about it."""
    folder = release / "stored"
    folder.mkdir(parents=True, exist_ok=True)
    with tarfile.open(folder / f"{name}.tar.xz", "w:xz") as archive:
        for path in sorted(HOME.iterdir()):
            archive.add(path, path.name, filter=without_owner)
    (folder / f"{name}.json").write_text(json.dumps(facts, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def unpack(release, name):
    """Fills HOME, and returns the facts."""
    with tarfile.open(release / "stored" / f"{name}.tar.xz") as archive:
        archive.extractall(HOME, filter="data")
    return json.loads((release / "stored" / f"{name}.json").read_text(encoding="utf-8"))


def digest(content):
    return hashlib.sha256(content).hexdigest()[:16]


def digests(folder):
    """The digest of each file below `folder`, by its relative path."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): digest(path.read_bytes()) for path in files}
