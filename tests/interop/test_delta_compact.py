"""Compaction, restore and reading through the command, judged by pyarrow, DuckDB and deltalake."""

import datetime
import decimal
import json
import math
import os
import signal
import subprocess
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

from delta_engines import age, deltalake_rows, open_table, storage_options
from engines import DREDGE, dredge, duckdb_connection, new_files_stay_readable, peak_mib, run_dredge
from random_tables import RandomTable, add_file, comparable, field, start_table, struct
from test_delta_tables import or_none

SEEDS = range(int(os.environ.get("DREDGE_TEST_SEEDS", "12")))
NUMBERS = struct(field("x", "long"))


def compact(table, *flags, status=0):
    return dredge("delta", "compact", table, "--apply", *flags, status=status)


def live(table):
    return [table / file["path"] for file in dredge("delta", "files", table)["files"]]


def read(table, *flags):
    output = table.parent / "rows.parquet"
    dredge("delta", "read", table, "-o", output, *flags)
    return pq.read_table(output)


def last_commit(table):
    lines = max((table / "_delta_log").glob("[0-9]*.json")).read_text().splitlines()
    return [json.loads(line) for line in lines]


def stats_of(table):
    (add,) = (action["add"] for action in last_commit(table) if "add" in action)
    return json.loads(add["stats"], parse_float=decimal.Decimal)


def append(table, *batches, **options):
    for batch in batches:
        write_deltalake(str(table), pa.table(batch), mode="append", storage_options=storage_options(table), **options)


def require_true_footer(path):
    """Each column's bounds and null count, as DuckDB finds them in the rows."""
    file = pq.ParquetFile(path, page_checksum_verification=True)
    for number in range(file.num_row_groups):
        group, rows = file.metadata.row_group(number), file.read_row_group(number)
        offsets = [group.column(leaf).data_page_offset for leaf in range(group.num_columns)]
        assert offsets == sorted(offsets)
        for chunk in (group.column(leaf) for leaf in range(group.num_columns)):
            if chunk.path_in_schema not in rows.column_names:
                continue
            values = [value for value in rows[chunk.path_in_schema].to_pylist() if value is not None]
            assert chunk.statistics.null_count == rows.num_rows - len(values)
            if not values or any(isinstance(value, float) and math.isnan(value) for value in values):
                assert not chunk.statistics.has_min_max
            else:
                assert (chunk.statistics.min, chunk.statistics.max) == (min(values), max(values))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_schemas_and_encodings_keep_their_rows(tmp_path, seed):
    table = tmp_path / "t"
    expected = comparable(RandomTable(table, seed).rows)
    assert comparable(read(table).to_pylist()) == expected
    flags = [[], [], ["--sort-by", "n", "--memory", "1MiB"]][seed % 3]
    compact(table, *flags)
    for path in live(table):
        assert comparable(pq.read_table(path).to_pylist()) == expected
        require_true_footer(path)
        with duckdb_connection() as connection:
            connection.execute("set TimeZone = 'UTC'")
            found = connection.read_parquet(str(path)).to_arrow_table()
        assert comparable(found.to_pylist()) == expected
    assert len(live(table)) == (1 if expected else 0)
    assert compact(table, *flags)["groups"] == []


CORPUS_REFUSALS = {
    "catalog-owned-preview": "catalog-managed",
    "checkpoints_vacuumed": "No such file",
    "simple_table": "_delta_log/.tmp",
    "table-with-domain-metadata": "No such file",
    "table-with-icebegCompatV2Enabled": "delta.enableIcebergCompatV2",
    "table_with_liquid_clustering": "liquid",
}


