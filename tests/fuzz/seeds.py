"""Valid inputs for each parser to start from, mostly from other engines' writers."""

import io
import json
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from random import Random

import fastavro
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from pyiceberg.catalog import Catalog
from pyiceberg.schema import assign_fresh_schema_ids
from pyroaring import BitMap

from support.data import EVENTS, NESTED, PRIMITIVES, events, random_rows
from support.deletes import commit_deletes, delete_by_vector, equality_deletes, position_deletes
from support.delta import MAPPING_MODE, DeltaTable
from support.iceberg import IcebergTable
from support.orc_avro import as_avro, as_orc

type Seeds = Iterator[bytes]

_FLAT = {
    name: PRIMITIVES[name]
    for name in ["flag", "i32", "i64", "f64", "dec18", "dec38", "txt", "bin", "born", "instant"]
}
_COLUMNS = _FLAT | {name: NESTED[name] for name in ("point", "numbers", "counts")}


def _rows(*names: str) -> pa.Table:
    return random_rows({name: _COLUMNS[name] for name in names or _COLUMNS}, Random(1), 12, distinct=5)


def _small_tables() -> list[pa.Table]:
    """A mutation of a small file is likelier to hit something."""
    return [_rows(), *map(_rows, _COLUMNS)]


def _written(write) -> bytes:
    write(out := io.BytesIO())
    return out.getvalue()


def parquet(_: Path) -> Seeds:
    def written(rows, **options):
        return _written(lambda out: pq.write_table(rows, out, store_schema=False, **options))

    for rows in _small_tables():
        yield written(rows, compression="none")
        yield written(rows, compression="none", use_dictionary=False, data_page_version="2.0")
    for codec in ("snappy", "gzip", "zstd", "lz4", "brotli"):
        yield written(_rows("txt"), compression=codec)
    for column, encoding in [
        ("i64", "DELTA_BINARY_PACKED"),
        ("txt", "DELTA_BYTE_ARRAY"),
        ("txt", "DELTA_LENGTH_BYTE_ARRAY"),
        ("f64", "BYTE_STREAM_SPLIT"),
    ]:
        yield written(_rows(column), compression="none", use_dictionary=False, column_encoding=encoding)
    yield written(_rows("instant"), compression="none", use_deprecated_int96_timestamps=True)


def orc(_: Path) -> Seeds:
    for rows in _small_tables():
        yield as_orc(rows, file_version="0.11")
        yield as_orc(rows, dictionary_key_size_threshold=1)
    for codec in ("zlib", "snappy", "lz4", "zstd"):
        yield as_orc(_rows("txt"), compression=codec)


def avro_rows(_: Path) -> Seeds:
    for rows in _small_tables():
        schema = assign_fresh_schema_ids(Catalog._convert_schema_if_needed(rows.schema))
        yield from (as_avro(rows, schema, codec=codec) for codec in ("null", "deflate"))


def arrow(_: Path) -> Seeds:
    def stream(out, rows, compression=None):
        options = pa.ipc.IpcWriteOptions(compression=compression)
        with pa.ipc.new_stream(out, rows.schema, options=options) as writer:
            writer.write_table(rows)

    text = _rows("txt")["txt"]
    spellings = [text.dictionary_encode(), text.cast(pa.string_view()), text.cast(pa.large_string())]
    for rows in (*_small_tables(), *(pa.table({"txt": column}) for column in spellings)):
        yield _written(lambda out, rows=rows: stream(out, rows))
    yield _written(lambda out: stream(out, _rows("txt"), "zstd"))


def csv(_: Path) -> Seeds:
    yield _written(lambda out: pyarrow.csv.write_csv(_rows(*(name for name in _FLAT if name != "bin")), out))
    yield '\ufeffReport\r\n\r\nI32;Born;dec18;txt\r\n1;31.01.2022;1,5;"a ""b""\r\nc"\r\n'.encode()
    yield "i64\tinstant\n-7\t2022-01-03 04:05:06.7+01:00\n".encode("utf-16")
    for text in (
        '1,"a \\"b\\"","C:\\\\d, x","Jan 3, 2022"\n,,,\n',
        '"";"born";"f64"\n"1";03.04.22;1,5\n"2";NA;NA\n',
        ",txt,born\n0,a,03/04/2022\n1,b,13/04/2022\n",
    ):
        # The size picks the options, the table and the file's name.
        yield from (text.encode() + b"\n" * extra for extra in range(30))


def compressed(_: Path) -> Seeds:
    for codec in ("gzip", "zstd"):
        yield 2 * pa.compress(b"id,name\n1,a\n" * 9, codec, asbytes=True)


def date_pattern(_: Path) -> Seeds:
    yield from (b"dd/MM/yyyy HH:mm\n03/04/2022", b"%b %e, %y\nApril 3, 69", b"yyyyMMdd\n20220403")


