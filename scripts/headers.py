"""Checks the headers as a user meets them. Start it with ./dev headers."""

import graphlib
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from fnmatch import fnmatch
from pathlib import Path

from commands import passes
from layout import CLIENTS, includes_in, texts

WORK = Path("build/headers").resolve()
PREFIX = Path(os.environ["CMAKE_PREFIX_PATH"])
HEADERS = texts("include/*.hpp")
CLIENT_FLAGS = [f"-DDREDGE_WITH_{client}" for client in CLIENTS]
FLAGS = ["-std=c++20", "-Iinclude", "-DCPPHTTPLIB_OPENSSL_SUPPORT", *CLIENT_FLAGS]
WARNINGS = ["-Wall", "-Wextra", "-Wconversion", "-Werror"]
LIBRARIES = f"-isystem{PREFIX}/include"
LESS_COLLECTING = "--param=ggc-min-heapsize=1500000"
CLANG = [os.environ["DREDGE_CLANG"], *(flag for flag in os.environ["DREDGE_CLANG_FLAGS"].split() if flag != LIBRARIES)]

# What each library of cmake/components puts in the include folder.
LIBRARY_FILES = {
    "threads": [],
    "arrow": ["arrow"],
    "arrow_compute": [],
    "parquet": ["parquet"],
    "parquet_24": ["parquet"],
    "aws_sdk": ["aws", "smithy"],
    "azure_sdk": ["azure"],
    "hana": ["boost"],
    "boost_unordered": ["boost"],
    "nlohmann_json": ["nlohmann"],
    "simdjson": ["simdjson.h"],
    "deflate": ["libdeflate.h"],
    "zstd": ["zstd*.h"],
    "snappy": ["snappy*.h"],
    "zlib": ["zlib.h", "zconf.h"],
    "httplib": ["httplib.h"],
    "openssl": ["openssl"],
    "sqlite": ["sqlite3.h"],
    "libpq": ["libpq*", "postgres_ext.h", "pg_config*.h"],
    "thrift": ["thrift"],
    "isal": ["isa-l"],
    "xxhash": ["xxhash.h"],
    "rocksdb": ["rocksdb"],
    "roaring": ["roaring"],
    "tomlplusplus": ["toml++"],
    "utf8proc": ["utf8proc.h"],
}

# The first pattern that matches a public header gives its component.
COMPONENT_HEADERS = {
    "s3": ["fs/s3.hpp"],
    "azure": ["fs/azure.hpp"],
    "gcs": ["fs/gcs.hpp"],
    "json": ["table/json.hpp", "lake/open_trash.hpp"],
    "iceberg_rest": ["iceberg/rest_catalog.hpp"],
    "iceberg_sqlite": ["iceberg/catalogs/sqlite.hpp"],
    "iceberg_postgres": ["iceberg/catalogs/postgres.hpp"],
    "iceberg_aws": ["iceberg/catalogs/glue.hpp", "iceberg/catalogs/aws_rest.hpp"],
    "iceberg_hive": ["iceberg/catalogs/hive.hpp"],
    "tier_json": ["tier/json.hpp"],
    "properties_server": [f"properties/{name}.hpp" for name in ("calendar_file", "client", "json", "server")],
    "rewrite": ["rewrite*", "trace*", "codec/row_set.hpp", "codec/deletion_vector.hpp"],
    "iceberg_rewrite": [
        "iceberg/compact.hpp",
        "iceberg/compact/plan.hpp",
        "iceberg/scan/rows.hpp",
        "iceberg/scan/trace.hpp",
    ],
    "delta_rewrite": ["delta/compact*", "delta/read.hpp", "delta/trace.hpp"],
    "hudi_rewrite": ["hudi/compact*", "hudi/trace.hpp"],
    "lake_rewrite": ["lake/jobs/compact*", "lake/jobs/rewrites.hpp", "lake/trace.hpp", "lake/cluster/worker.hpp"],
    "lake_policy": ["lake/policy_file.hpp"],
    "iceberg": ["iceberg*", "codec/avro*", "testing/avro_*", "testing/iceberg_*"],
    "columnar": ["codec/*", "merge/arrow_*", "merge/columnar.hpp", "merge/files.hpp"],
    "merge": ["merge*", "testing/merge_*"],
    "tier": ["tier*", "testing/tier_*", "testing/faulty_index.hpp"],
    "properties": ["properties*", "testing/key_value_*", "testing/memory_kv.hpp"],
    "core": ["core*", "fs*", "table*", "testing*", "delta/log_*"],
    "delta": ["delta*"],
    "hudi": ["hudi*"],
    "lake": ["lake*"],
}


def unit_of(name: str, headers: list[str]) -> Path:
    unit = WORK / f"{name.replace('/', '.')}.cpp"
    unit.write_text("".join(f'#include "{Path(header).resolve()}"\n' for header in headers))
    return unit


def component_of(header: str) -> str:
    name = header.removeprefix("include/dredge/")
    return next(key for key, patterns in COMPONENT_HEADERS.items() if any(fnmatch(name, each) for each in patterns))


