"""The benchmark's tables. None is written by dredge."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.dataset as ds
from deltalake import WriterProperties

from datasets import DATA_SETS
from spark import Spark
from support.deletes import equality_deletes
from support.delta import DeltaTable
from support.iceberg import IcebergTable
from support.rows import checksum
from support.table import Table
from writers import WRITERS

# User ids are uniform below ten million, so this is a random twentieth of every file.
DELETED_BELOW = 500_000
EQUALITY_DELETE_FILES = 20

type Change = Callable[[Table, Spark], None]


@dataclass(frozen=True)
class Recipe:
    format: str
    workload: str
    scale: float = 1
    dictionary: str = "repeating"
    change: Change | None = None
    # If this names an engine, it writes the data set that `workload` names.
    writer: str | None = None


class SharedWithSpark(IcebergTable):
    def locate(self, location: str) -> Path:
        """Hadoop spells a local path in its own way."""
        return super().locate(re.sub("^(file:(//)?)?", "file://", location))


def written_by_spark(table: Table, spark: Spark) -> None:
    source = table.root.rename(table.root.with_suffix(".source"))
    rows = spark.session().read.format("delta").load(str(source))
    rows.write.format("delta").option("maxRecordsPerFile", 10_000).save(str(table.root))
    shutil.rmtree(source)


def deleted_by_position(table: Table, spark: Spark) -> None:
    on_read = {
        "delta": "'delta.enableDeletionVectors' = 'true'",
        "iceberg": "'write.delete.mode' = 'merge-on-read'",
    }
    spark.sql(f"ALTER TABLE {spark.name_of(table)} SET TBLPROPERTIES ({on_read[table.format]})")
    spark.sql(f"DELETE FROM {spark.name_of(table)} WHERE user_id < {DELETED_BELOW}")


def deleted_by_key(table: Table, spark: Spark) -> None:
    assert isinstance(table, IcebergTable)
    rows = ds.dataset(sorted(table.live_files()))
    keys = rows.to_table(["event_id"], filter=pc.field("user_id") < DELETED_BELOW)
    each = len(keys) // EQUALITY_DELETE_FILES + 1
    spark.commit_keys(
        table, [equality_deletes(table, keys.slice(i, each)) for i in range(0, len(keys), each)]
    )


def compacted(table: Table, _: Spark) -> None:
    assert isinstance(table, DeltaTable)
    table.open().optimize.compact(writer_properties=WriterProperties(compression="SNAPPY"))


class Subject:
    """A table, and the pristine copy from which every run starts."""

    def __init__(self, folder: Path, recipe: Recipe, scale: float, spark: Spark) -> None:
        self._recipe, self._scale = recipe, recipe.scale * scale
        change = recipe.change.__name__ if recipe.change else "as_made"
        name = (
            f"{recipe.format}_{recipe.workload}_{self._scale:g}_{recipe.writer or recipe.dictionary}_{change}"
        )
        # An Iceberg table records where it was built, so every copy goes back to that place.
        self.root = folder / re.sub("[.-]", "_", name.lower())
        self.scratch = folder / "output"
        self.table = DeltaTable(self.root) if recipe.format == "delta" else SharedWithSpark(self.root)
        self.codec = "snappy" if recipe.format == "delta" else "zstd"
        self._original = self.root.with_suffix(".orig")
        self._rows = self.root.with_suffix(".rows")
        if not self._original.exists():
            self._build(spark)
        self.checksum = tuple(json.loads(self._rows.read_text()))

    def _write(self, spark: Spark) -> None:
        recipe = self._recipe
        if recipe.writer:
            data = DATA_SETS[recipe.workload]
            rows = data.make(round(data.size * self._scale))
            WRITERS[recipe.writer](rows, data.rows_per_file, self.table, spark)
            return
        script = [sys.executable, str(Path(__file__).with_name("make_table.py"))]
        flags = [f"--scale={self._scale}", f"--dictionary={recipe.dictionary}"]
        subprocess.run([*script, recipe.format, recipe.workload, self.root, *flags], check=True, stdout=2)

    def _build(self, spark: Spark) -> None:
        recipe = self._recipe
        self._clear()
        self._write(spark)
        kept = (
            f"user_id >= {DELETED_BELOW}" if recipe.change in (deleted_by_position, deleted_by_key) else None
        )
        # Nothing changes `million`, and reading it would take long.
        rows = () if recipe.workload == "million" else checksum(self.table.batches(kept))
        self._rows.write_text(json.dumps(rows))
        if recipe.change:
            recipe.change(self.table, spark)
        self.root.rename(self._original)

    def _clear(self) -> None:
        subprocess.run(["rm", "-rf", self.root, self.scratch], check=True)

    def restore(self, linked: bool) -> None:
        """Hard links are quick to make, but unlike real files cost nothing to delete."""
        self._clear()
        subprocess.run(["cp", "-al" if linked else "-a", self._original, self.root], check=True)
        self.scratch.mkdir()
        # Otherwise the contender's own flush would pay for the copy.
        os.sync()

    def warm(self) -> None:
        """Brings every file into the page cache."""
        subprocess.run(
            ["find", self.root, "-type", "f", "-exec", "cat", "{}", "+"], stdout=subprocess.DEVNULL
        )

    def close(self) -> None:
        self._clear()
