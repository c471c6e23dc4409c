"""What is particular to SQL catalogs."""

import sqlite3

import pytest

from catalog_servers import PASSWORD
from engines import dredge, run_dredge
from test_iceberg_cleanup import FILES


def test_a_catalog_that_java_made_keeps_its_first_layout(java, rest_url, jdbc_file):
    java("random_history", "sales.by_jdbc", seed=1, count=8, **FILES)
    before = java("read_all", "sales.by_jdbc")
    flags = ["--catalog", f"jdbc:sqlite:{jdbc_file}"]
    assert dredge("iceberg", "expire", "sales.by_jdbc", "--older-than", "0s", "--apply", *flags)["versions_lost"]
    after = java("read_all", "sales.by_jdbc")
    assert after["state"] != before["state"]
    assert after["records"].items() < before["records"].items()
    columns = sqlite3.connect(jdbc_file).execute("select * from iceberg_tables").description
    assert "iceberg_type" not in [column[0] for column in columns]


def test_postgres_in_the_first_layout_with_two_catalogs_and_odd_names(postgres, postgres_catalog):
    real, name = postgres_catalog, 'it\'s; "é" %$1'
    real.create()
    database = real.flags[1].rpartition("/")[2]
    postgres.sql(database, "-c", f"update iceberg_tables set table_name = $x${name}$x$")
    postgres.sql(database, "-c", "alter table iceberg_tables drop column iceberg_type")
    postgres.sql(database, "-c", "insert into iceberg_tables values ('other', 'db', 'x', 's3://none/x')")
    assert "--catalog-name" in run_dredge("tables", *real.flags, status=2).stderr
    flags = [*real.flags, "--catalog-name", "main"]
    assert [table["name"] for table in dredge("tables", *flags)["tables"]] == [f"db.{name}"]
    assert dredge("iceberg", "compact", f"db.{name}", "--apply", *flags)["files_out"] == 1


def test_the_least_grants_suffice_and_fewer_change_nothing(postgres, postgres_catalog, monkeypatch):
    real = postgres_catalog
    real.create()
    database = real.flags[1].rpartition("/")[2]
    postgres.sql(database, "-c", f"create user {database} password 'p'; grant select on iceberg_tables to {database}")
    monkeypatch.setenv("PGPASSWORD", "p")
    flags = ["--catalog", f"postgres://{database}@127.0.0.1:{postgres.port}/{database}"]
    expire = ["iceberg", "expire", "db.t", "--older-than", "0s", "--apply", *flags]
    assert "permission denied" in run_dredge(*expire, status=3).stderr
    assert dredge("iceberg", "orphans", "db.t", "--older-than", "0s", "--force", *flags)["files"] == []
    columns = "metadata_location, previous_metadata_location"
    postgres.sql(database, "-c", f"grant update ({columns}) on iceberg_tables to {database}")
    assert len(dredge(*expire)["versions_lost"]) == 3


@pytest.mark.parametrize(
    ("login", "query", "cause"),
    [
        ("dredge:wrong-hunter2@", "", "authentication failed"),
        ("dredge@", "?password=wrong-hunter2", "authentication failed"),
        ("dredge:a@hunter2@", "", "percent-encode"),
        ("dredge:hunter2/a@", "", "percent-encode"),
        ("h?password=hunter2&user=me@", "", "percent-encode"),
        ("dredge:hunter2%zz@", "", "percent-encode"),
        (f"dredge:{PASSWORD}@", "", "no table iceberg_tables"),
    ],
)
def test_a_password_reaches_no_message(postgres, login, query, cause):
    url = f"postgresql://{login}127.0.0.1:{postgres.port}/postgres{query}"
    status = 2 if cause == "percent-encode" else 1
    assert cause in run_dredge("tables", "--catalog", url, status=status).stderr
    for words, expected in [(["tables", "--catalog", url], status), (["tables", "--catalgo", url], 2)]:
        done = run_dredge(*words, "--json", status=expected)
        assert "hunter2" not in done.stdout + done.stderr
    assert postgres.sql("postgres", "-c", "select count(*) from pg_tables where tablename like 'iceberg%'") == "0"
