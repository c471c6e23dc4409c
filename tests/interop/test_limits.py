"""Input past a stated limit is refused by a process that may use only 1 GiB of memory."""

import functools
import json
import resource
import subprocess
import zlib
from pathlib import Path

import pyarrow as pa
import pytest

from engines import DREDGE
from mixed_lake import make_delta, make_iceberg, open_iceberg

GIB, MIB = 1 << 30, 1 << 20
DEEP = "[" * 1_000_000
NUMBERS = '{"type": "array", "items": "long"}'


def refusal(*arguments):
    """The limit on processor time only keeps a runaway from hanging the suite."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (GIB, GIB))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    command = [DREDGE, *map(str, arguments), "--json", "--threads", "2"]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, check=False)
    assert result.returncode in (1, 2, 3), result
    return json.loads(result.stdout)["error"]


def assert_past_limit(path, *arguments):
    error = refusal(*arguments)
    assert (error["kind"], error["path"]) == ("limit_exceeded", str(path)), error


def avro_long(value):
    bits, encoded = value * 2, b""
    while bits >= 0x80:
        encoded += bytes([bits & 0x7F | 0x80])
        bits >>= 7
    return encoded + bytes([bits])


def avro_bytes(value):
    return avro_long(len(value)) + value


def avro_file(schema, codec, block):
    entries = (b"avro.schema", schema.encode(), b"avro.codec", codec.encode())
    header = b"Obj\x01" + avro_long(2) + b"".join(map(avro_bytes, entries)) + avro_long(0)
    return header + bytes(16) + avro_long(1) + avro_bytes(block) + bytes(16)


@functools.cache
def deflated_zeros(mebibytes, prefix=b""):
    """A full flush ends a piece that stands alone, so one piece can be repeated."""
    deflater = zlib.compressobj(wbits=-15)
    start = deflater.compress(prefix) + deflater.flush(zlib.Z_FULL_FLUSH)
    piece = deflater.compress(bytes(MIB)) + deflater.flush(zlib.Z_FULL_FLUSH)
    return start + piece * mebibytes + deflater.flush()


BOMBS = {
    "deflate": lambda: deflated_zeros(4096),
    "zstandard": lambda: pa.compress(bytes(MIB), "zstd", asbytes=True) * 4096,
    "snappy": lambda: b"\xff\xff\xff\xff\x0f" + bytes(100),
}


def make_sparse(path, size):
    with open(path, "wb") as file:
        file.truncate(size)


@pytest.fixture
def iceberg(tmp_path):
    make_iceberg(tmp_path / "t", 2)
    return tmp_path / "t"


@pytest.fixture
def hudi(tmp_path):
    timeline = tmp_path / ".hoodie" / "timeline"
    timeline.mkdir(parents=True)
    (timeline.parent / "hoodie.properties").write_text("hoodie.table.version=8\nhoodie.timeline.path=timeline\n")
    return tmp_path


@pytest.mark.parametrize("codec", BOMBS)
def test_a_manifest_list_that_is_a_bomb(iceberg, codec):
    path = Path(open_iceberg(iceberg).current_snapshot().manifest_list)
    start = path.read_bytes().index(b'{"type"')
    schema, _ = json.JSONDecoder().raw_decode(path.read_bytes()[start:].decode("latin-1"))
    path.write_bytes(avro_file(json.dumps(schema), codec, BOMBS[codec]()))
    assert_past_limit(path, "iceberg", "expire", iceberg, "--apply")


def test_iceberg_metadata_that_is_a_bomb_too_deep_or_too_long(iceberg):
    path = iceberg / "metadata" / "v1.metadata.json"
    path.write_bytes(b"\x1f\x8b\x08" + bytes(7) + deflated_zeros(4096) + bytes(8))
    assert_past_limit(path, "iceberg", "inspect", iceberg)
    path.write_text(DEEP)
    assert_past_limit(path, "iceberg", "inspect", iceberg)
    make_sparse(path, 3 * GIB)
    assert_past_limit(path, "iceberg", "inspect", iceberg)


def test_a_filter_that_is_too_deep(iceberg):
    assert refusal("iceberg", "scan", iceberg, "--where", "(" * 100_000)["kind"] == "limit_exceeded"


def test_hudi_metadata_that_expands_into_too_many_values(hudi):
    path = hudi / ".hoodie" / "timeline" / "20250101000000000_20250101000001000.commit"
    path.write_bytes(avro_file(NUMBERS, "deflate", deflated_zeros(200, avro_long(200 * MIB - 1))))
    assert_past_limit(path, "hudi", "inspect", hudi)


def test_hudi_properties_that_are_too_long(hudi):
    path = hudi / ".hoodie" / "hoodie.properties"
    make_sparse(path, 3 * GIB)
    assert_past_limit(path, "hudi", "inspect", hudi)


def test_a_delta_commit_that_is_too_long_or_too_deep(tmp_path):
    make_delta(tmp_path, 2)
    path = tmp_path / "_delta_log" / f"{2:020}.json"
    make_sparse(path, 5 * GIB)
    assert_past_limit(path, "delta", "vacuum", tmp_path, "--apply")
    path.write_text('{"metaData":' + DEEP + "]" * len(DEEP) + "}\n")
    assert refusal("delta", "vacuum", tmp_path, "--apply")["path"] == str(path)
    assert (tmp_path / "part-orphan.parquet").exists()


def test_a_saved_plan_that_is_too_deep(tmp_path):
    (tmp_path / "plan.json").write_text(DEEP)
    assert_past_limit(tmp_path / "plan.json", "apply", tmp_path / "plan.json")
