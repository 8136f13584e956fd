"""Spark reads the same rows and row ids whenever dredge runs, and goes on writing."""

import os
from datetime import timedelta
from random import Random

import pytest

from judge.history import RENAMES, WRITES, History, first_columns
from judge.session import assert_same
from judge.tables import Delta, Iceberg
from judge.upheavals import convert_to_delta, draw, import_into_iceberg, set_write_properties
from support.files import files_under

DELTA_FEATURES = {
    "vectors": {"delta.enableDeletionVectors": "true"},
    "row-ids": {"delta.enableRowTracking": "true"},
    "feed": {"delta.enableChangeDataFeed": "true"},
    "by-name": {"delta.columnMapping.mode": "name"},
    "by-id": {"delta.columnMapping.mode": "id"},
    "v2-checkpoints": {"delta.checkpointPolicy": "v2"},
    "timestamps": {"delta.enableInCommitTimestamps": "true"},
    "struct-stats": {"delta.checkpoint.writeStatsAsJson": "false"},
    "clustered": {},
    "variant": {},
}
ICEBERG_FEATURES = {
    "v3": {"format-version": "3"},
    "merge-on-read": {f"write.{verb}.mode": "merge-on-read" for verb in ("delete", "update", "merge")},
    "orc": {"write.format.default": "orc"},
    "avro": {"write.format.default": "avro"},
    "gzip": {"write.metadata.compression-codec": "gzip"},
    "hashed-paths": {"write.object-storage.enabled": "true"},
    "shared-deletes": {"write.delete.granularity": "partition"},
    "equality": {},
    "sorted": {},
    "variant": {},
}


def histories(features, *chosen, more):
    """The `chosen` sets of features, and under the `full` marker `more` times DREDGE_SEEDS at random."""
    cases = [(text.split(), ()) for text in chosen]
    for rng in map(Random, range(more * int(os.environ.get("DREDGE_SEEDS", "1")))):
        # Features that set the same property exclude each other.
        drawn = {min(features[name], default=name): name for name in features if rng.random() < 0.5}
        cases.append((list(drawn.values()), pytest.mark.full))
    return pytest.mark.parametrize(
        ("seed", "features"),
        [
            pytest.param(seed, names, marks=marks, id="-".join([str(seed), *names]))
            for seed, (names, marks) in enumerate(cases)
        ],
    )


def properties_of(features, known):
    return {key: value for name in features for key, value in known[name].items()}


def partition_delta_anew(history):
    table = history.table
    writer = table.spark.table(table.name).write.format("delta").mode("overwrite")
    writer.option("overwriteSchema", "true").partitionBy("grp").save(str(table.root))


def cluster_delta_anew(history):
    history.table.sql(f"OPTIMIZE {history.table.name}")
    history.table.alter("CLUSTER BY (grp, id)")


def outlive_the_log(history):
    """Leaves Spark nothing but dredge's checkpoint to go on from."""
    table, rows = history.table, history.table.rows()
    for path in files_under(table.root / "_delta_log"):
        long_ago = path.stat().st_mtime - timedelta(days=40).total_seconds()
        os.utime(path, (long_ago, long_ago))

    table.run("maintain")

    assert len(table.versions()) == 1
    assert_same(table.rows(), rows, "after the log expired")
    history.append()
    history.check_ids()


@histories(
    DELTA_FEATURES,
    "vectors row-ids feed by-name v2-checkpoints",
    "vectors by-id timestamps clustered variant",
    more=2,
)
def test_delta(spark, seed, features):
    rng, clustered = Random(seed), "clustered" in features
    columns = first_columns(rng, *({"variant"} & set(features)))
    properties = properties_of(features, DELTA_FEATURES) | {"delta.enableTypeWidening": "true"}
    table = Delta(spark, columns, properties, "CLUSTER BY (id)" if clustered else "PARTITIONED BY (part)")
    renames = RENAMES if "delta.columnMapping.mode" in properties else []

    history = History(table, columns, rng)

    history.play([*WRITES, *renames, cluster_delta_anew if clustered else partition_delta_anew])

    if "timestamps" not in features:  # Those are in the commits, which Spark's checksums guard.
        outlive_the_log(history)


