"""dredge.spark on a cluster with two executor processes."""

import json

import pytest

from judge.session import JARS
from servers.catalogs import batches, rest_site
from servers.process import wait_until
from servers.rest import TOKEN
from servers.s3_delta import first_batches
from servers.spark import SparkError, running_spark
from support.checks import same_checksum, same_rows
from support.cli import NO_LEFTOVERS
from support.data import EVENTS, events, noise
from support.delta import DeltaTable
from support.files import DAY, orphan_name, plant, truncated, unchanged
from support.iceberg import IcebergTable
from support.scenes import unused_files

EVERYTHING = {"retain": "0s", "force": True, "min_orphan_age": "0s", "keep_metadata": 0}
TARGET = 256 << 10

EXECUTORS = "result = spark.sparkContext._jsc.sc().getExecutorIds().size()"
# Each task notes its executor. Where `victim` is set, the first to have written its files kills its own.
WATCHED = """
import dredge, os, pathlib, signal

def watched(folder, victim):
    def run(task):
        from dredge.spark import _run_task
        result = _run_task(task)
        executor = os.getppid()
        while pathlib.Path(f"/proc/{executor}/comm").read_text() != "java\\n":
            executor = int(pathlib.Path(f"/proc/{executor}/stat").read_text().rpartition(")")[2].split()[1])
        assert b"CoarseGrainedExecutorBackend" in pathlib.Path(f"/proc/{executor}/cmdline").read_bytes()
        pathlib.Path(folder, f"executor-{executor}").touch()
        if victim:
            try:
                pathlib.Path(folder, "killed").touch(exist_ok=False)
            except FileExistsError:
                return result
            os.kill(executor, signal.SIGKILL)
            os._exit(1)
        return result
    return run
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    settings = {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.executor.extraClassPath": f"{JARS}/*",
        "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
    }
    with running_spark(folder, settings) as spark:
        spark.run(WATCHED)
        yield spark


def call(spark, command, table, **keywords):
    code = f"result = dredge.spark.{command}(spark, {str(table)!r}, **{keywords!r}).json"
    return json.loads(spark.run(code))["tables"][0]


@pytest.fixture
def watch(cluster, tmp_path):
    def start(victim):
        # The one that replaces a killed executor takes a while.
        wait_until(lambda: cluster.run(EXECUTORS) == 2, "two executors")
        cluster.run(f"real, dredge.spark._run_task = dredge.spark._run_task, watched('{tmp_path}', {victim})")

    yield start
    cluster.run("dredge.spark._run_task = real")


@pytest.mark.parametrize("victim", [False, True], ids=["calm", "executor-killed"])
@pytest.mark.parametrize("kind", [DeltaTable, IcebergTable])
def test_the_result_is_that_of_one_machine(cluster, watch, tmp_path, kind, victim):
    schema = noise(0, 1).append_column("day", [["a"]]).schema
    spread, alone = (kind.create(tmp_path / name, schema, ["day"]) for name in ("spread", "alone"))
    for table in (spread, alone):
        files = (noise(n, 2000).append_column("day", [["aab"[n % 3]] * 2000]) for n in range(72))
        table.append(*files, use_dictionary=False)
    alone.run("maintain", "--target-size", TARGET, *NO_LEFTOVERS)
    watch(victim)

    call(cluster, "maintain", spread.root, target_size=TARGET, **EVERYTHING)

    assert (tmp_path / "killed").exists() == victim
    assert len(list(tmp_path.glob("executor-*"))) >= 2
    assert spread.checksum() == alone.checksum()
    counts = [{key: len(files) for key, files in table.partitions().items()} for table in (spread, alone)]
    assert counts[0] == counts[1] == {("a",): 6, ("b",): 3}
    assert unused_files(spread) == set()


def test_vacuum_over_many_folders(cluster, tmp_path):
    table = DeltaTable.create(tmp_path / "table", EVENTS, ["day"])
    table.append(*(events(n, day=str(n)) for n in range(70)))
    for path in table.live_files():
        plant(path.with_name(orphan_name()), 40 * DAY)

    with same_rows(table):
        call(cluster, "maintain", table.root)

    assert table.stored_files() == table.live_files()


def test_the_sessions_settings_count(cluster, tmp_path):
    table = DeltaTable.create(tmp_path / "table", EVENTS)
    table.append_each(map(events, range(3)))
    check = "spark.databricks.delta.retentionDurationCheck.enabled"
    with unchanged(table.root), pytest.raises(SparkError, match="RefusedError"):
        call(cluster, "maintain", table.root, retain="2h")

    cluster.sql(f"SET {check} = false")
    report = call(cluster, "maintain", f"delta.`{table.root}`", retain="2h")
    cluster.sql(f"RESET {check}")

    assert report["after"]["data_files"] == 1


def test_a_damaged_file_is_named(cluster, tmp_path):
    table = IcebergTable.create(tmp_path / "table", EVENTS)
    damaged, _ = table.append(events(0), events(1))

    with same_checksum(table), truncated(damaged), pytest.raises(SparkError, match=damaged.name):
        call(cluster, "compact", table.root)


def test_settings_on_the_hadoop_context_reach_the_executors(cluster, s3_delta, minio):
    hadoop = "spark._jsc.hadoopConfiguration()"
    for name, value in minio.hadoop_settings().items():
        cluster.run(f"{hadoop}.set({name!r}, {value!r})")

    call(cluster, "compact", s3_delta.location)

    for name in minio.hadoop_settings():
        cluster.run(f"{hadoop}.unset({name!r})")
    assert (s3_delta.rows(), s3_delta.live_files()) == (first_batches(3), 1)


def test_vended_credentials_reach_the_executors(cluster, rest, minio, bucket, home, tmp_path):
    site = rest_site(rest, tmp_path, bucket, minio.iceberg_properties())
    site.create()
    warehouse = site.catalog.properties["warehouse"]
    rest.vend(warehouse, {"config": minio.temporary().iceberg_properties()})
    cluster.add_catalog("served", {"type": "rest", "uri": rest.uri, "warehouse": warehouse, "token": TOKEN})

    call(cluster, "maintain", "db.t", catalog="served", retain="0s", force=True)

    assert (site.rows(), site.data_files()) == (batches(4), 1)
