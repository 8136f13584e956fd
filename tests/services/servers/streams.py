"""A topic of the Kafka broker, and the table that it is ingested into."""

import subprocess
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from servers.kafka import Kafka
from servers.process import wait_until
from support.cli import OK, Codes, Run, dredge, finish, started
from support.delta import DeltaTable
from support.iceberg import IcebergTable
from support.table import Table

SCHEMA = pa.schema(
    [pa.field("id", pa.int64(), nullable=False), ("tags", pa.list_(pa.string())), ("day", pa.string())]
)

both_formats = pytest.mark.parametrize("kind", [DeltaTable, IcebergTable], ids=["delta", "iceberg"])


def messages(ids: Iterable[int]) -> Iterable[str]:
    return (f'{{"id":{n},"tags":["t{n % 7}"],"day":"d{n % 2}"}}' for n in ids)


@dataclass(frozen=True)
class Stream:
    kafka: Kafka
    topic: str
    table: Table

    def arguments(self, *flags: object) -> list[object]:
        return self.table.arguments("ingest", "--brokers", self.kafka.brokers, "--topic", self.topic, *flags)

    def produce(self, values: Iterable[bytes | str | None], partitions: Iterable[int] = (0,)) -> None:
        self.kafka.produce(self.topic, values, partitions)

    def catch_up(self, *flags: object, expect: Codes = OK) -> Run:
        return dredge(*self.arguments("--until-caught-up", *flags), expect=expect)

    def following(self, *flags: object) -> AbstractContextManager[subprocess.Popen[str]]:
        return started(*self.arguments(*flags))

    def ids(self) -> list[int]:
        return np.sort(self.table.read()["id"].to_numpy()).tolist()

    def commits(self) -> int:
        return len(list(self.table.metadata_dir.glob("*[0-9a].json")))

    def wait_for(self, process: subprocess.Popen[str], condition: Callable[[], object]) -> None:
        def holds() -> object:
            assert process.poll() is None, finish(process)
            return condition()

        wait_until(holds, "ingest")


type Open = Callable[..., Stream]


@pytest.fixture
def stream(kafka: Kafka, tmp_path: Path) -> Open:
    def open_stream(
        kind: type[Table] = DeltaTable,
        partitions: int = 1,
        partition_by: Sequence[str] = (),
        properties: Mapping[str, str] | None = None,
    ) -> Stream:
        table = kind.create(tmp_path / "table", SCHEMA, partition_by, properties)
        return Stream(kafka, kafka.new_topic(partitions), table)

    return open_stream