def test_every_corpus_table_is_compacted_or_refused_by_name(corpus, unpack_corpus, kernel):
    folder = unpack_corpus("delta")
    for name, facts in json.loads((corpus / "delta.json").read_text()).items():
        table = folder / name
        if name in CORPUS_REFUSALS:
            refusal = subprocess.run(
                [DREDGE, "delta", "compact", table, "--apply"], capture_output=True, text=True, check=False
            )
            assert refusal.returncode != 0, name
            assert CORPUS_REFUSALS[name] in refusal.stdout + refusal.stderr, name
            continue
        engines = [
            lambda table=table: sorted(map(str, read(table).to_pylist())),
            lambda table=table: deltalake_rows(table),
            lambda table=table: kernel.ask("rows", table, dredge("delta", "inspect", table)["version"]),
        ]
        before = [or_none(engine) for engine in engines]
        assert before[0] is not None, dredge("delta", "read", table)
        assert len(before[0]) == facts["rows"], name
        compact(table, "--purge")
        assert [rows and engine() for engine, rows in zip(engines, before, strict=True)] == before, name
        assert compact(table, "--purge")["groups"] == [], name


def test_statistics_that_a_checkpoint_has_only_as_a_struct_are_read(unpack_corpus):
    files = dredge("delta", "files", unpack_corpus("delta") / "delta-1.2.1-only-struct-stats")["files"]
    assert sorted(file["stats"]["columns"]["integer"]["max"] for file in files) == list(range(12))


def test_a_preview_changes_nothing_and_a_second_run_plans_nothing(tmp_path):
    table = tmp_path / "t"
    append(table, *({"x": [n, n], "p": ["a", "b c%"]} for n in range(3)), partition_by=["p"])
    before, stored = deltalake_rows(table), sorted(table.rglob("*"))
    text = run_dredge("delta", "optimize", table).stdout
    assert "p='b c%'" in text
    assert "3 small files" in text
    assert "Would rewrite 6 files" in text
    assert sorted(table.rglob("*")) == stored
    done = compact(table)
    assert (done["applied"], done["files_in"], done["files_out"], done["version"]) == (True, 6, 2, 3)
    assert deltalake_rows(table) == before
    assert all(not body["dataChange"] for action in last_commit(table)[1:] for body in action.values())
    assert (compact(table)["version"], len(last_commit(table))) == (3, 9)
    age(table, 30)
    assert dredge("delta", "vacuum", table, "--retention", "0s", "--force", "--apply")["bytes"] == done["bytes_in"]
    assert deltalake_rows(table) == before


def test_new_files_are_as_readable_as_the_tables_own(tmp_path):
    table = tmp_path / "t"
    append(table, *({"x": [n, n], "p": ["a", "b"]} for n in range(2)), partition_by=["p"])
    with new_files_stay_readable(table):
        assert compact(table)["files_out"] == 2


def test_files_that_shrink_are_merged_until_nothing_is_left_to_do(tmp_path):
    table = tmp_path / "t"
    start_table(table, NUMBERS)
    paths = [add_file(table, pa.table({"x": [n]})) for n in range(60)]
    size = paths[0].stat().st_size
    done = compact(table, "--target-size", size * 6)
    assert (done["files_in"], done["files_out"]) == (60, len(live(table)))
    assert read(table)["x"].to_pylist() == list(range(60))
    assert dredge("delta", "compact", table, "--target-size", size * 6)["groups"] == []


def test_a_saved_plan_takes_only_the_files_that_it_showed(tmp_path):
    table, plan = tmp_path / "t", tmp_path / "plan.json"
    append(table, {"x": [1]}, {"x": [2]})
    dredge("delta", "compact", table, "--save-plan", plan)
    append(table, {"x": [3]})
    assert "Rewrote 2 files" in run_dredge("apply", plan).stdout
    assert (len(live(table)), read(table)["x"].to_pylist()) == (2, [1, 2, 3])


