"""What Spark writes for a commit that never lands is an orphan, and a stream's checkpoint is not."""

import pytest

from judge.tables import Delta, Iceberg
from support.cli import NO_LEFTOVERS
from support.files import files_under

COLUMNS = {"id": "bigint", "día": "string"}
BY_DAY = "PARTITIONED BY (`día`)"
DELTA_DELETES = {"delta.enableDeletionVectors": "true", "delta.enableChangeDataFeed": "true"}
MERGE_ON_READ = {"write.delete.mode": "merge-on-read", "write.update.mode": "merge-on-read"}
TABLES = {
    "delta": (Delta, DELTA_DELETES),
    "delta with column mapping": (Delta, DELTA_DELETES | {"delta.columnMapping.mode": "name"}),
    "iceberg": (Iceberg, MERGE_ON_READ | {"write.format.default": "orc"}),
    "iceberg in hashed folders": (
        Iceberg,
        MERGE_ON_READ | {"format-version": "3", "write.object-storage.enabled": "true"},
    ),
}


def insert(table, day):
    table.sql(f"INSERT INTO {table.name} SELECT id, '{day}' FROM range(0, 10, 1, 1)")


def is_commit(path):
    """The files by which a commit lands, and their checksums."""
    return "_delta_log" in path.parts or ".metadata.json" in path.name


@pytest.mark.parametrize("name", TABLES)
def test_the_files_of_commits_that_never_landed_go(spark, name):
    kind, properties = TABLES[name]
    table = kind(spark, COLUMNS, properties, BY_DAY)
    insert(table, "a")
    rows, before = table.rows(), files_under(table.root)
    hints = {path: path.read_bytes() for path in before if "version-hint" in path.name}
    insert(table, "b/c d")
    table.sql(f"UPDATE {table.name} SET id = -id WHERE id = 3")
    if kind is Iceberg:
        table.call("rewrite_manifests", "use_caching => false")
        table.call("compute_table_stats", "columns => array('id')")
    for path in filter(is_commit, files_under(table.root) - before):
        path.unlink()
    for path, text in hints.items():
        path.write_bytes(text)

    table.run("vacuum", *NO_LEFTOVERS)

    assert files_under(table.root) == before
    assert table.rows() == rows


@pytest.mark.parametrize("kind", [Delta, Iceberg])
def test_a_stream_whose_checkpoint_is_in_the_table_resumes(spark, tmp_path, kind):
    table = kind(spark, {"id": "bigint"}, {})
    for batch in range(2):
        spark.range(batch, batch + 1, 1, 1).write.mode("append").parquet(str(tmp_path))
        source = spark.readStream.schema("id bigint").parquet(str(tmp_path))
        writer = source.writeStream.format(kind.format).trigger(availableNow=True)
        target = str(table.root) if kind is Delta else table.name
        writer.option("checkpointLocation", str(table.root / "checkpoint")).start(target).awaitTermination()
        table.run("maintain", *NO_LEFTOVERS)
    assert sorted(row.id for row in table.sql(f"SELECT id FROM {table.name}")) == [0, 1]


def test_a_table_whose_partition_column_was_replaced_is_sound(spark):
    table = Iceberg(
        spark, {"id": "int", "k": "string"}, {"write.format.default": "orc"}, "PARTITIONED BY (k)"
    )
    table.sql(f"INSERT INTO {table.name} VALUES (1, 'a')")
    table.sql(f"REPLACE TABLE {table.name} USING iceberg PARTITIONED BY (k) AS SELECT 'x' id, 5 k")
    assert table.run("verify", "--full").table["verification"]["versions"] == 2
    table.run("maintain", *NO_LEFTOVERS)
    assert [tuple(row) for row in table.sql(f"SELECT * FROM {table.name}")] == [("x", 5)]
