"""Joins the C++ sources into a few units for clang-tidy, which spends most of a unit's time on its headers."""

from fnmatch import fnmatch
from pathlib import Path

from layout import CLIENTS, sources

FLAGS = [
    *("-std=c++20", "-Iinclude", "-Itests", "-Itools/dredge", "-DNDEBUG", "-DDREDGE_SEPARATE_COMPILATION"),
    *("-DCPPHTTPLIB_OPENSSL_SUPPORT", "-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS", "-DDOCTEST_CONFIG_USE_STD_HEADERS"),
    *("-DDOCTEST_COUNTER=__COUNTER__", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"),
    *("-Wno-sign-conversion", "-Wno-missing-field-initializers", "-Wno-invalid-offsetof"),
    "-Wno-return-type",  # A renamed main may lack its return. The builds give this warning.
]

# A source goes into the first unit that matches it. File-local names must differ within a unit.
UNITS = {
    "without_s3": ["tools/dredge/absent/*", "tests/fs/stores_test.cpp"],
    "runners": ["tests/support/main.cpp", "tests/simulation/*"],
    "suites": ["tests/*_test.cpp"],
    "tools": ["tools/*"],
    "releases": ["tests/release/*"],
    "benchmarks": ["benchmarks/*"],
    "test_programs": ["tests/*"],
    "examples": ["*"],
}


def text_of(name: str, members: list[str]) -> str:
    lines = [] if name == "without_s3" else [f"#define DREDGE_WITH_{client}" for client in CLIENTS]
    for number, source in enumerate(members):
        lines += [f"#define main main_{number}  // NOLINT", f'#include "{Path(source).resolve()}"', "#undef main"]
    return "\n".join(lines) + "\n"


def write_units(folder: Path, patterns: list[str]) -> list[Path]:
    """With patterns, the units hold only the sources whose paths contain one."""
    members: dict[str, list[str]] = {name: [] for name in UNITS}
    # Python's macros have the names of Thrift's enumerators, so its headers come last.
    in_order = sorted(sources("*.cpp", ":!tests/merge/compile_errors"), key=lambda source: "tools/python/" in source)
    for source in in_order:
        if not patterns or any(pattern in source for pattern in patterns):
            unit = next(name for name, globs in UNITS.items() if any(fnmatch(source, glob) for glob in globs))
            members[unit].append(source)
    folder.mkdir(parents=True, exist_ok=True)
    texts = {folder / f"{name}.cpp": text_of(name, found) for name, found in members.items() if found}
    for path, text in texts.items():
        path.write_text(text)
    return list(texts)
