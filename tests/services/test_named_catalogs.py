"""Catalogs that `.pyiceberg.yaml`, the environment or the Spark settings define."""

from pathlib import Path

import pytest

from servers.catalogs import Site, batches, conf, hive_site, rest_site, sqlite_site
from servers.metastore import Metastore
from servers.minio import Minio
from servers.rest import CREDENTIAL, RestServer
from support.cli import FAILED, OK, REFUSED, USAGE, Run, dredge

pytestmark = pytest.mark.usefixtures("home")
CLEAN = "catalog:\n  main:\n    type: sql\n    uri: sqlite:///catalog.db\n"
SPARK = "org.apache.iceberg.spark.SparkCatalog"


@pytest.fixture
def site(tmp_path: Path) -> Site:
    site = sqlite_site(tmp_path)
    site.create(commits=0)
    return site


def inspect(catalog: str = "main", *flags: str, expect: int = OK) -> Run:
    return dredge("inspect", "db.t", "--catalog", catalog, *flags, expect=expect)


def test_each_source_beats_the_one_before(
    site: Site, home: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    def opens(database: str, *flags: str) -> bool:
        return f"{database}.db" in inspect("main", *flags, expect=FAILED).stderr

    (tmp_path / "own").mkdir()
    monkeypatch.setenv("PYICEBERG_HOME", str(tmp_path / "own"))
    for name, folder in (("current", tmp_path), ("home", home), ("own", tmp_path / "own")):
        (folder / ".pyiceberg.yaml").write_text(CLEAN.replace("catalog.db", f"{name}.db"))
        assert opens(name)
    monkeypatch.setenv("PYICEBERG_CATALOG__MAIN__URI", "sqlite:///variable.db")
    assert opens("variable")
    spark = conf({"": SPARK, ".type": "jdbc", ".uri": "jdbc:sqlite:spark.db"}, "spark.sql.catalog.main")
    assert opens("spark", *spark)
    monkeypatch.setenv("DREDGE_CATALOG__URI", "sqlite:///dredge.db")
    assert opens("dredge", *spark)
    inspect("main", *spark, *conf({"uri": site.name}))


def test_a_catalogs_own_file_system_is_never_ignored(site: Site) -> None:
    settings = {
        "": SPARK,
        ".type": "jdbc",
        ".uri": "jdbc:sqlite:catalog.db",
        ".hadoop.fs.defaultFS": "file:///",
    }
    spark = conf(settings, "spark.sql.catalog.main")
    assert "spark.hadoop.fs.defaultFS" in inspect("main", *spark, expect=USAGE).stderr
    inspect("main", *spark, "--conf", "spark.hadoop.fs.defaultFS=file:///")


def test_the_file_as_people_save_it(site: Site, home: Path) -> None:
    for text in (
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        b"# mine\n---\nCatalog:\n\n  MAIN:   # the lake\n    Type: SQL \n    URI: 'sqlite:///catalog.db'",
        b"default-catalog: x\ncatalog:\n  empty:\n  main: {uri: 'sqlite:///catalog.db', warehouse: }\n",
    ):
        (home / ".pyiceberg.yaml").write_bytes(text)
        inspect()


@pytest.mark.parametrize(
    ("text", "code", "cause"),
    [
        (CLEAN + '    token: "hunter2\\q"\n', USAGE, "line 5"),
        (CLEAN + "    token: *hunter2\n", USAGE, "line 5"),
        (CLEAN + "    token: !hunter2\n", USAGE, "line 5: quote"),
        (CLEAN + "    uri: sqlite:///hunter2.db\n", USAGE, "line 5: this key is given twice"),
        ("catalog:\n  main:\n    token:hunter2\n", USAGE, "line 3"),
        ("catalog:\n  main: &loop\n    again: *loop\n", USAGE, "nested too deeply"),
        ("catalog:\n  main:\n    type: rest\n", USAGE, "no uri"),
        ("catalog:\n  main:\n    type: bigquery\n", REFUSED, "'bigquery'"),
        (CLEAN.replace("main", "lake"), USAGE, "one of these: lake"),
        ("#" * 2**21, USAGE, "1 MiB"),
    ],
    ids=["escape", "alias", "tag", "twice", "no space", "loop", "no uri", "other type", "other name", "huge"],
)
def test_a_bad_file_says_why_and_shows_no_secret(home: Path, text: str, code: int, cause: str) -> None:
    (home / ".pyiceberg.yaml").write_text(text)
    stderr = inspect(expect=code).stderr
    assert cause in stderr
    assert "hunter2" not in stderr


def test_a_rest_catalog_on_s3_from_the_file(
    rest: RestServer, minio: Minio, bucket: str, home: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    site = rest_site(rest, tmp_path, bucket, minio.iceberg_properties())
    site.create(commits=2)
    assert site.catalog
    client, secret = CREDENTIAL.split(":")
    (home / ".pyiceberg.yaml").write_text(f"""
catalog:
  lake:
    uri: {rest.uri}/
    warehouse: {site.catalog.properties["warehouse"]}
    auth:
      type: oauth2
      oauth2:
        client_id: {client}
        client_secret: {secret}
        token_url: {rest.uri}/v1/oauth/tokens
    s3.endpoint: {minio.endpoint}
    s3.access-key-id: {minio.access_key}
""")
    monkeypatch.setenv("PYICEBERG_CATALOG__LAKE__S3__SECRET_ACCESS_KEY", minio.secret_key)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "the-catalogs-keys-must-win")
    dredge("compact", "db.t", "--catalog", "lake")
    assert (site.rows(), site.data_files()) == (batches(2), 1)


def test_a_spark_catalog_is_a_metastore_unless_it_says_otherwise(
    metastore: Metastore, tmp_path: Path
) -> None:
    site = hive_site(metastore)
    site.create(commits=2)
    defaults = f"spark.sql.catalog.prod {SPARK}\nspark.sql.catalog.prod.uri {metastore.uri}\n"
    (tmp_path / "spark-defaults.conf").write_text(defaults)
    site.name, site.flags = "prod", ["--properties-file", "spark-defaults.conf"]
    site.run("compact")
    assert site.data_files() == 1
    foreign = conf({"prod": "com.example.OtherCatalog"}, "spark.sql.catalog.")
    assert site.run("compact", *foreign, expect=REFUSED).names("com.example.OtherCatalog")