def test_a_filter_chooses_files_and_never_rows(tmp_path):
    table = tmp_path / "t"
    append(table, {"x": [1, 50]}, {"x": [2, 60]}, {"x": [100]})
    assert compact(table, "--where", "x < 5")["files_in"] == 2
    assert sorted(read(table)["x"].to_pylist()) == [1, 2, 50, 60, 100]
    assert read(table, "--where", "x < 5 or x = 100")["x"].to_pylist() == [1, 2, 100]
    assert "did you mean" in dredge("delta", "compact", table, "--where", "xx = 1", status=2)["error"]["message"]


def test_a_void_column_is_left_out_and_a_struct_of_nothing_else_is_refused(tmp_path):
    for name, parts in {"some": [field("a", "long"), field("v", "void")], "none": [field("v", "void")]}.items():
        start_table(tmp_path / name, struct(field("x", "long"), field("y", "void"), field("s", struct(*parts))))
        for number in (1, 2):
            add_file(tmp_path / name, pa.table({"x": [number]}))
    compact(tmp_path / "some")
    assert [leaf.path for leaf in pq.ParquetFile(live(tmp_path / "some")[0]).schema] == ["x", "s.a"]
    assert "the parts of 's'" in compact(tmp_path / "none", status=3)["error"]["message"]


def test_tiny_files_of_text_keep_their_rows_and_compress_well(tmp_path):
    table = tmp_path / "t"
    start_table(
        table, struct(field("s", "string"), field("l", {"type": "array", "elementType": "long", "containsNull": True}))
    )
    rows = pa.table(
        {
            "s": [f"https://example.com/{n % 7}/items?id={n * 7919}" if n % 11 else None for n in range(60_000)],
            "l": [[n, None, -n - 1][: n % 4] for n in range(60_000)],
        }
    )
    for number, start in enumerate(range(0, len(rows), 200)):
        add_file(table, rows.slice(start, 200), use_dictionary=number % 3 != 0, data_page_version=f"{number % 2 + 1}.0")
    compact(table)
    (output,) = live(table)
    assert pq.read_table(output).to_pydict() == rows.to_pydict()
    with duckdb_connection() as connection:
        assert connection.read_parquet(str(output)).to_arrow_table().to_pydict() == rows.to_pydict()
    pq.write_table(rows, tmp_path / "afresh.parquet")
    assert output.stat().st_size < 1.1 * (tmp_path / "afresh.parquet").stat().st_size


