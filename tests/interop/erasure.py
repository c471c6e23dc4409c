"""Follows a trace's steps, and looks for a value in a way that shares nothing with Dredge's."""

import gzip
import io
import os
import subprocess
import urllib.parse
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
from thrift.protocol.TCompactProtocol import TCompactProtocol
from thrift.Thrift import TType
from thrift.transport.TTransport import TFileObjectTransport

from engines import DREDGE, dredge

PLAIN_SIZE, STORED_SIZE, V2_HEADER, V2_LEVEL_SIZES, V2_IS_COMPRESSED = 2, 3, 8, (5, 6), 7


def read_struct(protocol: Any) -> dict[int, Any]:
    """By field id. Those of other types are skipped."""
    fields: dict[int, Any] = {}
    protocol.readStructBegin()
    while (field := protocol.readFieldBegin())[1] != TType.STOP:
        readers = {
            TType.BOOL: protocol.readBool,
            TType.I32: protocol.readI32,
            TType.STRING: protocol.readBinary,
            TType.STRUCT: lambda: read_struct(protocol),
        }
        fields[field[2]] = readers[field[1]]() if field[1] in readers else protocol.skip(field[1])
        protocol.readFieldEnd()
    protocol.readStructEnd()
    return fields


def parquet_pages(content: bytes) -> Iterator[bytes]:
    footer = pq.read_metadata(io.BytesIO(content))
    for group in map(footer.row_group, range(footer.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            start = min(chunk.dictionary_page_offset or chunk.data_page_offset, chunk.data_page_offset or len(content))
            pages = io.BytesIO(content[start : start + chunk.total_compressed_size])
            while pages.tell() < chunk.total_compressed_size:
                header = read_struct(TCompactProtocol(TFileObjectTransport(pages)))
                levels = sum(header.get(V2_HEADER, {}).get(size, 0) for size in V2_LEVEL_SIZES)
                body, size = pages.read(header[STORED_SIZE])[levels:], header[PLAIN_SIZE] - levels
                if chunk.compression != "UNCOMPRESSED" and header.get(V2_HEADER, {}).get(V2_IS_COMPRESSED, True):
                    yield pa.decompress(body, size, chunk.compression.lower(), asbytes=True)


def plain_bytes(file: Path) -> Iterator[bytes]:
    """The file's name and bytes, and then all that is compressed in it."""
    content = file.read_bytes()
    yield urllib.parse.unquote(str(file)).encode()
    yield content
    if content.startswith(b"PAR1"):
        yield from parquet_pages(content)
    elif content.startswith(b"Obj\x01"):
        yield from (block.bytes_.getvalue() for block in fastavro.block_reader(io.BytesIO(content)))
    elif content.startswith(b"\x1f\x8b"):
        yield gzip.decompress(content)


def files_with(value: str, table: Path) -> set[str]:
    spellings = {
        value.encode(),
        urllib.parse.quote(value).encode(),
        urllib.parse.quote(urllib.parse.quote(value)).encode(),
    }
    files = (file for file in table.rglob("*") if file.is_file())
    return {
        str(file.relative_to(table))
        for file in files
        if any(spelling in part for part in plain_bytes(file) for spelling in spellings)
    }


def trace(table: object, where: str, *flags: object) -> Any:
    return dredge("trace", table, "--where", where, *flags)


def kinds_in(report: Any) -> set[str]:
    return {place["kind"] for place in report["found"]}


def assert_finds_every_copy(report: Any, value: str, table: Path) -> None:
    told = {place["path"] for place in report["found"] + report["unexamined"]}
    checksums = {str(Path(path).with_name(f".{Path(path).name}.crc")) for path in told}
    missed = {path for path in files_with(value, table) - told - checksums if not path.startswith(".hoodie/metadata/")}
    assert not missed, f"{value} in {table.name}: {sorted(missed)}"


def follow(steps: list[str], run_statement: Callable[[str], object]) -> None:
    """Commands go to a shell as they are, and statements to the engine."""
    environment = os.environ | {"PATH": f"{DREDGE.parent}:{os.environ['PATH']}"}
    for step in steps:
        if step.split()[0].isupper():
            run_statement(step)
        else:
            done = subprocess.run(["bash", "-c", step], env=environment, capture_output=True, text=True, check=False)
            assert done.returncode == 0, f"{step}\n{done.stdout}\n{done.stderr}"


def erase(table: Path, column: str, value: str, run_statement: Callable[[str], object], *name_and_flags: object) -> Any:
    """The manual's guide: trace, follow the steps, and trace again. Returns the first report."""
    name, *flags = name_and_flags or [table]
    where = f"{column} = '{value}'"
    first = trace(name, where, *flags)
    assert not first["clean"]
    assert_finds_every_copy(first, value, table)
    follow(first["steps"], run_statement)
    last = trace(name, where, *flags)
    assert (last["found"], last["unexamined"], last["clean"]) == ([], [], True)
    assert not files_with(value, table)
    return first
