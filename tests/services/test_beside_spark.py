"""Spark's own restores, replacements and publications, beside `ingest` and `maintain`."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from servers.spark import Spark, running_spark
from servers.streams import messages
from support.cli import FAILED, OK, dredge

pytestmark = pytest.mark.full

COLUMNS = "(id bigint, tags array<string>, day string)"


@pytest.fixture(scope="module")
def folder(tmp_path_factory) -> Path:
    return tmp_path_factory.mktemp("beside-spark")


@pytest.fixture(scope="module")
def engine(folder) -> Iterator[Spark]:
    with running_spark(folder, {}) as child:
        yield child


def ids(engine, name):
    return [number for (number,) in engine.sql(f"SELECT id FROM {name} ORDER BY id")]


@pytest.mark.parametrize("using", ["delta", "iceberg"])
def test_offsets_follow_sparks_commands(engine, kafka, folder, using):
    root, topic = folder / using / "db/events", kafka.new_topic()
    name = f"delta.`{root}`" if using == "delta" else "iceberg.db.events"

    def ingest(new, expect=OK):
        kafka.produce(topic, messages(new))
        flags = ("--brokers", kafka.brokers, "--topic", topic, "--until-caught-up")
        return dredge("ingest", root, "--json", *flags, expect=expect)

    engine.sql(f"CREATE TABLE {name} {COLUMNS} USING {using}")
    ingest([0])
    ((then,),) = engine.sql("SELECT string(now())")
    ingest([1])
    if using == "delta":
        for target in (f"TIMESTAMP AS OF '{then}'", "VERSION AS OF 0"):
            engine.sql(f"RESTORE TABLE {name} TO {target}")
            assert 1 not in ids(engine, name)
            ingest([])
            assert ids(engine, name) == [0, 1]
    else:
        engine.sql(f"CALL iceberg.system.rollback_to_timestamp('db.events', TIMESTAMP '{then}')")
        assert ids(engine, name) == [0]
    ingest([2])
    assert ids(engine, name) == [0, 1, 2]

    engine.sql(f"REPLACE TABLE {name} {COLUMNS} USING {using}")
    ingest([3])
    assert ids(engine, name) == [0, 1, 2, 3]

    engine.sql(f"REPLACE TABLE {name} USING {using} AS SELECT * FROM {name}")
    assert ingest([4], expect=FAILED).names("replaced")


@pytest.mark.parametrize("way", ["branch", "staged"])
def test_spark_can_publish_after_maintenance(engine, folder, way):
    name, root = f"iceberg.db.{way}", folder / "iceberg/db" / way
    engine.sql(f"CREATE TABLE {name} (id bigint) USING iceberg TBLPROPERTIES ('write.wap.enabled' = 'true')")
    for number in range(4):
        engine.sql(f"INSERT INTO {name} VALUES ({number})")
    if way == "branch":
        engine.sql(f"ALTER TABLE {name} CREATE BRANCH audit")
        engine.sql(f"DELETE FROM {name}.branch_audit WHERE id = 0")
        publish = "fast_forward('db.branch', 'main', 'audit')"
    else:
        engine.sql("SET spark.wap.id = one")
        engine.sql(f"MERGE INTO {name} t USING (SELECT 0 id) s ON t.id = s.id WHEN MATCHED THEN DELETE")
        engine.sql("RESET spark.wap.id")
        publish = "publish_changes('db.staged', 'one')"

    assert dredge("maintain", root, "--json").step("compact")["status"] == "skipped"
    engine.sql(f"CALL iceberg.system.{publish}")

    assert dredge("maintain", root, "--json").step("compact")["commits"] == 1
    assert ids(engine, name) == [1, 2, 3]
