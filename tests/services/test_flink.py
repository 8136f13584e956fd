"""Flink streams into Iceberg tables on HDFS, registered in a Hive Metastore, while dredge maintains them."""

import json
import os
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from servers.flink import TABLES, Flink, rows_after
from servers.hdfs import write_site
from servers.metastore import Metastore, running_metastore, without_snapshot_parameters
from servers.process import wait_until
from servers.spark import hdfs_settings, running_spark
from servers.thrift_proxy import thrift_proxy_to
from support.cli import NO_HISTORY, NO_LEFTOVERS, Run, dredge

BATCH = 200


@pytest.fixture(scope="module", params=["simple", pytest.param("kerberos", marks=pytest.mark.full)])
def cluster(request, tmp_path_factory):
    """HDFS and a metastore. The environment leads every program to them, and holds its tickets."""
    with ExitStack() as stack:
        if request.param == "kerberos":
            secured = request.getfixturevalue("kerberized")
            hdfs, metastore, env = secured.hdfs, secured.metastore, secured.env
        else:
            hdfs, folder = request.getfixturevalue("hdfs"), tmp_path_factory.mktemp("metastore")
            metastore = stack.enter_context(
                running_metastore(folder, "hdfs://ns/user/hive/warehouse", hdfs.conf_dir)
            )
            write_site(folder / "client/hive-site.xml", {"hive.metastore.uris": metastore.uri})
            env = hdfs.env | {"HIVE_CONF_DIR": str(folder / "client")}
        stack.enter_context(mock.patch.dict(os.environ, env))
        yield hdfs, metastore


@pytest.fixture(scope="module")
def hive_spark(cluster, tmp_path_factory):
    """The metastore is its own catalog, for Delta, and the Iceberg catalog `hive`."""
    hdfs, metastore = cluster
    settings = {"spark.sql.catalogImplementation": "hive", "spark.hadoop.hive.metastore.uris": metastore.uri}
    iceberg = {"": "org.apache.iceberg.spark.SparkCatalog", ".type": "hive", ".cache-enabled": "false"}
    settings |= {f"spark.sql.catalog.hive{key}": value for key, value in iceberg.items()}
    folder = tmp_path_factory.mktemp("spark")
    settings["spark.hadoop.hive.exec.scratchdir"] = f"{folder}/scratch"
    if metastore.has_kerberos:
        settings["spark.hadoop.fs.defaultFS"] = "file:///"
    with running_spark(folder, hdfs_settings(hdfs) | settings) as spark:
        yield spark


def new_database(hdfs, metastore):
    database = metastore.new_database()
    hdfs.command("mkdir", f"/user/hive/warehouse/{database}.db", "streaming", "777")
    return database


@dataclass(frozen=True)
class Warehouse:
    metastore: Metastore
    database: str

    def name(self, table: str) -> str:
        return f"{self.database}.{table}"

    def parameter(self, table: str, key: str) -> str:
        return self.metastore.entry(self.name(table)).parameters.get(key, "")

    def has_jobs_other_than(self, jobs: set[str]) -> bool:
        with self.metastore.client() as client:
            created = len(client.get_all_tables(self.database)) == len(TABLES)
        return created and all(
            self.parameter(table, "current-snapshot-id") and self.marker(table)[0] not in jobs
            for table in TABLES
        )

    def marker(self, table: str) -> tuple[str, int]:
        """The job and the checkpoint that the current snapshot names."""
        summary = json.loads(self.parameter(table, "current-snapshot-summary"))
        return summary["flink.job-id"], int(summary["flink.max-committed-checkpoint-id"])

    def maintain(self, *flags: object, catalog: str = "hive") -> Run:
        return dredge("maintain", self.name("*"), "--catalog", catalog, "--json", *flags)


@contextmanager
def maintained_in_a_loop(warehouse: Warehouse, catalog: str = "hive"):
    """Every run must succeed. Gives a function that counts the compactions of the table that had fewest."""
    compactions, stop = Counter(), threading.Event()

    def loop():
        while not stop.is_set():
            for table in warehouse.maintain(*NO_HISTORY, catalog=catalog).report["tables"]:
                compactions[table["table"]] += table["steps"][0]["files_removed"] > 0

    def fewest():
        if looping.done():
            looping.result()
        return min(compactions.values(), default=0)

    with ThreadPoolExecutor(1) as pool:
        looping = pool.submit(loop)
        try:
            yield fewest
        finally:
            stop.set()
    looping.result()


