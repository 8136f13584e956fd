"""What becomes of dictionaries: merged where values repeat, and plain pages where they do not."""

from decimal import Decimal
from math import nan

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.checks import compact, share
from support.data import noise, unique_rows
from support.deletes import delete_by_vector
from support.delta import DeltaTable
from support.footer import chunks
from support.rows import Rows, read_with_duckdb, read_with_pyarrow
from support.statistics import check_parquet_statistics, excluded_by_bloom_filter


def compact_and_read(table, written, *flags):
    run = compact(table, *flags)
    assert Rows.of(read_with_pyarrow(table.only_file())) == Rows.of(*written)
    check_parquet_statistics(table.only_file())
    return run


@pytest.mark.parametrize("distinct", [1, 2, 255, 257, 70_000])
def test_merged_dictionaries_of_any_index_width(create, distinct):
    written = [pa.table({"n": [(i * 7 + start) % distinct for i in range(12_000)]}) for start in range(7)]
    table = create(written[0].schema)
    table.append(*written)
    compact_and_read(table, written)


def test_repeating_values_keep_their_dictionary_and_unique_ones_lose_it(create):
    def rows(number):
        return noise(number, 20_000).append_column("kind", pa.array(["view", "click"] * 10_000))

    table = create(rows(0).schema)
    inputs = table.append(*map(rows, range(12)), use_dictionary=True)
    run = table.run("compact")

    kind = pq.read_metadata(table.only_file()).row_group(0).column(2)
    assert kind.has_dictionary_page
    assert kind.total_uncompressed_size < kind.num_values / 4
    assert table.only_file().stat().st_size < sum(path.stat().st_size for path in inputs)
    assert share(run, "decoded") == 0


@pytest.mark.parametrize("use_dictionary", [True, False])
def test_values_that_repeat_only_across_files_get_a_dictionary(create, use_dictionary):
    devices = pa.table({"device": [f"device {i * 7919}" for i in range(5_000)]})
    table = create(devices.schema)
    # Large plain pages would be copied.
    table.append(*[devices] * 8, use_dictionary=use_dictionary, data_page_size=4_000, write_batch_size=100)
    compact_and_read(table, [devices] * 8)
    chunk = pq.read_metadata(table.only_file()).row_group(0).column(0)
    assert chunk.total_uncompressed_size < 2 * devices.nbytes


@pytest.mark.parametrize("page_version", ["1.0", "2.0"])
@pytest.mark.parametrize("codec", ["snappy", "zstd", "gzip"])
def test_dictionaries_of_unique_values_become_pages_without_being_compressed_again(
    create, codec, page_version
):
    written = [unique_rows(number) for number in range(8)]
    table = create(written[0].schema, properties={"write.parquet.compression-codec": codec})
    table.append(*written, use_dictionary=True, compression=codec, data_page_version=page_version)
    in_duckdb = Rows.of(read_with_duckdb(table.live_files()))

    run = compact_and_read(table, written, "--verify", "full")

    assert Rows.of(read_with_duckdb([table.only_file()])) == in_duckdb
    assert share(run, "copied") == 0 if codec == "gzip" else share(run, "copied") > 0.3


UNIQUE_VALUES = {
    "required": (pa.int64(), lambda i: i),
    "member": (pa.struct([("n", pa.int64())]), lambda i: {"n": i if i % 5 else None} if i % 7 else None),
    "decimal": (pa.decimal128(38, 10), lambda i: Decimal(i - 45_000) if i % 5 else None),
    "nan": (pa.float64(), lambda i: i / 7 if i % 10_000 else nan),
}


@pytest.mark.parametrize("codec", ["snappy", "zstd"])
@pytest.mark.parametrize("shape", UNIQUE_VALUES)
def test_a_copied_dictionary_reads_as_a_decoded_one(create, shape, codec):
    kind, value = UNIQUE_VALUES[shape]
    schema = pa.schema([pa.field("v", kind, nullable=shape != "required")])
    written = [pa.table([list(map(value, range(n, n + 10_000)))], schema) for n in range(0, 80_000, 10_000)]
    table = create(pa.schema([("v", kind)]), properties={"write.parquet.compression-codec": codec})
    table.append(*written, use_dictionary=True, compression=codec)

    assert share(compact_and_read(table, written), "copied") > 0.3

    copied = pq.read_metadata(table.only_file()).row_group(0).column(0).statistics.to_dict()
    assert share(compact_and_read(table, written, "--rewrite-all", "--reencode"), "decoded") == 1
    assert pq.read_metadata(table.only_file()).row_group(0).column(0).statistics.to_dict() == copied


def test_a_copied_dictionary_holds_no_deleted_value_and_joins_the_bloom_filter(root):
    written = [unique_rows(number) for number in range(8)]
    table = DeltaTable.create(root, written[0].schema)
    paths = table.append(
        *written, use_dictionary=True, bloom_filter_options={"id": {"ndv": 10_000, "fpp": 0.01}}
    )
    # The last row leaves the other indices in order, and a null leaves the dictionary of `text` whole.
    delete_by_vector(table, paths[3], [9_999])
    delete_by_vector(table, paths[4], [written[4]["text"].to_pylist().index(None)])

    assert share(compact(table), "copied") > 0.2

    assert read_with_pyarrow(table.only_file()).num_rows == 79_998
    check_parquet_statistics(table.only_file())
    assert not excluded_by_bloom_filter(table.only_file(), "id", range(20_000, 80_000, 7_001))


def test_wide_rows_that_repeat_fill_a_row_group(create):
    rows = pa.table(
        {"id": range(3_000), **{f"c{c}": [letter * 60 for letter in "abc"] * 1_000 for c in range(100)}}
    )
    table = create(rows.schema)
    table.append(rows, rows)
    table.run("compact", "--sort-by", "id", "--memory-limit", "64MB")
    assert pq.read_metadata(table.only_file()).num_row_groups == 1


def test_dictionary_pages_end_where_the_batches_of_readers_do(create):
    rows = pa.table({"kind": ["view", "click", "buy"] * 5_000})
    table = create(rows.schema)
    table.append(*[rows] * 3)
    compact(table)
    (chunk,) = chunks(table.only_file())
    assert [page.values for page in chunk.data_pages] == [9 * 2048, 9 * 2048, 45_000 - 18 * 2048]
