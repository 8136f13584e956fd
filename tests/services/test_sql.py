"""SQL catalogs on SQLite and PostgreSQL, beside PyIceberg's SqlCatalog and Java's JdbcCatalog."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pytest

from servers.catalogs import (
    UNKNOWN,
    Site,
    batches,
    conf,
    maintain_beside_a_writer,
    postgres_site,
    sql_site,
    sqlite_site,
)
from servers.minio import Minio
from servers.postgres import PASSWORD, USER, Postgres, Relay, relay_to
from servers.process import LOOPBACK, free_port
from servers.rest import RestServer
from support.cli import FAILED, NO_HISTORY, NO_LEFTOVERS, REFUSED, USAGE, dredge
from support.data import events

pytestmark = pytest.mark.usefixtures("home")
either_database = pytest.mark.parametrize("database", ["sqlite", "postgres"])


@pytest.fixture
def relay(postgres: Postgres) -> Iterator[Relay]:
    with relay_to(postgres) as relay:
        yield relay


@pytest.fixture
def relayed(postgres: Postgres, relay: Relay, tmp_path: Path) -> Site:
    """Four commits. dredge goes through the relay."""
    site = postgres_site(postgres, f"file://{tmp_path}")
    site.create()
    site.name = relay.front.uri(site.name.rpartition("/")[2])
    return site


@either_database
def test_on_s3_beside_a_writer(
    database: str,
    postgres: Postgres,
    minio: Minio,
    bucket: str,
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
    full: bool,
) -> None:
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "the-catalogs-keys-must-win")
    keys = minio.iceberg_properties()
    site = (
        sqlite_site(tmp_path, bucket, keys) if database == "sqlite" else postgres_site(postgres, bucket, keys)
    )
    maintain_beside_a_writer(site, rounds=20 if full else 2)


@either_database
@pytest.mark.parametrize("schema", ["V0", "V1"])
def test_javas_catalog_reads_and_follows_what_dredge_commits(
    database: str, schema: str, postgres: Postgres, rest: RestServer, tmp_path: Path
) -> None:
    uri = f"jdbc:sqlite:{tmp_path}/java.db"
    if database == "postgres":
        uri = f"jdbc:postgresql://{postgres.place(postgres.new_database())}"
    settings = {"uri": uri, "warehouse": f"file://{tmp_path}", "jdbc.schema-version": schema}
    settings |= {"jdbc.user": USER, "jdbc.password": PASSWORD}
    # PyIceberg reaches these tables only through Java's JdbcCatalog.
    java = rest.catalog(rest.mount(settings | {"name": "Prod"}))
    java.create_namespace("db")
    spark = conf(
        settings | {"catalog-impl": "org.apache.iceberg.jdbc.JdbcCatalog"}, "spark.sql.catalog.Prod."
    )
    site = Site(java, "Prod", "db", f"file://{tmp_path}/db", spark)

    site.run("create", "--table-format", "iceberg", "--schema", "id bigint, name string, day string")
    assert java.list_tables("db") == [("db", "t")]
    for number in range(3):
        site.load().append(events(number))
    site.run("maintain", *NO_LEFTOVERS)
    site.load().append(events(3))
    assert (site.rows(), site.data_files()) == (batches(4), 2)


def test_every_spelling_of_a_postgres_uri(
    postgres: Postgres, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    database = postgres.new_database()
    postgres.execute(database, "CREATE SCHEMA lake")
    place, options = postgres.place(database), "?options=" + quote("-csearch_path=lake")
    sql_site(postgres.uri(database) + options, f"file://{tmp_path}").create(commits=0)
    for uri in (
        postgres.uri(database, "postgresql") + options,
        postgres.uri(database, "postgres") + options,
        f"postgresql://{USER}:{PASSWORD}@{place}{options}",
        f"jdbc:postgresql://{place}?user={USER}&password={quote(PASSWORD)}&currentSchema=lake&tcpNoDelay=true",
    ):
        dredge("inspect", "db.t", "--catalog", uri)
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    dredge("inspect", "db.t", "--catalog", f"postgresql://{USER}@{place}{options}")
    run = dredge("inspect", "db.t", "--catalog", postgres.uri(database), "--json", expect=FAILED)
    assert run.names("no iceberg_tables")


def test_the_drivers_security_settings_are_honoured_or_refused(postgres: Postgres, tmp_path: Path) -> None:
    """This server has no TLS, and logs in by SCRAM."""
    database = postgres.new_database()
    sql_site(postgres.uri(database), f"file://{tmp_path}").create(commits=0)
    uri = f"jdbc:postgresql://{postgres.place(database)}?user={USER}&password={quote(PASSWORD)}"
    for setting, code, words in (
        ("ssl", FAILED, "SSL"),
        ("sslMode=REQUIRE", FAILED, "SSL"),
        ("channelBinding=require", FAILED, "channel binding"),
        ("gssEncMode=require", FAILED, "GSSAPI"),
        ("requireAuth=md5", FAILED, "md5"),
        ("sslfactory=com.example.Pinned", REFUSED, "sslfactory"),
        ("socketFactory=com.example.Tunnel", REFUSED, "socketFactory"),
        ("useSSL=true", REFUSED, "useSSL"),
    ):
        key, _, value = setting.partition("=")
        for where in ([f"{uri}&{setting}"], [uri, *conf({f"jdbc.{key}": value or "true"})]):
            assert dredge("history", "db.t", "--json", "--catalog", *where, expect=code).names(words)
    defaults = "ssl=false&channelBinding=prefer&gssEncMode=allow&sslfactory=org.postgresql.ssl.LibPQFactory"
    dredge(
        "history", "db.t", "--catalog", f"{uri}&{defaults}&sslNegotiation=postgres&sslResponseTimeout=5000"
    )


@pytest.mark.parametrize("password", ["hunter2", "hun@ter/2?", "hun%ter2", "hun?ter=2"])
def test_a_wrong_password_or_port_is_named_and_no_password_shown(postgres: Postgres, password: str) -> None:
    for server, cause in ((postgres, "password authentication failed"), (Postgres(free_port()), "refused")):
        place = server.place("postgres")
        for uri in (
            f"postgresql://{USER}:{password}@{place}",
            f"postgresql://{USER}:hunter2@{place}?application_name=etl@prod",
            f"jdbc:postgresql://{place}?password={password}",
        ):
            run = dredge("maintain", "db.t", "--catalog", uri, "--json", expect=FAILED)
            assert run.names(cause)
            assert run.names(place)
            assert "hun" not in run.stdout + run.stderr


@pytest.mark.parametrize("rest_of_uri", [",{folder}/db?password=hun@ter2", "/db&password=hunter2"])
def test_an_unusual_uri_shows_no_password(rest_of_uri: str, tmp_path: Path) -> None:
    uri = f"postgresql://{LOOPBACK}:{free_port()}" + rest_of_uri.format(folder=quote(str(tmp_path), safe=""))
    run = dredge("inspect", "db.t", "--catalog", uri, expect=(FAILED, USAGE))
    assert "ter2" not in run.stdout + run.stderr


def test_a_lost_reply_is_settled_by_looking(relayed: Site, relay: Relay) -> None:
    relay.loses = "reply"
    relayed.run("maintain", *NO_LEFTOVERS)
    assert relay.fired
    assert (relayed.rows(), len(relayed.files("*.parquet"))) == (batches(4), 1)


def test_a_lost_update_is_unknown_and_deletes_nothing(relayed: Site, relay: Relay) -> None:
    before = relayed.files()
    relay.loses = "request"
    relayed.run("maintain", *NO_LEFTOVERS, expect=UNKNOWN)
    assert before < relayed.files()
    assert (len(relayed.files("00005-*")), len(relayed.files("*.parquet"))) == (1, 5)
    relayed.run("maintain", *NO_LEFTOVERS)
    assert (relayed.rows(), len(relayed.files("*.parquet"))) == (batches(4), 1)


def test_a_lost_query_is_sent_again(relayed: Site, relay: Relay) -> None:
    relay.trigger, relay.loses = b"FROM iceberg_tables", "reply"
    relayed.run("compact")
    assert (relay.fired, relayed.data_files()) == (True, 1)


def test_a_lost_race_leaves_no_metadata_file(relayed: Site, relay: Relay) -> None:
    relay.before = lambda: relayed.load().append(events(4))
    relayed.run("compact")
    assert (relayed.rows(), relayed.data_files()) == (batches(5), 2)
    assert sorted(path.name[:5] for path in relayed.files("*.json")) == [f"{n:05}" for n in range(7)]


def test_no_database_file_is_created(tmp_path: Path) -> None:
    (tmp_path / "text.db").write_text("not a database, though long enough to have a header" * 4)
    before = set(tmp_path.iterdir())
    for uri, code, cause in (
        ("sqlite:///absent.db", FAILED, "four slashes"),
        ("sqlite:///file:absent.db?mode=rwc", FAILED, "cannot open"),
        (f"jdbc:sqlite:file:{tmp_path}/absent.db", FAILED, "cannot open"),
        ("sqlite:///text.db", FAILED, "not a database"),
        ("sqlite://absent.db", USAGE, "sqlite:////"),
        ("jdbc:mysql://me:hunter2@nowhere.invalid/db", REFUSED, "SQLite and PostgreSQL"),
    ):
        run = dredge("maintain", "db.t", "--catalog", uri, expect=code)
        assert cause in run.stderr
        assert "hunter2" not in run.stderr
    assert set(tmp_path.iterdir()) == before


def test_a_table_in_two_catalogs_needs_a_name(tmp_path: Path) -> None:
    one, other = (sql_site("sqlite:///both.db", f"file://{tmp_path}/{n}", name=n) for n in ("one", "other"))
    one.create(commits=2)
    assert one.run("inspect", *conf({"name": "other"}), expect=FAILED).names("there is in: one")
    other.create(commits=2)
    assert one.run("compact", expect=USAGE).names("(one, other)")
    one.run("compact", *conf({"name": "other"}))
    assert (one.data_files(), other.data_files()) == (2, 1)


def test_names_stay_text_and_views_stay_untouched(tmp_path: Path) -> None:
    site, odd = sqlite_site(tmp_path), "it's_100$1;--"
    site.create(commits=2, table=odd)
    with closing(sqlite3.connect(tmp_path / "catalog.db")) as database, database:
        database.execute("INSERT INTO iceberg_tables VALUES ('main', 'db', 'v', 'nowhere', NULL, 'VIEW')")
    assert len(site.run("compact", table="*").report["tables"]) == 1
    assert site.data_files(odd) == 1
    assert site.run("compact", table="v", expect=REFUSED).names("a view")


def test_a_moved_table_keeps_its_recorded_spelling(tmp_path: Path) -> None:
    site, moved = sqlite_site(tmp_path), tmp_path / "mounted"
    site.create()
    site.path().rename(moved)
    assert site.run("maintain", expect=FAILED).names("--map-prefix")
    site.run("maintain", *NO_HISTORY, "--map-prefix", f"{site.folder}/t={moved}")
    moved.rename(site.path())
    assert (site.rows(), site.data_files()) == (batches(4), 1)
    assert "mounted" not in site.load().metadata.model_dump_json()


def test_a_registered_copy_cannot_clean_up_the_original(tmp_path: Path) -> None:
    site = sqlite_site(tmp_path)
    site.create(commits=2)
    shutil.copytree(site.path(), site.path("copy"))
    assert site.catalog
    site.catalog.register_table("db.copy", site.load().metadata_location.replace("/db/t/", "/db/copy/"))
    site.load().append(events(2))
    assert site.run("vacuum", *NO_LEFTOVERS, table="copy", expect=REFUSED).names("--map-prefix")
    assert site.rows() == batches(3)


def test_two_tables_at_one_location_are_not_vacuumed(tmp_path: Path) -> None:
    site = sqlite_site(tmp_path)
    site.create(commits=1)
    assert site.catalog
    site.catalog.rename_table("db.t", "db.old")
    site.create(commits=3)
    for table in ("t", "old"):
        run = site.run("vacuum", *NO_LEFTOVERS, "--keep-metadata", 0, table=table, expect=REFUSED)
        assert run.names("several entries of the catalog")
    assert (site.rows(), site.rows("old")) == (batches(3), batches(1))
