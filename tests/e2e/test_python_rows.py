"""Rows cross between the Python package and other libraries as Arrow C streams."""

from datetime import date
from random import Random

import duckdb
import polars as pl
import pyarrow as pa
import pytest

import dredge
from support.data import EVENTS, NESTED, PRIMITIVES, PRIMITIVES_ONLY_IN, events, random_rows
from support.delta import DeltaTable
from support.files import overwrite, unchanged
from support.rows import Rows, read_with_pyarrow, without_views


@pytest.mark.parametrize("seed", range(2))
def test_every_type_goes_in_and_comes_out(create, table_format, seed):
    rows = random_rows(PRIMITIVES | PRIMITIVES_ONLY_IN[table_format] | NESTED, Random(seed), 600)
    # Slices begin in the middle of their buffers.
    pieces = pa.concat_tables([rows.slice(3, 200), rows.slice(0, 0), rows.slice(333)])
    table = create(rows.schema)
    opened = dredge.open(table.root)

    opened.append(pieces)

    scanned = pa.table(opened.scan())
    scanned.validate(full=True)
    # PyIceberg reads a null list of structs as an empty one.
    stored = table.read() if table_format == "delta" else read_with_pyarrow(table.only_file())
    assert Rows.of(stored) == Rows.of(pieces)
    assert Rows.of(scanned) == Rows.of(pieces)


def test_keywords_describe_a_file_of_text(root, tmp_path):
    (tmp_path / "rows.txt").write_text('03/04/2022:1,234:"a\\""\nNA:-:\n')
    text = {"format": "csv", "delimiter": ":", "escape": "\\", "null": ["NA", "-"], "decimal": ","}
    text["date_format"] = "dd/MM/yyyy"

    table = dredge.create(root, table_format="delta", like=tmp_path / "rows.txt", no_header=True, **text)
    table.append(tmp_path / "rows.txt", header=False, **text)

    expected = {"_c0": [date(2022, 4, 3), None], "_c1": [1.234, None], "_c2": ['a"', None]}
    assert DeltaTable(root).read().to_pydict() == expected


@pytest.mark.parametrize(
    "source",
    [
        pl.DataFrame,
        duckdb.from_arrow,
        pa.Table.to_reader,
        lambda rows: rows.set_column(1, "name", rows["name"].dictionary_encode()),
        lambda rows: rows.set_column(1, "name", rows["name"].cast(pa.large_string())),
    ],
    ids=["polars", "duckdb", "reader", "dictionary", "large"],
)
def test_append_from(table, source):
    dredge.open(table.root).append(source(events(4)))

    assert table.rows() == Rows.of(*map(events, range(5)))


def test_each_library_reads_a_scan(table):
    rows = dredge.open(table.root).scan(where="id >= 15")
    expected = table.rows("id >= 15")

    assert Rows.of(pa.table(rows)) == expected
    assert Rows.of(without_views(pl.DataFrame(rows).to_arrow())) == expected
    assert Rows.of(duckdb.sql("select * from rows").to_arrow_table()) == expected


def test_an_old_version_a_limit_and_an_empty_result(table):
    opened, version, before = dredge.open(table.root), table.version(), table.rows()
    table.append(events(4))

    assert Rows.of(pa.table(opened.scan(at_version=version))) == before
    assert pa.table(opened.scan(limit=13)).num_rows == 13
    assert pa.table(opened.scan(where="id < 0")).column_names == EVENTS.names


def test_a_scan_can_be_dropped_half_read_or_appended_to_its_own_table(table):
    table.append(*(events(n, 50_000) for n in range(1, 5)))
    opened, count = dredge.open(table.root), table.read().num_rows
    with pa.RecordBatchReader.from_stream(opened.scan()) as reader:
        assert 0 < reader.read_next_batch().num_rows < count

    opened.append(opened.scan())

    assert table.read().num_rows == 2 * count


def test_a_scan_raises_mistakes_at_once_and_damage_when_it_is_read(table):
    opened, damaged = dredge.open(table.root), max(table.live_files())
    overwrite(damaged, b"no Parquet")

    with pytest.raises(dredge.UsageError, match="nothing"):
        opened.scan(where="nothing = 1")
    with pytest.raises(OSError, match=damaged.name):
        pa.table(opened.scan())


@pytest.mark.parametrize("batch", [{"a": [1.0], "b": [2]}, {"b": [2], "a": [1]}, {"a": [1]}], ids=str)
def test_a_batch_unlike_its_readers_schema_is_refused(create, batch):
    schema = pa.schema({"a": pa.int64(), "b": pa.int64()})
    table = create(schema)

    with unchanged(table.root), pytest.raises(dredge.FailedError, match="declares"):
        dredge.open(table.root).append(pa.RecordBatchReader.from_batches(schema, [pa.record_batch(batch)]))


def test_an_append_is_all_or_nothing(table):
    def batches():
        yield from events(5).to_batches()
        raise RuntimeError("the source broke")

    opened = dredge.open(table.root)
    with unchanged(table.root):
        with pytest.raises(dredge.FailedError, match="the source broke"):
            opened.append(pa.RecordBatchReader.from_batches(EVENTS, batches()))
        with pytest.raises(dredge.RefusedError, match="extra"):
            opened.append(pa.table({"extra": [1]}))
        with pytest.raises(dredge.DredgeError, match="not rows"):
            opened.append(pa.chunked_array([[1]]))
        with pytest.raises(TypeError, match="__arrow_c_stream__"):
            opened.append([{"id": 1}])

    opened.append(pa.table({"extra": [1]}), merge_schema=True)
    assert len(table.rows("extra = 1")) == 1