def libraries_of(component: str) -> set[str]:
    declared = re.search(rf"set\(needs_{component} (.*)\)", Path("cmake/components/CMakeLists.txt").read_text())
    return {library for need in declared[1].split() for library in libraries_of(need)} if declared else {component}


def needs_only_its_libraries(component: str) -> bool:
    """Preprocessing is enough: what it gives is what the other checks compile."""
    in_sight = WORK / component
    in_sight.mkdir()
    for pattern in {pattern for library in libraries_of(component) for pattern in LIBRARY_FILES[library]}:
        for path in (PREFIX / "include").glob(pattern):
            (in_sight / path.name).symlink_to(path)
    public = [header for header in HEADERS if "/detail/" not in header and component_of(header) == component]
    unit = unit_of(component, public)
    flags = [flag for flag in FLAGS if flag not in CLIENT_FLAGS]
    return passes(*CLANG, *flags, f"-isystem{in_sight}", "-E", unit, "-o", os.devnull, what=component)


def is_clean_under_clang() -> bool:
    """The release pins instantiate the templates."""
    unit = unit_of("clang", [*HEADERS, *map(str, Path("tests/release").glob("*/api.cpp"))])
    only_ours = ["-isystemtests", "--system-header-prefix=api/", "-Wno-invalid-offsetof", "-ferror-limit=0"]
    return passes(*CLANG, *FLAGS, *WARNINGS, LIBRARIES, *only_ours, "-fsyntax-only", unit, what="Clang")


def runs_header_only() -> bool:
    """A definition that lacks `inline` would be a strong symbol, and so fail in a program of two units."""
    unit = unit_of("gcc", [*HEADERS, "examples/lake/own_job.cpp"])
    compiler, object_file, program = os.environ["CXX"], WORK / "gcc.o", WORK / "gcc"
    if not passes(compiler, *FLAGS, *WARNINGS, LIBRARIES, LESS_COLLECTING, "-c", unit, "-o", object_file, what="GCC"):
        return False
    symbols = subprocess.check_output(["nm", "--demangle", object_file], text=True)
    strong = re.findall(r"^\w+ [BDRT] (?!main$)(.*)", symbols, re.MULTILINE)
    if strong:
        print("These lack inline:", *strong, sep="\n  ")
    libraries = [f"-l{name}" for name in ("arrow", "arrow_compute", "parquet", "simdjson", "deflate", "zstd", "snappy")]
    linking = [*os.environ["LDFLAGS"].split(), *libraries, "-lssl", "-lcrypto", "-pthread"]
    if strong or not passes(compiler, object_file, *linking, "-o", program, what="linking"):
        return False
    return passes(program, what="it")


class EachAlone:
    """Compiles each header with nothing in sight but what it includes.

    It starts from the precompiled form of the largest of those, so that no header is parsed many times over.
    """

    def __init__(self) -> None:
        declarations = {
            header: text.split("#ifndef DREDGE_SEPARATE_COMPILATION")[0] for header, text in HEADERS.items()
        }
        self.includes = {header: includes_in(text) for header, text in declarations.items()}
        self.sizes: dict[str, int] = {}

    @staticmethod
    def precompiled(header: str) -> Path:
        return WORK / f"{header.replace('/', '.')}.pch"

    def compile(self, header: str) -> bool:
        base = max(
            (each for each in self.includes[header] if each in self.sizes), key=self.sizes.__getitem__, default=""
        )
        start: list[str | Path] = ["-include-pch", self.precompiled(base)] if base else []
        options = [
            "-DDREDGE_SEPARATE_COMPILATION",
            LIBRARIES,
            "-w",
            "-Xclang",
            "-fno-validate-pch",
            "-c",
            "-xc++-header",
        ]
        output = self.precompiled(header)
        if not passes(*CLANG, *FLAGS, *start, *options, unit_of(header, [header]), "-o", output, what=header):
            return False
        self.sizes[header] = self.sizes.get(base, 0) + output.stat().st_size
        return True

    def run(self, pool: ThreadPoolExecutor) -> bool:
        order = graphlib.TopologicalSorter(self.includes)
        order.prepare()
        running: dict[Future[bool], str] = {}
        while order.is_active():
            running |= {pool.submit(self.compile, header): header for header in order.get_ready()}
            for done in wait(running, return_when=FIRST_COMPLETED).done:
                order.done(running.pop(done))
        return len(self.sizes) == len(HEADERS)


def main(each_alone: bool) -> bool:
    shutil.rmtree(WORK, ignore_errors=True)
    WORK.mkdir(parents=True)
    with ThreadPoolExecutor(int(os.environ["CMAKE_BUILD_PARALLEL_LEVEL"])) as pool:
        checks = [pool.submit(runs_header_only), pool.submit(is_clean_under_clang)]
        checks += [pool.submit(needs_only_its_libraries, component) for component in COMPONENT_HEADERS]
        results = [not each_alone or EachAlone().run(pool), *(check.result() for check in checks)]
    shutil.rmtree(WORK)
    print(f"headers: all {len(HEADERS)} passed" if all(results) else "headers: failed")
    return all(results)


if __name__ == "__main__":
    sys.exit(0 if main(each_alone=sys.argv[1:] != ["together"]) else 1)