def partition_iceberg_anew(history):
    field = history.rng.choice(["grp", "bucket(2, id)", "truncate(50, id)"])
    history.table.alter(
        history.rng.choice(["ADD PARTITION FIELD ", "REPLACE PARTITION FIELD part WITH "]) + field
    )


def tag(history):
    history.table.alter(f"CREATE TAG {history.fresh_name('tag')}")


def branch(history):
    table, name = history.table, history.fresh_name("side")
    table.alter(f"CREATE BRANCH {name}")
    table.sql(f"INSERT INTO {table.name}.branch_{name} {history.select(history.fresh_ids())}")
    table.sql(f"DELETE FROM {table.name}.branch_{name} WHERE id % 6 = 1")


def delete_by_key(history):
    ids = history.rng.sample(sorted(history.ids), 5)
    file_format = history.rng.choice(["parquet", "orc", "avro"])
    history.table.spark._jvm.EqualityDeletes.commit(history.table.java_table(), file_format, ids)
    history.ids -= set(ids)


def then_append(step):
    def both(history):
        step(history)
        history.append()

    return both


@histories(
    ICEBERG_FEATURES,
    "merge-on-read equality shared-deletes",
    "v3 merge-on-read variant equality",
    "v3 sorted gzip hashed-paths",
    "merge-on-read orc",
    "v3 merge-on-read avro",
    more=4,
)
def test_iceberg(spark, seed, features):
    rng = Random(seed)
    # Spark cannot write a variant to ORC.
    variant = {"variant", "v3"} <= set(features) and "orc" not in features
    columns = first_columns(rng, *(["variant"] if variant else []))
    table = Iceberg(spark, columns, properties_of(features, ICEBERG_FEATURES))
    table.alter("ADD PARTITION FIELD part")
    if "sorted" in features:
        table.alter("WRITE ORDERED BY grp DESC, id")
    by_key = [delete_by_key] * 2 if "equality" in features else []

    steps = [*WRITES, *RENAMES, *by_key, partition_iceberg_anew, tag, branch]
    if variant:  # Iceberg 1.12 then fails to plan a write while the newest snapshot lacks a column's name.
        steps = [
            then_append(step) if step in (History.add_column, History.rename_column) else step
            for step in steps
        ]

    History(table, columns, rng).play(steps)


def seeds(*quick):
    """The `quick` ones, and under the `full` marker the rest of the first six times DREDGE_SEEDS."""
    every = sorted({*quick, *range(6 * int(os.environ.get("DREDGE_SEEDS", "1")))})
    return [pytest.param(seed, marks=() if seed in quick else pytest.mark.full) for seed in every]


@pytest.mark.parametrize("seed", seeds(0))
def test_drawn_delta(spark, seed):
    """Two seeds in three start from a converted table."""
    rng, converted = Random(f"delta {seed}"), seed % 3 != 2
    columns = first_columns(rng)
    table = Delta(
        spark, columns, {"delta.enableTypeWidening": "true"}, "" if converted else "PARTITIONED BY (part)"
    )
    first = [convert_to_delta] * converted + [set_write_properties]

    History(table, columns, rng).play(draw(rng, "delta", has_defaults=False), first)


@pytest.mark.parametrize("seed", seeds(0, 1, 2))
def test_drawn_iceberg(spark, seed):
    """Two seeds in three start from imported files."""
    rng, imported, version = Random(f"iceberg {seed}"), seed % 3 != 2, 3 - seed % 2
    columns = first_columns(rng)
    table = Iceberg(
        spark, columns, {"format-version": str(version)}, "" if imported else "PARTITIONED BY (part)"
    )
    first = [import_into_iceberg] * imported + [set_write_properties]

    History(table, columns, rng).play(draw(rng, "iceberg", has_defaults=version == 3), first)
