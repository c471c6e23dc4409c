"""Copies the libraries that some programs load, and makes the copies private to them.

auditwheel cannot do this: it leaves libstdc++ to the system, and these libraries need a newer one than manylinux has.
"""

import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from elftools.elf.elffile import ELFFile

GLIBC = (2, 28)
SYSTEM_LIBRARY = re.compile(r"(lib(c|m|dl|rt|pthread|resolv|util)|ld-linux[-\w]*)\.so\.\d+")
# No user can create anything here.
NOWHERE = b"/proc/none"

_SYMBOL_INFO_OFFSET = 4
_GLOBAL, _UNIQUE = 1, 10


def patchelf(*arguments: str | Path) -> list[str]:
    return subprocess.check_output(["patchelf", *arguments], text=True).split()


def needs_of(file: Path) -> list[str]:
    return [name for name in patchelf("--print-needed", file) if not SYSTEM_LIBRARY.fullmatch(name)]


def private_name(library: str) -> str:
    return library.replace(".so", "-dredge.so", 1)


def require_old_glibc(file: Path, elf: ELFFile) -> None:
    section = elf.get_section_by_name(".gnu.version_r")
    for _, versions in section.iter_versions() if section else ():
        for version in versions:
            number = tuple(map(int, re.findall(r"\d+", version.name)))
            if version.name.startswith("GLIBC_") and not (number and number[:2] <= GLIBC):
                raise SystemExit(f"{file.name} needs {version.name}, which manylinux {GLIBC} lacks")


def unshare_symbols(content: bytearray, elf: ELFFile) -> None:
    """A "unique" symbol is one for the whole process, whatever its library is called, so pyarrow would share it."""
    table = elf.get_section_by_name(".dynsym")
    start = table["sh_offset"] + _SYMBOL_INFO_OFFSET
    for position in range(start, table["sh_offset"] + table["sh_size"], table["sh_entsize"]):
        if content[position] >> 4 == _UNIQUE:
            content[position] = (_GLOBAL << 4) | (content[position] & 0xF)


def without_prefix(content: bytearray, toolchain: Path) -> bytearray:
    """OpenSSL and others read their settings from where they were installed, which anyone might create elsewhere."""
    prefix = os.fsencode(toolchain)
    if len(prefix) < len(NOWHERE):
        raise SystemExit(f"{toolchain} is too short a path to build a wheel in; set DREDGE_CACHE")
    return content.replace(prefix, NOWHERE.ljust(len(prefix), b"/"))


def make_private(file: Path, toolchain: Path, folder: Path) -> None:
    subprocess.run(["strip", "--strip-unneeded", file], check=True)
    content = bytearray(file.read_bytes())
    with file.open("rb") as stream:
        elf = ELFFile(stream)
        require_old_glibc(file, elf)
        unshare_symbols(content, elf)
    file.write_bytes(without_prefix(content, toolchain))

    if renamings := [word for name in needs_of(file) for word in ("--replace-needed", name, private_name(name))]:
        patchelf(*renamings, file)
    if file.parent == folder:
        patchelf("--set-soname", file.name, file)
    patchelf("--force-rpath", "--set-rpath", f"$ORIGIN/{os.path.relpath(folder, file.parent)}", file)


def bundle(programs: list[Path], toolchain: Path, folder: Path) -> list[Path]:
    """Changes the programs in place. Returns the libraries, as they lie in the toolchain."""
    folder.mkdir()
    originals: dict[str, Path] = {}
    files = list(programs)
    for file in files:
        for name in needs_of(file):
            if name not in originals:
                originals[name] = (toolchain / "lib" / name).resolve(strict=True)
                files.append(Path(shutil.copyfile(originals[name], folder / private_name(name))))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda file: make_private(file, toolchain, folder), files))
    return list(originals.values())
