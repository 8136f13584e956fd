"""Tables in an SQL catalog that PyIceberg writes, and the things that people leave in and around tables."""

import uuid
from collections.abc import Mapping
from pathlib import Path

import pyarrow.parquet as pq
import pyiceberg.table
from pyiceberg.catalog.sql import SqlCatalog

from support.cli import OK, Codes, Run, dredge
from support.data import EVENTS, events
from support.files import DAY, files_under, plant
from support.rows import Rows


class Lake:
    """A catalog with the namespace `db`, whose tables lie in `folder/db` unless they are put elsewhere."""

    def __init__(self, folder: Path, name: str = "main") -> None:
        self.folder, self.uri = folder, f"sqlite:///{folder}/{name}.sqlite"
        self.catalog = SqlCatalog(name, uri=self.uri, warehouse=f"file://{folder}")
        self.catalog.create_namespace("db")

    def root(self, name: str) -> Path:
        return Path(self.load(name).location().removeprefix("file://"))

    def load(self, name: str) -> pyiceberg.table.Table:
        return self.catalog.load_table(f"db.{name}")

    def create(
        self, name: str, commits: int = 2, at: Path | None = None, properties: Mapping[str, str] | None = None
    ) -> pyiceberg.table.Table:
        table = self.catalog.create_table(
            f"db.{name}", EVENTS, at and f"file://{at}", properties=properties or {}
        )
        for number in range(commits):
            table.append(events(number))
        return table

    def register(self, name: str, table: pyiceberg.table.Table) -> pyiceberg.table.Table:
        return self.catalog.register_table(f"db.{name}", table.metadata_location)

    def rows(self, name: str) -> Rows:
        return Rows.of(self.load(name).scan().to_arrow())

    def run(self, command: str, name: str, *flags: object, expect: Codes = OK) -> Run:
        return dredge(command, f"db.{name}", "--catalog", self.uri, "--json", *flags, expect=expect)


def abandon_append(table: pyiceberg.table.Table, day: str = "2022-01-01") -> set[Path]:
    """Has PyIceberg write a data file, a manifest and a manifest list that it never commits."""
    root = Path(table.location().removeprefix("file://"))
    before = files_under(root)
    table.transaction().append(events(99, day=day))
    return files_under(root) - before


def stream_checkpoint(folder: Path) -> None:
    """What Spark's and Flink's streams keep in order to resume."""
    for name in (
        "metadata",
        "offsets/0",
        "commits/0",
        "sources/0/0",
        "state/0/0/1.delta",
        f"state/0/0/SSTs/000009-{uuid.uuid4()}.sst",
        f"{uuid.uuid4().hex}/chk-7/{uuid.uuid4()}",
    ):
        plant(folder / name, 40 * DAY, b"v1\n{}")


def export(folder: Path) -> None:
    """What Spark's `write.parquet` leaves. Its files have the very names of a Delta table's."""
    folder.mkdir(parents=True, exist_ok=True)
    for part in range(2):
        pq.write_table(events(part), folder / f"part-{part:05}-{uuid.uuid4()}-c000.snappy.parquet")
    (folder / "_SUCCESS").touch()


def notes(folder: Path) -> None:
    for name in (
        "README.md",
        "sample.parquet",
        "000000_0",
        f"report-{uuid.uuid4()}.parquet",
        f"{uuid.uuid4()}.csv",
        f"{uuid.uuid4().hex}-0.parquet",
        f"part-00000-{uuid.uuid4()}-c000.snappy.parquet.bak",
        f"00000-0-{uuid.uuid4()} (copy).parquet",
    ):
        plant(folder / name, 40 * DAY)
