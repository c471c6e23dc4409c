"""Gathers the files of the wheel in build/wheel/. ./dev starts it, with the toolchain's folder as its argument."""

import importlib.machinery
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from bundle import GLIBC, bundle
from licences import copy_licences

BUILD = Path("build").resolve()
STAGED = BUILD / "wheel"
SOURCES = Path(__file__).resolve().parents[1]


def tag() -> str:
    """./dev chooses this interpreter by the user's, and takes 3.12 for any later one."""
    python = f"cp3{sys.version_info.minor}"
    abi = "abi3" if sys.version_info >= (3, 12) else python
    return f"{python}-{abi}-manylinux_{GLIBC[0]}_{GLIBC[1]}_{platform.machine()}"


def built_module() -> Path:
    folder = BUILD / "python" / f"3.{sys.version_info.minor}"
    candidates = (folder / f"_native{suffix}" for suffix in importlib.machinery.EXTENSION_SUFFIXES)
    return next(path for path in candidates if path.exists())


def main(toolchain: Path) -> None:
    shutil.rmtree(STAGED, ignore_errors=True)
    files = STAGED / "files"
    package = files / "dredge"
    shutil.copytree(SOURCES / "dredge", package, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(SOURCES / "_dredge_command.py", files)
    subprocess.run(["cmake", "--install", BUILD, "--prefix", package], stdout=subprocess.DEVNULL, check=True)
    module = Path(shutil.copy(built_module(), package))

    bundled = bundle([module, package / "bin" / "dredge"], toolchain, files / "dredge_lake.libs")
    copy_licences(bundled, toolchain, STAGED / "licenses")
    stubs = subprocess.check_output([sys.executable, "-B", Path(__file__).with_name("stubs.py"), files], text=True)
    (package / "_jobs.pyi").write_text(stubs)
    (STAGED / "tag").write_text(tag())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