@contextmanager
def overtaken_by_flink(warehouse: Warehouse):
    """A URI through which Flink commits between each run's planning and its first commit to a table."""
    if warehouse.metastore.has_kerberos:
        # The proxy does not speak SASL, so there the race is left to chance.
        yield warehouse.metastore.uri
        return
    overtaken = set()

    def let_flink_commit(request, forward):
        (table,) = (table for table in TABLES if table.encode() in request)
        run = proxy.calls["set_ugi"]
        if (run, table) not in overtaken:
            overtaken.add((run, table))
            before = warehouse.marker(table)
            wait_until(lambda: warehouse.marker(table) != before, "Flink's next commit")
        return forward(request)

    with thrift_proxy_to(warehouse.metastore.port) as proxy:
        proxy.inject("lock", let_flink_commit, times=None)
        yield proxy.uri


def halt_around_a_commit(warehouse, flink, process, committed: str, pending: str) -> None:
    """One job's last checkpoint is in its table, so a restored job that cannot tell commits it twice. The
    other's is not, so only Flink's state knows of its files."""
    flink.stall(committed)
    warehouse.metastore.lock(warehouse.name(pending))
    process.wait_until(lambda: warehouse.metastore.is_awaited(warehouse.name(pending)), "pending commit")
    process.wait_until(
        lambda: warehouse.marker(committed)[1] == flink.stalled_after(committed), "last commit"
    )


def expire_all_that_flink_committed(warehouse: Warehouse, *flags: str) -> None:
    metastore, names = warehouse.metastore, [warehouse.name(table) for table in TABLES]
    for name in names:
        metastore.expire_locks(name)
        metastore.set_parameters(name, {"team": "streaming"})
    before = [without_snapshot_parameters(metastore.entry(name)) for name in names]

    warehouse.maintain("--rewrite-all", *NO_LEFTOVERS, *flags)

    assert [without_snapshot_parameters(metastore.entry(name)) for name in names] == before
    for entry in before:
        assert entry.owner == "streaming"
        assert entry.parameters["storage_handler"].endswith("HiveIcebergStorageHandler")
        assert entry.sd.serdeInfo.serializationLib.endswith("HiveIcebergSerDe")


def test_flink_is_maintained_killed_and_restored(cluster, hive_spark, tmp_path, full):
    hdfs, metastore = cluster
    warehouse = Warehouse(metastore, new_database(hdfs, metastore))
    flink = Flink(tmp_path / "flink", metastore.uri, warehouse.database, hdfs.conf_dir, BATCH)
    jobs = set()

    for committed, pending in (TABLES, TABLES[::-1]) if full else (TABLES,):
        with flink.running() as process:
            process.wait_until(lambda: warehouse.has_jobs_other_than(jobs), "first commits")
            with overtaken_by_flink(warehouse) as uri, maintained_in_a_loop(warehouse, uri) as compactions:
                for count in (1, 2, 3):
                    process.wait_until(lambda count=count: compactions() >= count, f"compaction {count}")
            halt_around_a_commit(warehouse, flink, process, committed, pending)

        # A job that has been replaced would keep its last snapshot for a week.
        expire_all_that_flink_committed(warehouse, *(("--writer-age", "0s") if jobs else ()))
        jobs.update(warehouse.marker(table)[0] for table in TABLES)
        for table in TABLES:
            assert hive_spark.sql(f"SELECT operation FROM hive.{warehouse.name(table)}.snapshots") == [
                ("replace",)
            ]

    end = (max(warehouse.marker(table)[1] for table in TABLES) + 6) * BATCH
    with flink.running(end) as process, maintained_in_a_loop(warehouse):
        wait_until(lambda: process.child.poll() is not None, f"the jobs to end; see {process.log}")
    assert process.child.returncode == 0
    warehouse.maintain(*NO_LEFTOVERS)

    for table in TABLES:
        assert warehouse.marker(table)[0] not in jobs
        assert warehouse.parameter(table, "team") == "streaming"
        assert metastore.entry(warehouse.name(table)).sd.location.startswith("hdfs://ns/user/hive/warehouse/")
        assert sorted(hive_spark.sql(f"SELECT * FROM hive.{warehouse.name(table)}")) == rows_after(table, end)


def test_spark_and_dredge_find_each_others_tables(cluster, hive_spark, tmp_path):
    hdfs, metastore = cluster
    database = new_database(hdfs, metastore)
    pq.write_table(pa.table({"id": [7]}), tmp_path / "row.parquet")
    hive_spark.sql(
        f"CREATE TABLE {database}.external (id BIGINT) USING delta LOCATION 'hdfs://ns{hdfs.new_path()}'"
    )
    for table_format in ("delta", "iceberg"):
        flags = ("--table-format", table_format, "--like", tmp_path / "row.parquet")
        dredge("create", f"{database}.{table_format}", "--catalog", "hive", *flags)

    for catalog, table in (("spark_catalog", "external"), ("spark_catalog", "delta"), ("hive", "iceberg")):
        dredge("append", f"{database}.{table}", tmp_path / "row.parquet", "--catalog", "hive")
        assert hive_spark.sql(f"SELECT * FROM {catalog}.{database}.{table}") == [(7,)]
