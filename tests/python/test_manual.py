"""Runs the commands and the Python of each page of the manual, in order. Its C++ is in examples/."""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap

import pytest

from catalog_servers import free_port
from engines import DREDGE, ROOT
from manual_lake import empty_bucket, fill_bucket, furnish, write_stored_lake
from mixed_lake import make_delta

# Airflow itself would double the time that the tests take to install.
AIRFLOW = """
def dag(**_settings):
    return lambda function: function

task = dag
"""
LOCAL_SPARK = {
    "PYSPARK_PYTHON": sys.executable,
    "PYSPARK_SUBMIT_ARGS": "--master local[2] --conf spark.ui.enabled=false pyspark-shell",
    "SPARK_LOCAL_IP": "127.0.0.1",
}
FOR_DEVELOPERS = re.compile(r"\./dev |^pip install ")


def blocks_of(text, language):
    found = re.findall(rf"^ *```{language}\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL)
    return [textwrap.dedent(block) for block in found]


def shell_lines_of(text):
    lines = "".join(blocks_of(text, "sh")).splitlines()
    lines += re.findall(r"^(?:[\d*]+ ){5}(dredge .*)", text, re.MULTILINE)
    lines += re.findall(r"^\|.*\| `(dredge [^`]* lake\b[^`]*)` \|$", text, re.MULTILINE)
    return [line for line in lines if not FOR_DEVELOPERS.search(line)]


PAGES = {page.name: page.read_text() for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
WITH_SAMPLES = [name for name, text in PAGES.items() if shell_lines_of(text) or blocks_of(text, "python")]


def for_this_machine(code, catalog):
    """No sample may reach a host that the test has not started."""
    code = re.sub(r"(?<=--catalog )\S+|(?<=dredge\.Catalog\(\")[^\"]+", catalog, code)
    code = re.sub(r"(?<![\w/])/(?=etc/|var/)", "", code).replace("8088", str(free_port()))
    assert set(re.findall(r"(\w+)://(?!127\.0\.0\.1)", code)) <= {"s3", "sqlite"}
    latest_run = "$(dredge trash ls s3://lake | grep -o '[0-9]*T[0-9]*Z-[0-9a-f]*' | tail -n 1)"
    return code.replace("20250331T180000Z-3f9a1c", latest_run)


@pytest.fixture(scope="module")
def stored_lake(tmp_path_factory):
    write_stored_lake(folder := tmp_path_factory.mktemp("stored"))
    return folder


@pytest.mark.usefixtures("s3_folder")
@pytest.mark.parametrize("page", WITH_SAMPLES)
def test_a_pages_samples_run(page, stored_lake, unpack_corpus, tmp_path):
    text, home = PAGES[page], tmp_path / "home"
    trips = unpack_corpus("hudi") / "mor_v9_compacted"
    catalog = furnish(home, trips)
    shutil.copytree(stored_lake, tmp_path / "stored")
    if "s3://lake/trips" in text:
        shutil.copytree(trips, tmp_path / "stored/trips")
    fill_bucket(tmp_path / "stored")
    empty_bucket("bucket")
    empty_bucket("lake-data")
    if "policy init" not in text:
        shutil.copy(home / "etc/dredge/nightly.toml", home)
    (home / "airflow").mkdir()
    (home / "airflow/sdk.py").write_text(AIRFLOW)

    environment = os.environ | LOCAL_SPARK | {"PATH": f"{DREDGE.parent}:{os.environ['PATH']}"}
    commands = "\n".join(["trap 'kill $(jobs -p) 2>/dev/null || true' EXIT", *shell_lines_of(text)])
    for program, code in (("bash", "-exc"), commands), ((sys.executable, "-c"), "\n".join(blocks_of(text, "python"))):
        words = [*program, for_this_machine(code, catalog)]
        result = subprocess.run(words, cwd=home, env=environment, capture_output=True, text=True, timeout=300)
        assert result.returncode == 0, result.stdout[-1500:] + result.stderr[-1500:]


def test_the_program_for_spark_submit(tmp_path):
    for name in "a", "a/nested", "spared":
        make_delta(tmp_path / name, 4)
    program = [sys.executable, ROOT / "examples/spark/sweep_on_spark.py", tmp_path, "--exclude", "spared", "--apply"]
    receipt = json.loads(subprocess.check_output(program, env=os.environ | LOCAL_SPARK, timeout=300))
    assert [table["outcome"] for table in receipt["tables"]] == ["done", "done"]
    assert [path.parent.name for path in tmp_path.rglob("part-orphan.parquet")] == ["spared"]


def test_each_step_of_dev_that_is_named_exists_and_each_page_is_listed():
    usage = subprocess.check_output([ROOT / "dev", "help"], text=True)
    named = {step for text in PAGES.values() for step in re.findall(r"\./dev ([a-z]+)", text)}
    assert named == set(re.findall(r"^  ([a-z]+)", usage, re.MULTILINE))
    assert set(re.findall(r"^\| \[.*\]\(docs/(.*)\) \|", PAGES["README.md"], re.MULTILINE)) == set(PAGES) - {
        "README.md"
    }
