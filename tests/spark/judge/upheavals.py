"""Steps of a history that change what a table is: conversion, replacement, restores and dropped features."""

from random import Random

from judge.history import KEYS, History, Step
from judge.session import settings
from judge.values import nth

_ICEBERG_WRITES = {
    "write.parquet.compression-codec": ["zstd", "snappy", "gzip", "uncompressed"],
    "write.parquet.row-group-size-bytes": ["1000", "134217728"],
    "write.parquet.page-size-bytes": ["100", "1048576"],
    "write.parquet.page-row-limit": ["7", "20000"],
    "write.parquet.page-version": ["v1", "v2"],
    "write.parquet.dict-size-bytes": ["100", "2097152"],
    "write.parquet.bloom-filter-enabled.column.id": ["true", "false"],
    "write.parquet.stats-enabled.column.id": ["true", "false"],
    "write.parquet.dict-encoding-enabled.column.grp": ["true", "false"],
    "write.metadata.metrics.default": ["none", "counts", "truncate(1)", "full", "malformed"],
    "write.metadata.metrics.max-inferred-column-defaults": ["2", "100"],
    "write.object-storage.enabled": ["true", "false"],
    "write.delete.mode": ["merge-on-read", "copy-on-write"],
    "write.update.mode": ["merge-on-read", "copy-on-write"],
}
_DELTA_WRITES = {
    "delta.dataSkippingNumIndexedCols": ["-1", "0", "4"],
    "delta.dataSkippingStringPrefixLength": ["1", "32", "100"],
    "delta.checkpoint.writeStatsAsJson": ["true", "false"],
    "delta.checkpoint.writeStatsAsStruct": ["true", "false"],
    "delta.checkpointInterval": ["2", "10"],
    "delta.randomizeFilePrefixes": ["true", "false"],
    "delta.parquet.format.version": ["1.0.0", "2.12.0"],
    "delta.writePartitionColumnsToParquet": ["true", "false"],
    "delta.enableDeletionVectors": ["true", "false"],
}
# How to turn on each feature that Spark can drop again.
DROPPABLE = {
    "deletionVectors": {"delta.enableDeletionVectors": "true"},
    "columnMapping": {"delta.columnMapping.mode": "name"},
    "v2Checkpoint": {"delta.checkpointPolicy": "v2"},
    "inCommitTimestamp": {"delta.enableInCommitTimestamps": "true"},
    "typeWidening": {"delta.enableTypeWidening": "true"},
}
# Their letters change case outside ASCII, and the last one's depends on its place in the word.
_ACCENTED = ["año", "größe", "οδος"]
# Spark cannot read a binary column's default.
_DEFAULTED = ["int", "bigint", "double", "decimal(9,2)", "string", "date", "timestamp", "boolean"]


def _upper(name: str) -> str:
    return name.replace("ß", "ẞ").upper()


def set_write_properties(history: History) -> None:
    rng = history.rng
    choices = _DELTA_WRITES if history.table.format == "delta" else _ICEBERG_WRITES
    history.table.set_properties({key: rng.choice(choices[key]) for key in rng.sample(sorted(choices), 5)})


def _write_parquet(history: History, folder: str, respell: bool) -> None:
    ids, rng = history.fresh_ids(), history.rng
    rows = history.table.spark.sql(history.select(ids))
    if respell:
        rows = rows.withColumnsRenamed({name: _upper(name) for name in history.columns})
    with settings(
        history.table.spark, {"spark.sql.parquet.writeLegacyFormat": rng.choice(["true", "false"])}
    ):
        rows.write.mode("append").parquet(folder)
    history.ids.update(ids)


def convert_to_delta(history: History) -> None:
    """Puts in the empty table's place a Parquet table whose files differ in case and lack a later column."""
    table, rng = history.table, history.rng
    properties, name = table.remove(), f"plain_{table.root.name}"
    history.columns[rng.choice(_ACCENTED)] = "int"
    declared = ", ".join(f"`{column}` {kind}" for column, kind in (KEYS | history.columns).items())
    table.sql(f"CREATE TABLE {name} ({declared}) USING parquet LOCATION '{table.root}'")
    for respell in (False, True):
        _write_parquet(history, str(table.root), respell)
    column, kind = history.fresh_name("defaulted"), rng.choice(_DEFAULTED)
    table.sql(f"ALTER TABLE {name} ADD COLUMN {column} {kind} DEFAULT {nth(kind, 4)}")
    history.columns[column] = kind
    _write_parquet(history, str(table.root), respell=False)
    table.sql(f"CONVERT TO DELTA {name} {rng.choice(['', 'NO STATISTICS'])}")
    table.set_properties(properties | {"delta.feature.allowColumnDefaults": "supported"})


