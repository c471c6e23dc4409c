"""Records the flags, fields and stored formats of the built command, and the module's names."""

import re
import socket
import sys
import tempfile
from pathlib import Path

from engines import ROOT, run_dredge
from fields import Fields
from flags import read_flags
from golden import HERE, write_sections
from make_stored import MAKERS
from python_names import read_python_names
from stored import HOME, empty_home, pack
from tours import TOURS


def require_neutral():
    """Nothing stored may name the machine that made it."""
    names = [str(ROOT), f"{Path.home()}/"]
    for path in HOME.rglob("*"):
        content = path.read_bytes() if path.is_file() else b""
        assert not any(name.encode() in content for name in names), path
        if path.suffix == ".sst":
            host = re.escape(socket.gethostname())
            assert not re.search(f"host.identity{host}".encode(), content), path


def record(release):
    for tour in TOURS:
        fields = Fields()
        with tempfile.TemporaryDirectory() as folder:
            tour(fields, Path(folder))
        write_sections(release / "fields" / f"{tour.__name__}.txt", fields.sections())
    for make in MAKERS:
        with empty_home():
            facts = make()
            require_neutral()
            pack(release, make.__name__, facts)
    write_sections(release / "python.txt", read_python_names())
    write_sections(release / "flags.txt", read_flags())


if __name__ == "__main__":
    release = HERE / run_dredge("--version").stdout.split()[1]
    if (release / "flags.txt").exists():
        sys.exit(f"{release.name} is already recorded, and a record never changes")
    record(release)
