"""Seeded tables of random schemas, whose files differ in every way that pyarrow can write them."""

import datetime
import decimal
import json
import math
import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

PRIMITIVES = {
    "boolean": pa.bool_(),
    "byte": pa.int8(),
    "short": pa.int16(),
    "integer": pa.int32(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "decimal(7,2)": pa.decimal128(7, 2),
    "decimal(18,0)": pa.decimal128(18, 0),
    "decimal(38,9)": pa.decimal128(38, 9),
    "string": pa.string(),
    "binary": pa.binary(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us", "UTC"),
}
EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
OTHER_ENCODINGS = {"INT32": "DELTA_BINARY_PACKED", "INT64": "DELTA_BINARY_PACKED", "BYTE_ARRAY": "DELTA_BYTE_ARRAY"}


def field(name, kind, nullable=True, **metadata):
    return {"name": name, "type": kind, "nullable": nullable, "metadata": metadata}


def struct(*fields):
    return {"type": "struct", "fields": list(fields)}


def write_commit(table: Path, version, actions):
    (table / "_delta_log").mkdir(parents=True, exist_ok=True)
    (table / "_delta_log" / f"{version:020}.json").write_text("".join(json.dumps(each) + "\n" for each in actions))


def start_table(table: Path, schema, partition_by=(), features=(), **properties):
    protocol = {"minReaderVersion": 1, "minWriterVersion": 2}
    if features:
        protocol = {"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": [], "writerFeatures": features}
    metadata = {
        "id": "random",
        "format": {"provider": "parquet", "options": {}},
        "schemaString": json.dumps(schema),
        "partitionColumns": list(partition_by),
        "configuration": {"delta." + name.replace("_", "."): value for name, value in properties.items()},
    }
    write_commit(table, 0, [{"protocol": protocol}, {"metaData": metadata}])


def add_file(table: Path, rows: pa.Table, partition=None, **options):
    """Commits the rows as one file, and returns its path."""
    version = len(list((table / "_delta_log").glob("*.json")))
    path = table / f"part-{version}.parquet"
    pq.write_table(rows, path, **options)
    add = {"path": path.name, "partitionValues": partition or {}, "size": path.stat().st_size}
    write_commit(table, version, [{"add": add | {"modificationTime": version, "dataChange": True}}])
    return path


def arrow_type(kind):
    if isinstance(kind, str):
        return PRIMITIVES[kind]
    if kind["type"] == "array":
        return pa.list_(pa.field("element", arrow_type(kind["elementType"])))
    if kind["type"] == "map":
        return pa.map_(arrow_type(kind["keyType"]), arrow_type(kind["valueType"]))
    return pa.struct([pa.field(each["name"], arrow_type(each["type"]), each["nullable"]) for each in kind["fields"]])


def comparable(value):
    """The same for equal values from any engine. NaN and the sign of a zero count."""
    if isinstance(value, float):
        return repr(value)
    if isinstance(value, dict):
        return [(key, comparable(item)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return [comparable(item) for item in value]
    return value


class RandomTable:
    def __init__(self, table: Path, seed: int):
        self.random = random.Random(seed)
        self.schema = struct(field("n", "long", False), *self.fields(0, self.random.randint(2, 6)))
        self.rows = []
        self.codec = self.random.choice(["snappy", "snappy", "zstd", "gzip", "none"])
        start_table(table, self.schema)
        for _ in range(self.random.randint(2, 5)):
            self.add(table)

    def fields(self, depth, count):
        return [field(f"f{number}", self.kind(depth), depth == 0 or self.chance(70)) for number in range(count)]

    def kind(self, depth):
        shape = self.random.choice(["struct", "array", "map"]) if depth < 3 and self.chance(35) else None
        if shape == "struct":
            return struct(*self.fields(depth + 1, self.random.randint(1, 3)))
        if shape == "array":
            return {"type": "array", "elementType": self.kind(depth + 1), "containsNull": True}
        if shape == "map":
            return {"type": "map", "keyType": "string", "valueType": self.kind(depth + 1), "valueContainsNull": True}
        return self.random.choice(list(PRIMITIVES))

    def chance(self, percent):
        return self.random.random() * 100 < percent

    def value(self, kind, nullable, nulls, distinct):
        if nullable and self.chance(nulls):
            return None
        if isinstance(kind, str):
            return self.primitive(kind, self.random.randrange(distinct) - distinct // 2)
        size = self.random.choice([0, 1, 1, 3])
        if kind["type"] == "array":
            return [self.value(kind["elementType"], True, nulls, distinct) for _ in range(size)]
        if kind["type"] == "map":
            return [(f"k{key}", self.value(kind["valueType"], True, nulls, distinct)) for key in range(size)]
        return {each["name"]: self.value(each["type"], each["nullable"], nulls, distinct) for each in kind["fields"]}

    def primitive(self, kind, number):
        if kind in ("float", "double"):
            return self.random.choice([math.nan, -0.0, math.inf]) if self.chance(0.02) else number / 4
        if kind.startswith("decimal"):
            limit = 10 ** PRIMITIVES[kind].precision
            return decimal.Decimal(
                f"{int(math.fmod(number, limit)) * (10**25 if limit > 10**30 else 1)}e-{PRIMITIVES[kind].scale}"
            )
        return {
            "boolean": lambda: number % 2 == 0,
            "byte": lambda: number % 256 - 128,
            "short": lambda: number % 65536 - 32768,
            "integer": lambda: number,
            "long": lambda: number << 40,
            "string": lambda: "é" * (number % 40) + str(number) if number else "",
            "binary": lambda: number.to_bytes(4, signed=True),
            "date": lambda: (EPOCH + datetime.timedelta(days=number % 40_000 - 9000)).date(),
            "timestamp": lambda: EPOCH + datetime.timedelta(microseconds=number * 1_000_000_007),
        }[kind]()

    def add(self, table):
        """Most large files share a codec, so that their pages are copied. Some lack a column."""
        count = self.random.choice([0, 1, 50, 300, 4500, 4500, 6000])
        columns = {"n": list(range(len(self.rows), len(self.rows) + count))}
        for each in self.schema["fields"][1:]:
            nulls, distinct = self.random.choice([0, 0, 10, 100]), self.random.choice([1, 7, 1000, 1_000_000])
            if self.chance(90):
                columns[each["name"]] = [self.value(each["type"], True, nulls, distinct) for _ in range(count)]
        schema = pa.schema([each for each in arrow_type(self.schema) if each.name in columns])
        rows = pa.table(columns, schema)
        self.rows += [dict.fromkeys(each["name"] for each in self.schema["fields"]) | row for row in rows.to_pylist()]
        options = {
            "compression": self.codec if self.chance(85) else "snappy",
            "use_dictionary": self.chance(50),
            "dictionary_pagesize_limit": self.random.choice([2000, 1 << 20]),
            "data_page_size": self.random.choice([3000, 1 << 20]),
            "data_page_version": self.random.choice(["1.0", "2.0"]),
            "row_group_size": self.random.choice([1000, 10_000, 10_000]),
            "write_statistics": self.chance(80),
            "write_page_index": self.chance(30),
            "write_page_checksum": self.chance(50),
            "store_decimal_as_integer": self.chance(70),
            "use_deprecated_int96_timestamps": self.chance(20),
            "use_compliant_nested_type": self.chance(80),
        }
        if not options["use_dictionary"] and self.chance(30):
            pq.write_table(rows.slice(0, 0), table / "probe", **options)
            leaves = pq.ParquetFile(table / "probe").schema
            options["column_encoding"] = {
                leaf.path: OTHER_ENCODINGS[leaf.physical_type]
                for leaf in leaves
                if leaf.physical_type in OTHER_ENCODINGS
            }
            (table / "probe").unlink()
        add_file(table, rows, **options)
