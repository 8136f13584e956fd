"""Writes Iceberg data files in ORC and Avro, with pyarrow and fastavro."""

import io
import uuid
from datetime import datetime

import fastavro
import pyarrow as pa
from pyarrow import orc
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.schema import Schema
from pyiceberg.typedef import Record
from pyiceberg.types import ListType, MapType, NestedField, StringType, StructType
from pyiceberg.utils.schema_conversion import AvroSchemaConversion


def orc_field(field):
    """With the field id where ORC has it, and in the nearest type that pyarrow can write."""
    kind = field.type
    if pa.types.is_struct(kind):
        kind = pa.struct(map(orc_field, kind))
    elif pa.types.is_map(kind):
        kind = pa.map_(orc_field(kind.key_field), orc_field(kind.item_field))
    elif pa.types.is_list(kind) or pa.types.is_large_list(kind):
        kind = pa.list_(orc_field(kind.value_field))
    elif pa.types.is_time(kind):
        kind = pa.int64()
    elif kind == pa.uuid():
        kind = kind.storage_type
    return pa.field(field.name, kind, field.nullable, {"iceberg.id": field.metadata[b"PARQUET:field_id"]})


def as_orc(rows, schema=None, **options):
    if schema:
        rows = rows.cast(pa.schema(map(orc_field, schema_to_pyarrow(schema))))
    orc.write_table(rows, out := io.BytesIO(), **options)
    return out.getvalue()


def avro_field(field):
    kind = avro_type(field.field_type, f"type{field.field_id}")
    return {
        "name": field.name,
        "field-id": field.field_id,
        "type": kind if field.required else ["null", kind],
    }


def avro_type(kind, name):
    """PyIceberg's own conversion takes every list's elements for required."""
    if isinstance(kind, StructType):
        return {"type": "record", "name": name, "fields": list(map(avro_field, kind.fields))}
    if isinstance(kind, ListType):
        return {
            "type": "array",
            "element-id": kind.element_id,
            "items": avro_field(kind.element_field)["type"],
        }
    if isinstance(kind, MapType) and kind.key_type == StringType():
        values = avro_field(kind.value_field)["type"]
        return {"type": "map", "key-id": kind.key_id, "value-id": kind.value_id, "values": values}
    if isinstance(kind, MapType):
        pair = avro_type(StructType(kind.key_field, kind.value_field), name)
        return {"type": "array", "logicalType": "map", "items": pair}
    alone = Schema(NestedField(1, "value", kind, required=True))
    return AvroSchemaConversion().iceberg_to_avro(alone, name)["fields"][0]["type"]


def avro_value(kind, value):
    if isinstance(kind, list):
        (kind,) = (branch for branch in kind if branch != "null")
    if value is None or isinstance(kind, str):
        return value
    if kind["type"] == "record":
        return {field["name"]: avro_value(field["type"], value[field["name"]]) for field in kind["fields"]}
    if kind["type"] == "map":
        return {key: avro_value(kind["values"], item) for key, item in value}
    if kind.get("logicalType") == "map":
        value = [{"key": key, "value": item} for key, item in value]
    if kind["type"] == "array":
        return [avro_value(kind["items"], item) for item in value]
    if isinstance(value, datetime):  # fastavro would take a wall clock's time as local.
        return pa.scalar(value).value
    return value.bytes if isinstance(value, uuid.UUID) else value


def write_avro(kind, records, **options):
    fastavro.writer(out := io.BytesIO(), kind, records, **options)
    return out.getvalue()


def as_avro(rows, schema, **options):
    kind = avro_type(schema.as_struct(), "row")
    return write_avro(kind, (avro_value(kind, row) for row in rows.to_pylist()), **options)


def add_file(table, kind, content, rows):
    path = table.root / "data" / f"{uuid.uuid4()}.{kind}"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    file = DataFile.from_args(
        content=DataFileContent.DATA,
        file_path=table.location_of(path),
        file_format=FileFormat(kind.upper()),
        partition=Record(),
        record_count=rows,
        file_size_in_bytes=len(content),
    )
    file.spec_id = 0
    with table.open().transaction() as transaction, transaction.update_snapshot().fast_append() as snapshot:
        snapshot.append_data_file(file)
    return path
