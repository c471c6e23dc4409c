"""Small tables for Spark to write with Hudi. Each scenario returns some instants at which to read its table."""

import datetime
import decimal
import io
import json
import struct

import fastavro


def commits_of(path):
    timeline = [*path.glob(".hoodie/[0-9]*commit"), *path.glob(".hoodie/timeline/[0-9]*commit")]
    return sorted(file.name[:17] for file in timeline)


def rows(ids, ts, name, deleted=False):
    return [(key, f"p{key % 2}", ts, name, deleted) for key in ids]


def late_changes(table):
    """Updates and deletes that lose, an unconditional delete, and a compaction that stays pending."""
    table.write(rows(range(10), 10, "first"))
    table.write(rows([0], 5, "late") + rows([1], 10, "tie") + rows([2, 3], 20, "later"))
    table.write(rows([2, 4], 7, "late", True) + rows([5], 30, "gone", True))
    schedule = {"compact_schedule_inline": "true", "compact_inline_max_delta_commits": "1"}
    table.write(rows([3], 15, "late"), **schedule)
    table.write(rows([6], 11, "after the plan") + rows([5], 25, "behind a delete") + rows([20], 1, "new"))
    table.sql("DELETE FROM {table} WHERE id = 7")
    return commits_of(table.path)[:3]


def archived(table):
    """Compactions, cleans and an archived timeline. One partition is last written by an archived commit."""
    table.settings |= {"keep.min.commits": "3", "keep.max.commits": "4", "commits.archival.batch": "1"}
    table.settings |= {
        "cleaner.commits.retained": "1",
        "compact.inline": "true",
        "compact.inline.max.delta.commits": "3",
    }
    table.write(rows(range(6), 1, "first"))
    for ts in range(2, 9):
        table.write(rows([0, 2 * (ts % 3) or 4], ts, f"at {ts}"))
    return commits_of(table.path)[-2:]


def replaced(table):
    """An overwritten partition and a clustering."""
    table.write(rows(range(6), 1, "first"))
    table.write(rows([0, 1], 2, "second") + rows([11], 2, "new"))
    table.write(rows([2, 8], 3, "overwritten"), operation="insert_overwrite")
    table.write(rows([3], 4, "clustered"), clustering_inline="true", clustering_inline_max_commits="1")
    table.write(rows([8, 11], 5, "last"))
    return commits_of(table.path)[1:3]


def evolved(table):
    """Nested and logical types in Avro blocks, an added column and promoted types."""
    schema = (
        "id int, part string, ts timestamp, n {}, f {}, cost decimal(12, 3), day date, raw binary,"
        " tags array<string>, scores map<string, struct<low: int, high: double>>"
    )

    def row(key, second, *more):
        time = datetime.datetime(2024, 2, 29, 1, 2, second, 345678, tzinfo=datetime.UTC)
        values = (second, 1.1, decimal.Decimal(-second) / 8, time.date(), b"\0\xff", ["a", ""])
        return (key, "p", time, *values, {"k": (second, None), "none": None}, *more)

    table.write([row(key, 10) for key in range(5)], schema.format("int", "float"))
    table.write([row(0, 20), row(1, 5)], schema.format("int", "float"))
    table.write([row(2, 30, "added")], schema.format("long", "double") + ", extra string")
    return []


def partial(table):
    """MERGE INTO, which from Hudi 1.0 logs only the columns that it sets."""
    schema = "id int, ts long, name string, price double, part string"
    table.write([(key, 10, "first", 1.0, "p") for key in range(4)], schema)
    merge = (
        "MERGE INTO {{table}} t USING (SELECT {} AS id, {}L AS ts, 'p' AS part) s ON t.id = s.id"
        " WHEN MATCHED THEN UPDATE SET {}, ts = s.ts"
    )
    table.sql(merge.format(0, 11, "price = 2.0"))
    table.sql(merge.format(0, 12, "name = 'second'"))
    table.sql(merge.format(1, 9, "price = 3.0"))
    return []


def add_operations(log, operation_of):
    """Gives Flink's sixth meta column to each record of a log that is one Avro block."""
    source = io.BytesIO(log.read_bytes())

    def number(form):
        return struct.unpack(form, source.read(struct.calcsize(form)))[0]

    source.seek(22)
    headers = {number(">i"): source.read(number(">i")) for _ in range(number(">i"))}
    schema = json.loads(headers[2])
    source.seek(12, io.SEEK_CUR)
    records = [fastavro.schemaless_reader(io.BytesIO(source.read(number(">i"))), schema) for _ in range(number(">i"))]
    schema["fields"].insert(5, {"name": "_hoodie_operation", "type": ["null", "string"], "default": None})
    start = struct.pack(">iii", 1, 3, 2)
    for key, value in ((0, headers[0]), (2, json.dumps(schema).encode())):
        start += struct.pack(">ii", key, len(value)) + value
    content = struct.pack(">ii", 3, len(records))
    for record in records:
        datum = io.BytesIO()
        fastavro.schemaless_writer(datum, schema, record | {"_hoodie_operation": operation_of(record)})
        content += struct.pack(">i", datum.tell()) + datum.getvalue()
    body = start + struct.pack(">q", len(content)) + content + struct.pack(">i", 0)
    log.write_bytes(b"#HUDI#" + struct.pack(">q", len(body) + 8) + body + struct.pack(">q", len(body) + 14))
    log.with_name(f".{log.name}.crc").unlink()


def update_before(table):
    """A key whose last record is the image before an update. Only Flink writes those, so Spark's is changed."""
    table.write(rows([0, 2, 4], 1, "first"))
    table.write(rows([0, 2], 2, "second"))
    [log] = (file for file in table.path.glob("p0/.*.log.*") if file.suffix != ".crc")
    add_operations(log, lambda record: "U" if record["id"] else "-U")
    return []


def history(table):
    """Many slices of each group, a savepoint, and a replaced group. The first commits are three hours older."""
    table.settings |= {"clean.automatic": "false", "compact.inline": "true", "compact.inline.max.delta.commits": "2"}
    if table.settings.get("datasource.write.table.type") == "COPY_ON_WRITE":
        table.settings["compact.inline"] = "false"
    table.move_to_zone("GMT-03:00")
    table.write(rows(range(12), 1, "first"))
    table.write(rows([0, 1], 2, "second"))
    table.write(rows([0, 3], 3, "third"))
    table.write(rows([2, 3], 4, "fourth") + rows([4], 4, "gone", True))
    table.savepoint(commits_of(table.path)[0])
    table.write(rows([1, 3, 9], 5, "overwritten"), operation="insert_overwrite")
    table.move_to_zone("UTC")
    table.settings["compact.inline"] = "false"
    table.write(rows([0, 1], 6, "sixth") + rows([6], 6, "gone", True))
    table.write(rows([2, 9], 7, "seventh") + rows([0], 1, "late"))
    table.write(rows([1], 8, "eighth"))
    return []
