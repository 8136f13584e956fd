"""A Delta table on MinIO whose writers lock through DynamoDB."""

import json
import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import deltalake
import pytest
from deltalake.exceptions import CommitFailedError

from servers.aws import Aws
from servers.minio import Minio
from servers.process import Process, running
from servers.s3_delta import S3Delta
from support.cli import REPO
from support.data import events

SPARK_STORE = "io.delta.storage.S3DynamoDBLogStore"


@dataclass(frozen=True)
class Locked:
    table: S3Delta
    aws: Aws
    lock_table: str
    folder: Path

    def variables(self) -> dict[str, str]:
        """What delta-rs reads."""
        return {
            "AWS_S3_LOCKING_PROVIDER": "dynamodb",
            "DELTA_DYNAMO_TABLE_NAME": self.lock_table,
            "AWS_ENDPOINT_URL_DYNAMODB": self.aws.endpoint,
        }

    @contextmanager
    def writer(self, first: int, end: int) -> Iterator[Process]:
        """A release of delta-rs that has the lock appends these batches, and then exits."""
        modules = [REPO / ".tools/locking", REPO / "tests/e2e", REPO / "tests/services"]
        env = self.table.server.storage_options() | self.variables()
        env["PYTHONPATH"] = os.pathsep.join(map(str, modules))
        command = [sys.executable, "-m", __name__, self.table.location, first, end]
        with running(command, self.folder / "writer.log", env) as process:
            yield process

    def append(self, first: int, end: int) -> None:
        with self.writer(first, end) as process:
            assert process.child.wait(120) == 0, process.log.read_text()

    def entries(self) -> list[dict[str, str]]:
        pages = self.aws.client("dynamodb").get_paginator("scan").paginate(TableName=self.lock_table)
        items = [{k: next(iter(v.values())) for k, v in item.items()} for p in pages for item in p["Items"]]
        return sorted(items, key=lambda item: item["fileName"])

    def claim(self, version: int, actions: bytes, spelling: str = "") -> str:
        """Leaves what a writer leaves that dies after its claim, and gives the staged file."""
        name = f"{version:020}.json"
        item = {"tablePath": spelling or self.table.location, "fileName": name, "complete": "false"}
        item["tempPath"] = f".tmp/{name}.{uuid.uuid4()}"
        self.table.server.put(staged := f"{self.table.location}/_delta_log/{item['tempPath']}", actions)
        self.aws.client("dynamodb").put_item(
            TableName=self.lock_table, Item={k: {"S": v} for k, v in item.items()}
        )
        return staged

    def unpublished_append(self, version: int, batch: int) -> bytes:
        """The actions of an append whose data file is in place, as Spark would write them."""
        self.table.append(events(batch))
        entry = f"{self.table.location}/_delta_log/{version:020}.json"
        adds = [line for line in self.table.server.get(entry).splitlines() if line.startswith(b'{"add"')]
        self.table.server.call("DELETE", entry.removeprefix("s3://"))
        info = {"commitInfo": {"operation": "WRITE", "engineInfo": "Apache-Spark/4.0.0 Delta-Lake/4.0.0"}}
        return b"\n".join([json.dumps(info).encode(), *adds])


@pytest.fixture
def locked(minio: Minio, bucket: str, aws: Aws, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Locked:
    """No table is there yet. The environment has delta-rs's settings for the lock."""
    site = Locked(S3Delta(minio, f"{bucket}/table"), aws, aws.new_lock_table(), tmp_path)
    for name, value in site.variables().items():
        monkeypatch.setenv(name, value)
    return site


if __name__ == "__main__":
    number, retries = int(sys.argv[2]), deltalake.CommitProperties(max_commit_retries=1000)
    while number < int(sys.argv[3]):
        # This release gives up an append that any compaction overtakes.
        with suppress(CommitFailedError):
            deltalake.write_deltalake(sys.argv[1], events(number), mode="append", commit_properties=retries)
            number += 1
    # Its threads can hang the interpreter's own exit.
    os._exit(0)