def jsonl(_: Path) -> Seeds:
    for rows in _small_tables():
        yield "\n".join(json.dumps(row, default=str) for row in rows.to_pylist()[:3]).encode()


def _bitmaps() -> Iterator[tuple[int, bytes]]:
    for positions in ([3], range(10, 900), range(0, 9000, 2), [1, 70_000, 1 << 31]):
        bitmap = BitMap(positions)
        bitmap.run_optimize()
        data = bitmap.serialize()
        yield len(bitmap), struct.pack("<iqi", 1681511377, 1, 0) + data
        yield len(bitmap), struct.pack("<iii", 1681511376, 1, len(data)) + data


def deletion_vector(_: Path) -> Seeds:
    return (struct.pack("<H", rows) + data for rows, data in _bitmaps())


def puffin(_: Path) -> Seeds:
    for rows, data in _bitmaps():
        blob = struct.pack(">i", len(data)) + data + struct.pack(">I", zlib.crc32(data))
        yield struct.pack("<Hqq", rows, 4, len(blob)) + b"PFA1" + blob


def rle(_: Path) -> Seeds:
    yield struct.pack("<BH", 3, 12) + b"\x03\x88\xc6\xfa\x08\x05"


def variant(_: Path) -> Seeds:
    names = b"\x01\x01\x00\x01a"
    for value in (b"\x02\x01\x00\x00\x02\x0c\x07", b"\x03\x01\x00\x02\x05x", b"\x20\x02\x39\x30\x00\x00"):
        yield bytes([len(names)]) + names + value


def thrift(_: Path) -> Seeds:
    yield (
        b"\x0b\x00\x01\x00\x00\x00\x01t"
        + b"\x0d\x00\x02\x0b\x08\x00\x00\x00\x01\x00\x00\x00\x01k\x00\x00\x00\x07\x00"
    )


def log_entry(folder: Path) -> Seeds:
    plain = DeltaTable.create(folder / "plain", EVENTS, ["day"])
    delete_by_vector(plain, plain.append(events(0))[0], [1], partition={"day": "2022-01-01"})
    plain.commit({"txn": {"appId": "job", "version": 3}})
    mapped = DeltaTable.create(folder / "mapped", _rows().schema, properties={MAPPING_MODE: "name"})
    mapped.append(_rows())
    typed = DeltaTable.create(folder / "typed", _rows("i32", "born", "dec18", "txt").schema, ["born", "i32"])
    typed.append(pa.table({"i32": [1], "born": pa.array([5], pa.date32()), "txt": ["a"]}))
    for table in (plain, mapped, typed):
        yield b"".join(table.entry(version).read_bytes() for version in table.logged_versions())


def _iceberg(folder: Path) -> IcebergTable:
    table = IcebergTable.create(folder / "events", EVENTS, ["day"])
    table.write(events(0))
    location, day = table.location_of(table.only_file()), ["2022-01-01"]
    keys = pa.table({"id": [1]})
    commit_deletes(table, position_deletes(table, [(location, 0)], day), equality_deletes(table, keys, day))
    table.open().manage_snapshots().create_tag(table.version(), "audit").commit()
    return table


def metadata(folder: Path) -> Seeds:
    old = IcebergTable.create(folder / "old", _rows().schema, ["i32"], {"format-version": "1"})
    for table in (_iceberg(folder), old):
        yield table.commit_file().read_bytes().replace(f"file://{table.root}".encode(), b"/t")


def avro(folder: Path) -> Seeds:
    def plain(path, change):
        reader = fastavro.reader(io.BytesIO(path.read_bytes()))
        records = [change(record) for record in reader]
        schema = json.loads(reader.metadata["avro.schema"])
        return _written(lambda out: fastavro.writer(out, schema, [record for record in records if record]))

    table = _iceberg(folder)
    for manifest in table.manifests():

        def only_this(entry, name=manifest.name):
            return entry["manifest_path"].endswith(name) and entry | {"manifest_path": "/t/m"}

        yield plain(table.manifest_list(), only_this) + b"\n========\n" + plain(manifest, lambda entry: entry)


def predicate(_: Path) -> Seeds:
    yield b"born >= '2022-01-03' and not (i32 in (1, -2) or txt is not null)"
    yield b"`point`.x between 1.5 and 2e3 or instant < timestamp '2022-01-03 04:05:06' or dec38 <> 0.10"


def duration(_: Path) -> Seeds:
    yield from (b"1h30m", b"interval 1 week 2.5 seconds", b"1.5g", b"2022-01-03T04:05:06.789+01:00")


def columns(_: Path) -> Seeds:
    yield b"id bigint not null comment 'x', m map<string, array<struct<a: decimal(9,2), b: varchar(3)>>>"
    yield b"day, bucket(16, id), days(ts), truncate(4, `a b`)"


def properties(_: Path) -> Seeds:
    yield b"\xef\xbb\xbf# note\r\nspark.databricks.delta.snapshotPartitions = \\\r\n  4\r\na:\\u0041 b\n"