def import_into_iceberg(history: History) -> None:
    """Adds files that have no field ids."""
    table, folder = history.table, f"{history.table.root}/data/imported"
    for _ in range(2):
        ids = history.fresh_ids()
        with settings(table.spark, {"spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS"}):
            table.spark.sql(history.select(ids)).write.mode("append").parquet(folder)
        history.ids.update(ids)
    table.call("add_files", f"source_table => '`parquet`.`{folder}`'")


def add_iceberg_default(history: History) -> None:
    """Spark's SQL cannot, so Iceberg's own library does."""
    iceberg, name = history.table.spark._jvm.org.apache.iceberg, history.fresh_name("defaulted")
    kind, java_type, value = history.rng.choice(
        [("int", iceberg.types.Types.IntegerType, 128), ("string", iceberg.types.Types.StringType, "ż")]
    )
    default = iceberg.expressions.Expressions.lit(value)
    history.table.java_table().updateSchema().addColumn(name, java_type.get(), default).commit()
    history.columns[name] = kind


def with_names_mapped(step: Step) -> Step:
    """Delta renames and drops columns only under column mapping, which may thus come at any moment."""

    def mapped(history: History) -> None:
        if history.table.format == "delta":
            history.table.set_properties(DROPPABLE["columnMapping"])
        step(history)

    mapped.__name__ = step.__name__
    return mapped


def change_case(history: History) -> None:
    old, new = history.rng.choice(sorted(history.columns)), history.fresh_name("Ñu.")
    history.rename(old, new)
    history.append()
    # Neither format renames a column to its own name in another case in one step.
    history.rename(new, new + "_")
    history.rename(new + "_", _upper(new))


def _make_names_plain(history: History) -> None:
    """Delta allows a space in a name only under column mapping, which the next change may remove."""
    history.freed_names.clear()
    for name in [name for name in history.columns if " " in name]:
        history.rename(name, name.replace(" ", "_"))


def replace(history: History) -> None:
    """One column goes, one changes case, and one changes its type."""
    table = history.table
    _make_names_plain(history)
    gone, respelled, retyped = history.rng.sample(sorted(history.columns), 3)
    history.columns = {
        _upper(name) if name == respelled else name: "string" if name == retyped else kind
        for name, kind in history.columns.items()
        if name != gone
    }
    ids = history.fresh_ids()
    table.replace(history.select(ids))
    history.ids = set(ids)


def restore(history: History) -> None:
    """Brings back files that dredge had replaced, under a schema that has changed meanwhile."""
    table = history.table
    version, ids, columns = table.version(), set(history.ids), dict(history.columns)
    history.delete()
    history.add_column()
    history.append()
    history.maintain(("compact", "--rewrite-all"))
    table.restore(version)
    history.ids = ids
    if table.format == "delta":
        history.columns = columns


def drop_feature(history: History) -> None:
    table, feature = history.table, history.rng.choice(sorted(DROPPABLE))
    print(feature)
    table.set_properties(DROPPABLE[feature])
    history.delete()
    if feature == "columnMapping":
        _make_names_plain(history)
    table.alter(f"DROP FEATURE {feature}")
    history.maintain(("maintain",))
    # A later step may widen a column.
    table.set_properties(DROPPABLE["typeWidening"])


def draw(rng: Random, table_format: str, has_defaults: bool) -> list[Step]:
    """A few of the steps that the table can take, none of them twice."""
    steps = [History.delete, History.update, History.add_column, History.widen_column, replace, restore]
    steps += map(with_names_mapped, [History.rename_column, History.drop_column, change_case])
    steps += [drop_feature] * (table_format == "delta") + [add_iceberg_default] * has_defaults
    return [set_write_properties, *rng.sample(steps, 6)]
