"""Has a real engine write a data set in small files. Only the size of the files is not its default."""

import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import deltalake
import pyarrow as pa
import pyarrow.parquet as pq

from servers.metastore import SPARK_JARS
from servers.process import JDK, jars
from spark import Spark
from support.iceberg import IcebergTable
from support.table import Table

type Writer = Callable[[pa.Table, int, Table, Spark], None]


def by_spark(rows: pa.Table, rows_per_file: int, table: Table, spark: Spark) -> None:
    session = spark.session()
    with tempfile.NamedTemporaryFile(suffix=".parquet") as source:
        pq.write_table(rows, source.name, row_group_size=rows_per_file)
        # Each task then reads about one row group, and writes one file.
        split = Path(source.name).stat().st_size * rows_per_file // len(rows)
        session.conf.set("spark.sql.files.maxPartitionBytes", split)
        session.read.parquet(source.name).writeTo(spark.name_of(table)).using(table.format).create()
        session.conf.unset("spark.sql.files.maxPartitionBytes")


def by_delta_rs(rows: pa.Table, rows_per_file: int, table: Table, _: Spark) -> None:
    # Taking rows from many chunks would join them each time.
    rows = rows.combine_chunks()
    target: Path | deltalake.DeltaTable = table.root
    for first in range(0, len(rows), rows_per_file):
        # delta-rs misreads a slice of nested columns, so the rows are copied.
        part = rows.take(pa.arange(first, min(first + rows_per_file, len(rows))))
        deltalake.write_deltalake(target, part, mode="append")
        if first == 0:
            target = deltalake.DeltaTable(table.root)


def by_pyiceberg(rows: pa.Table, rows_per_file: int, table: Table, _: Spark) -> None:
    created = IcebergTable.create(table.root, rows.schema)
    for first in range(0, len(rows), rows_per_file):
        created.open().append(rows.slice(first, rows_per_file))


def by_flink(rows: pa.Table, rows_per_file: int, table: Table, _: Spark) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source = IcebergTable.create(Path(folder).resolve() / "source", rows.schema)
        source.append(rows)
        file_bytes = source.only_file().stat().st_size * rows_per_file // len(rows)
        # Flink's own SLF4J is too old for pyspark's Log4j.
        parts = (folder, *SPARK_JARS.glob("slf4j-api-*"), jars("flink"), SPARK_JARS / "*")
        class_path = ("-cp", os.pathsep.join(map(str, parts)))
        program = Path(__file__).with_name("FlinkCopy.java")
        subprocess.run(
            [JDK / "bin/javac", "-proc:none", "-nowarn", *class_path, "-d", folder, program], check=True
        )
        opens = [f"--add-opens=java.base/java.{name}=ALL-UNNAMED" for name in ("lang", "nio", "util")]
        job = [program.stem, str(source.root), str(table.root), str(file_bytes)]
        subprocess.run([JDK / "bin/java", "-Xmx4g", *opens, *class_path, *job], check=True, stdout=2)


WRITERS: dict[str, Writer] = {
    "Spark": by_spark,
    "delta-rs": by_delta_rs,
    "PyIceberg": by_pyiceberg,
    "Flink": by_flink,
}
