"""Reads and edits Iceberg's Avro files as other writers might have left them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import fastavro

from support.cli import Json
from support.files import overwrite
from support.iceberg import IcebergTable, read_avro

EXISTING, ADDED, DELETED = range(3)


@dataclass
class AvroFile:
    schema: Json
    records: list[Json]
    codec: str = "null"


@contextmanager
def edited_avro(path: Path) -> Iterator[AvroFile]:
    with path.open("rb") as file:
        header = fastavro.reader(file).metadata
    edited = AvroFile(json.loads(header.pop("avro.schema")), read_avro(path))
    yield edited
    out = BytesIO()
    fastavro.writer(out, edited.schema, edited.records, edited.codec, metadata=header)
    overwrite(path, out.getvalue())


def inherited_entries(table: IcebergTable) -> dict[str, Json]:
    """The live entries by path, with the numbers and row ids that they inherit."""
    entries = {}
    for manifest in read_avro(table.manifest_list()):
        next_row_id = manifest.get("first_row_id")
        for entry in read_avro(table.locate(manifest["manifest_path"])):
            file = entry["data_file"]
            if entry["status"] == DELETED:
                continue
            for key in ("sequence_number", "file_sequence_number"):
                if entry.get(key) is None:
                    assert entry["status"] == ADDED or not manifest.get("sequence_number")
                    entry[key] = manifest.get("sequence_number", 0)
            if file.get("first_row_id") is None and next_row_id is not None:
                file["first_row_id"], next_row_id = next_row_id, next_row_id + file["record_count"]
            entries[file["file_path"]] = entry
    return entries


def metric(table: IcebergTable, name: str) -> dict[str, object]:
    """One of the only live file's metrics, by column name."""
    (entry,) = table.entries()
    schema = table.open().schema()
    return {
        str(schema.find_column_name(pair["key"])): pair["value"] for pair in entry["data_file"][name] or []
    }


def upgrade(table: IcebergTable, version: int) -> None:
    with table.edited_metadata() as metadata:
        metadata["format-version"] = version
        metadata.setdefault("last-sequence-number", 0)
        if version == 3:
            metadata["next-row-id"] = 0