def test_a_file_over_the_target_keeps_every_row(tmp_path):
    table = tmp_path / "t"
    start_table(table, NUMBERS)
    large = add_file(table, pa.table({"x": range(50_000)}), row_group_size=5000)
    add_file(table, pa.table({"x": [-1]}))
    assert compact(table, "--target-size", large.stat().st_size - 1)["groups"] == []
    assert compact(table, "--target-size", large.stat().st_size // 3, "--sort-by", "x")["files_out"] > 1
    assert read(table)["x"].to_pylist() == list(range(-1, 50_000))


def test_rising_rows_stay_rising_on_many_threads(tmp_path):
    table = tmp_path / "t"
    append(table, *({"x": range(n * 5000, (n + 1) * 5000)} for n in range(20)))
    compact(table, "--threads", 8, "--target-size", dredge("delta", "inspect", table)["bytes"] // 3)
    assert len(live(table)) < 6
    assert read(table)["x"].to_pylist() == list(range(100_000))


def test_a_z_order_of_one_column_gives_disjoint_ranges(tmp_path):
    table = tmp_path / "t"
    append(table, *({"x": [(n * 7919) % 100_000 for n in range(part, 100_000, 4)]} for part in range(4)))
    compact(table, "--zorder-by", "x", "--target-size", dredge("delta", "inspect", table)["bytes"] // 5 + 1)
    ranges = [file["stats"]["columns"]["x"] for file in dredge("delta", "files", table)["files"]]
    assert [(each["min"], each["max"]) for each in ranges] == [(n, n + 19_999) for n in range(0, 100_000, 20_000)]


def test_a_z_order_of_over_2_gib_of_strings_stays_inside_its_memory(tmp_path):
    table, length, count = tmp_path / "t", 100_000, 22_000
    start_table(table, struct(field("a", "long"), field("b", "long"), field("s", "string")))
    for start in range(0, count, 1000):
        numbers = range(start, start + 1000)
        texts = [str(number).ljust(length, "x") for number in numbers]
        rows = pa.table({"a": numbers, "b": [number * 7919 % count for number in numbers], "s": texts})
        add_file(table, rows, compression="zstd", use_dictionary=False, write_batch_size=10)
    flags = ["--zorder-by", "a,b", "--memory", "256MiB", "--spill-folder", tmp_path]
    assert peak_mib("delta", "compact", table, "--apply", *flags) < 256
    (output,) = live(table)
    with duckdb_connection() as connection:
        query = "select count(distinct a), sum(strlen(s)), bool_and(starts_with(s, a || 'x')) from read_parquet(?)"
        assert connection.execute(query, [str(output)]).fetchone() == (count, count * length, True)


def test_a_z_order_goes_by_rank_so_skew_does_not_matter(tmp_path):
    table = tmp_path / "t"
    grid = [(a, b) for a in range(128) for b in range(128)]
    append(
        table, {"a": [a**8 for a, _ in grid], "b": [f"https://example.com/a/long/shared/start/{b:03}" for _, b in grid]}
    )
    append(table, {"a": [None, 0], "b": ["", None]}, schema_mode="merge")
    before, target = deltalake_rows(table), dredge("delta", "inspect", table)["bytes"] // 16 + 1
    compact(table, "--zorder-by", "a,b", "--target-size", target)
    assert deltalake_rows(table) == before
    for column in ("a", "b"):
        spreads = [len(pq.read_table(path)[column].unique()) for path in live(table)]
        assert len(spreads) == 16
        assert sum(spreads) / 16 < 50
    assert compact(table, "--zorder-by", "a,b", "--target-size", target)["groups"] == []


def test_old_and_new_timestamp_encodings_keep_far_values(tmp_path):
    table, far = tmp_path / "t", datetime.datetime(9999, 12, 31, 23, 59, 59, 999_999, datetime.UTC)
    times = pa.table({"t": pa.array([far], pa.timestamp("us", "UTC"))})
    start_table(table, struct(field("t", "timestamp")))
    add_file(table, times, use_deprecated_int96_timestamps=True)
    add_file(table, times)
    compact(table)
    assert pq.read_table(live(table)[0])["t"].to_pylist() == [far, far]
    assert stats_of(table)["maxValues"] == {"t": "9999-12-31T23:59:59.999Z"}


def test_nanoseconds_are_never_dropped(tmp_path):
    table = tmp_path / "t"
    start_table(table, struct(field("t", "timestamp")))
    paths = [add_file(table, pa.table({"t": pa.array([n], pa.timestamp("ns", "UTC"))})) for n in (1000, 1001)]
    (failure,) = compact(table, status=1)["failed"]
    assert failure["path"] == str(paths[1])
    assert "nanoseconds" in failure["error"]


def test_statistics_never_hide_a_row(tmp_path):
    table, exact = tmp_path / "t", decimal.Decimal("12345678901234567890123456789.123456789")
    kinds = {"f": "double", "d": "decimal(38,9)", "low": "string", "high": "string", "b": "boolean"}
    start_table(table, struct(*(field(*pair) for pair in kinds.items())))
    for number in (1.0, math.nan):
        row = {"f": [number], "d": pa.array([exact], pa.decimal128(38, 9)), "b": [True]}
        add_file(table, pa.table(row | {"low": ["a" * 40], "high": ["é" * 40]}))
    compact(table)
    assert stats_of(table) == {
        "numRecords": 2,
        "minValues": {"d": exact, "low": "a" * 32, "high": "é" * 32},
        "maxValues": {"d": exact, "low": "a" * 32 + "\x7f", "high": "é" * 32 + "\U0010ffff"},
        "nullCount": dict.fromkeys(kinds, 0),
    }
    assert read(table, "--where", "f > 5").num_rows == 1


def test_page_indexes_and_bloom_filters_are_kept(tmp_path):
    table = tmp_path / "t"
    start_table(table, struct(field("x", "long"), field("s", "string")))
    for start in (0, 10_000):
        rows = pa.table({"x": range(start, start + 10_000), "s": [f"v{n}" for n in range(start, start + 10_000)]})
        add_file(table, rows, use_dictionary=False, write_page_index=True, bloom_filter_options={"s": {"ndv": 10_000}})
    compact(table)
    path = str(live(table)[0])
    group = pq.read_metadata(path).row_group(0)
    assert all(group.column(leaf).has_column_index and group.column(leaf).has_offset_index for leaf in (0, 1))
    with duckdb_connection() as connection:
        probe = "select bloom_filter_excludes from parquet_bloom_probe(?, 's', ?)"
        excluded = [connection.execute(probe, [path, value]).fetchone()[0] for value in ("v0", "v19999", "v1x")]
    assert excluded == [False, False, True]


@pytest.mark.parametrize("checksums", [True, False])
def test_a_damaged_input_holds_its_group_and_is_named(tmp_path, checksums):
    table = tmp_path / "t"
    start_table(table, struct(field("x", "long"), field("p", "string")), ["p"])
    options = {"use_dictionary": False, "write_page_checksum": checksums}
    paths = [add_file(table, pa.table({"x": range(9000)}), {"p": part}, **options) for part in "aabb"]
    content = bytearray(paths[1].read_bytes())
    content[2000:2100] = b"\xff" * 100
    paths[1].write_bytes(content)
    done = compact(table, status=1)
    assert [failure["path"] for failure in done["failed"]] == [str(paths[1])]
    assert (done["files_in"], done["held"][0]["files"]) == (2, 2)
    assert len(list(table.glob("*.parquet"))) == 5


def test_a_signal_leaves_no_file_behind(tmp_path):
    table = tmp_path / "t"
    start_table(table, NUMBERS)
    for _ in range(8):
        add_file(table, pa.table({"x": pa.array(range(1_000_000))}))
    stored = sorted(table.rglob("*"))
    command = [DREDGE, "delta", "compact", table, "--sort-by", "x", "--target-size", "1MiB", "--apply", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while not list(table.glob("part-00000-*")):
            time.sleep(0.005)
        process.send_signal(signal.SIGINT)
        assert json.load(process.stdout)["files_in"] == 0
    assert (process.returncode, sorted(table.rglob("*"))) == (1, stored)


def test_compaction_and_restore_on_each_store(store, tmp_path):
    local = tmp_path / "t"
    append(local, {"x": [1]}, {"x": [2]}, {"x": [3]})
    store.upload(local)
    assert compact(store.url)["files_out"] == 1
    assert dredge("delta", "read", store.url)["rows"] == 3
    assert dredge("delta", "restore", store.url, "--to", 1, "--apply")["version"] == 4
    assert dredge("delta", "read", store.url)["rows"] == 2


def test_deltalake_appends_while_a_table_on_s3_is_compacted(s3_folder):
    append(s3_folder, *({"x": [n]} for n in range(4)))
    for number in range(4, 10):
        with subprocess.Popen([DREDGE, "delta", "compact", s3_folder, "--apply"], stdout=subprocess.DEVNULL) as process:
            append(s3_folder, {"x": [number]})
        assert process.returncode == 0
    assert sorted(open_table(s3_folder).to_pyarrow_table()["x"].to_pylist()) == list(range(10))


def test_doctor_names_the_command(tmp_path):
    table = tmp_path / "t"
    append(table, {"x": range(100), "p": range(100)}, partition_by=["p"])
    assert f"dredge delta compact {table} --apply" in run_dredge("doctor", tmp_path).stdout
