import os
import tarfile
import uuid

import pytest

from engines import CORPUS
from iceberg_engines import quick_java

SECRET = "client&secret"

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


def skip_without(part):
    """Under CI, a missing real part is a failure."""
    if os.environ.get("CI"):
        pytest.fail(f"CI needs {part}")
    pytest.skip(f"needs {part}")


@pytest.fixture
def corpus():
    """The folder of the corpus."""
    if not CORPUS.is_dir():
        skip_without(CORPUS)
    return CORPUS


@pytest.fixture
def unpack_corpus(corpus, tmp_path):
    """Unpacks one of the corpus archives, and returns where."""

    def unpack(name):
        with tarfile.open(corpus / f"{name}.tar.gz") as archive:
            archive.extractall(tmp_path / name, filter="data")
        return tmp_path / name

    return unpack


@pytest.fixture
def s3_folder():
    """An unused s3:// folder on the test MinIO."""
    if "DREDGE_TEST_S3" not in os.environ:
        skip_without("MinIO")
    return f"{os.environ['DREDGE_TEST_S3']}/{uuid.uuid4().hex}"


@pytest.fixture(params=["s3", "azure", "gcs"])
def store(request):
    """An unused folder on MinIO, Azurite and fake-gcs-server in turn."""
    from buckets import VARIABLES, Folder

    if VARIABLES[request.param] not in os.environ:
        skip_without(f"a test server for {request.param}")
    return Folder(request.param)


@pytest.fixture(scope="session")
def kernel():
    """Delta Kernel, in one JVM for the whole run."""
    from delta_engines import Kernel

    with Kernel("-XX:TieredStopAtLevel=1") as running:
        yield running


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """Spark with Delta and Iceberg, in one JVM for the whole run."""
    from spark_session import start_spark

    session = start_spark(tmp_path_factory.mktemp("spark"))
    yield session
    session.stop()


@pytest.fixture(scope="session")
def hudi(request, tmp_path_factory):
    """Spark with the release of Hudi that the test is given indirectly."""
    from hudi_engines import Hudi

    running = Hudi(request.param, tmp_path_factory.mktemp("hudi"))
    yield running
    running.worker.shutdown()


@pytest.fixture(scope="session")
def java():
    """Iceberg's Java library, in one JVM for the whole run."""
    with quick_java() as process:
        yield process


@pytest.fixture(scope="session")
def jdbc_file(tmp_path_factory):
    """The SQLite database behind the REST catalog."""
    return tmp_path_factory.mktemp("rest") / "catalog.db"


@pytest.fixture(scope="session")
def rest_url(java, jdbc_file):
    """A REST catalog whose tables are on MinIO."""
    if "DREDGE_TEST_S3" not in os.environ:
        skip_without("MinIO")
    warehouse = f"{os.environ['DREDGE_TEST_S3']}/{uuid.uuid4().hex}"
    return java("serve", warehouse=warehouse, secret=SECRET, database=str(jdbc_file))


@pytest.fixture
def s3():
    import boto3

    session = boto3.Session(os.environ.get("AWS_ACCESS_KEY_ID"), os.environ.get("AWS_SECRET_ACCESS_KEY"))
    return session.client("s3")


@pytest.fixture
def catalog(rest_url, s3, monkeypatch):
    """The command's flags. Its own S3 secret is wrong, so only vended credentials can work."""
    monkeypatch.setenv("DREDGE_CATALOG_CREDENTIAL", f"dredge:{SECRET}")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    return ["--catalog", rest_url]


@pytest.fixture(scope="session")
def postgres():
    from catalog_servers import running_postgres

    if "DREDGE_POSTGRES" not in os.environ:
        skip_without("PostgreSQL")
    with running_postgres() as server:
        yield server


@pytest.fixture(scope="session")
def moto():
    from catalog_servers import running_moto

    with running_moto() as port:
        yield port


def require_java_catalogs():
    if not os.environ.get("DREDGE_TEST_JAVA_CATALOGS"):
        pytest.skip("runs in ./dev catalogs")


@pytest.fixture(scope="session")
def metastore(request):
    from catalog_servers import running_metastore

    require_java_catalogs()
    with running_metastore(request.getfixturevalue("postgres")) as port:
        yield port


@pytest.fixture
def sqlite_catalog(tmp_path):
    from real_catalogs import on_sqlite

    return on_sqlite(tmp_path)


@pytest.fixture
def postgres_catalog(postgres, s3_folder):
    from real_catalogs import on_postgres

    return on_postgres(postgres, s3_folder)


@pytest.fixture
def glue_catalog(moto, s3_folder):
    from real_catalogs import on_glue

    with on_glue(moto, s3_folder) as served:
        yield served


@pytest.fixture
def hive_catalog(metastore, tmp_path):
    from real_catalogs import on_hive

    with on_hive(metastore, tmp_path) as served:
        yield served


@pytest.fixture
def rest_catalog(tmp_path):
    from real_catalogs import on_rest_fixture

    require_java_catalogs()
    with on_rest_fixture(tmp_path) as served:
        yield served
