"""Compaction keeps every value, whatever its type and however its writer stored it."""

import itertools
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.checks import compact, share
from support.data import EVENTS, NESTED, PRIMITIVES, PRIMITIVES_ONLY_IN, events, noise, random_rows
from support.delta import DeltaTable
from support.footer import chunks
from support.rows import Rows, read_with_duckdb, read_with_pyarrow
from support.statistics import check_parquet_statistics

CODECS = ["none", "snappy", "gzip", "zstd", "lz4", "brotli"]
PAGE_VERSIONS = ["1.0", "2.0"]
ENCODINGS = {
    "PLAIN": list(PRIMITIVES),
    "RLE": ["flag"],
    "DELTA_BINARY_PACKED": ["i32", "i64", "born", "instant", "wall"],
    "DELTA_LENGTH_BYTE_ARRAY": ["txt", "bin"],
    "DELTA_BYTE_ARRAY": ["txt", "bin", "dec9", "dec38"],
    "BYTE_STREAM_SPLIT": ["f32", "f64", "i32", "i64", "dec38"],
}
ENGINES = pytest.mark.parametrize("flags", [(), ("--reencode",)], ids=["spliced", "decoded"])


def compact_and_check(table, written, *flags):
    """The table's reader and pyarrow must both see the rows that were written, under true statistics."""
    run = compact(table, *flags)
    outputs = table.live_files()
    assert Rows.of(*map(read_with_pyarrow, outputs)) == Rows.of(*written)
    for path in outputs:
        check_parquet_statistics(path)
    return run


def encoded(encoding):
    return {"use_dictionary": False, "column_encoding": dict.fromkeys(ENCODINGS[encoding], encoding)}


@ENGINES
@pytest.mark.parametrize("page_version", PAGE_VERSIONS)
@pytest.mark.parametrize("dictionary", [True, False], ids=["dictionary", "plain"])
def test_every_type(create, table_format, dictionary, page_version, flags):
    columns, rng = PRIMITIVES | PRIMITIVES_ONLY_IN[table_format] | NESTED, Random(0)
    shapes = [(1, 0.2), (9, 1.0), (130, 0.2), (67, 0.0)]
    written = [random_rows(columns, rng, rows, nulls, distinct=40) for rows, nulls in shapes]
    table = create(written[0].schema)
    options = {"use_dictionary": dictionary, "data_page_version": page_version}
    table.append(*written, store_decimal_as_integer=True, **options)
    in_duckdb = Rows.of(read_with_duckdb(table.live_files()))

    run = compact_and_check(table, written, *flags)

    assert share(run, "decoded") == (1 if flags else 0)
    assert Rows.of(read_with_duckdb([table.only_file()])) == in_duckdb


@pytest.mark.parametrize("page_version", PAGE_VERSIONS)
@pytest.mark.parametrize("codec", CODECS)
def test_each_codec_in_tiny_and_large_pages(create, codec, page_version):
    written = [events(0, 10), events(1, 6_000), events(2, 10)]
    table = create(EVENTS)
    table.append(*written, compression=codec, data_page_version=page_version, use_dictionary=["day"])
    assert share(compact_and_check(table, written), "decoded") == 0


def test_mixed_codecs_and_page_versions(create):
    table, written = create(EVENTS), []
    for number, (codec, version) in enumerate(itertools.product(CODECS, PAGE_VERSIONS)):
        written.append(events(number, 3_000))
        table.append(written[-1], compression=codec, data_page_version=version, use_dictionary=["name"])
    assert share(compact_and_check(table, written), "decoded") == 0
    assert len(table.live_files()) == 1


@ENGINES
@pytest.mark.parametrize("page_version", PAGE_VERSIONS)
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_each_encoding(create, encoding, page_version, flags):
    columns, rng = {name: PRIMITIVES[name] for name in ENCODINGS[encoding]}, Random(1)
    written = [random_rows(columns, rng, rows, distinct=300) for rows in (3, 3_001, 129)]
    table = create(written[0].schema)
    table.append(*written, data_page_version=page_version, **encoded(encoding))
    compact_and_check(table, written, *flags)


def test_mixed_encodings(create):
    rng = Random(2)
    options = [{"use_dictionary": True}, *map(encoded, ENCODINGS), {"use_dictionary": True}]
    written = [random_rows(PRIMITIVES, rng, 400, distinct=100) for _ in options]
    table = create(written[0].schema)
    for rows, option in zip(written, options, strict=True):
        table.append(rows, **option)
    compact_and_check(table, written)
    assert len(table.live_files()) == 1


def test_chunks_whose_writer_gave_up_on_the_dictionary(create):
    written = [events(number, 5_000) for number in range(3)]
    table = create(EVENTS)
    table.append(*written, dictionary_pagesize_limit=2_000, write_batch_size=100, data_page_size=1_000)
    assert share(compact_and_check(table, written), "decoded") == 0


@pytest.mark.parametrize("page_version", PAGE_VERSIONS)
def test_large_plain_pages_are_copied_byte_for_byte(create, page_version):
    table = create(noise(0, 1).schema, properties={"write.parquet.compression-codec": "snappy"})
    options = {"use_dictionary": False, "data_page_version": page_version, "write_page_checksum": True}
    inputs = table.append(*(noise(number, 10_000) for number in range(3)), **options)

    assert share(compact(table), "copied") > 0.95

    output = table.only_file().read_bytes()
    for path in inputs:
        page = chunks(path)[0].data_pages[0]
        assert path.read_bytes()[page.offset + 200 : page.offset + page.size] in output
    assert all(page.has_checksum for chunk in chunks(table.only_file()) for page in chunk.data_pages)
    assert read_with_pyarrow(table.only_file()).num_rows == 30_000


@ENGINES
def test_pages_with_and_without_checksums(create, flags):
    written = [events(number, rows) for number, rows in enumerate([10, 10, 6_000, 6_000])]
    table = create(EVENTS)
    for number, rows in enumerate(written):
        table.append(rows, write_page_checksum=number % 2 == 0, use_dictionary=["day"])
    compact_and_check(table, written, *flags)


@ENGINES
@pytest.mark.parametrize("rows", [50, 5_000], ids=["tiny pages", "large pages"])
def test_required_and_optional_copies_of_a_column(create, rows, flags):
    def fields(nullable):
        number = pa.field("n", pa.int64(), nullable)
        return pa.schema([number, ("s", pa.struct([number])), ("l", pa.list_(number.with_name("element")))])

    def values(number):
        return {"n": number, "s": {"n": number}, "l": [number] * 2}

    required = pa.Table.from_pylist([values(n) for n in range(rows)] + [{"n": 0, "l": []}], fields(False))
    optional = pa.Table.from_pylist([values(n if n % 3 else None) for n in range(rows)], fields(True))
    table = create(optional.schema)
    table.append(required, optional, required, use_dictionary=False)
    compact_and_check(table, [required, optional, required], *flags)
    assert len(table.live_files()) == 1


def test_a_required_column_stays_required(create):
    rows = pa.table([range(10)], schema=pa.schema([pa.field("n", pa.int64(), nullable=False)]))
    table = create(rows.schema)
    table.append(rows, rows)
    compact_and_check(table, [rows, rows])
    assert not pq.read_schema(table.only_file()).field("n").nullable


def test_decimals_stored_as_integers_meet_those_stored_as_bytes(create):
    columns, rng = {name: PRIMITIVES[name] for name in ("dec9", "dec18", "dec38")}, Random(3)
    written = [random_rows(columns, rng, 100) for _ in range(4)]
    table = create(written[0].schema)
    for number, rows in enumerate(written):
        table.append(rows, store_decimal_as_integer=number % 2 == 0)
    compact_and_check(table, written)


def test_delta_splices_short_decimals_stored_as_bytes(root):
    """Delta, unlike Iceberg, lets a writer choose the physical type."""
    rows = random_rows({name: PRIMITIVES[name] for name in ("dec9", "dec18")}, Random(3), 100)
    table = DeltaTable.create(root, rows.schema)
    table.append(rows, rows, store_decimal_as_integer=False)
    assert share(compact_and_check(table, [rows, rows]), "decoded") == 0


def test_files_without_rows_disappear(create):
    table = create(EVENTS)
    table.append(events(0, 0), events(1), events(2, 0))
    compact_and_check(table, [events(1)])
    assert len(table.live_files()) == 1


def test_values_larger_than_a_page(create):
    written = [pa.table({"blob": [Random(n).randbytes(3 << 20), b"", None]}) for n in range(3)]
    table = create(written[0].schema)
    table.append(*written)
    compact_and_check(table, written)


@ENGINES
def test_full_verification_accepts_a_faithful_rewrite(create, table_format, flags):
    columns, rng = PRIMITIVES | PRIMITIVES_ONLY_IN[table_format] | NESTED, Random(4)
    written = [random_rows(columns, rng, 60) for _ in range(3)]
    table = create(written[0].schema)
    table.append(*written)
    compact_and_check(table, written, "--verify", "full", *flags)


def random_writer(rng):
    return {
        "compression": rng.choice(["snappy", "snappy", *CODECS]),
        "use_dictionary": rng.random() < 0.5,
        "dictionary_pagesize_limit": rng.choice([200, 1 << 20]),
        "data_page_version": rng.choice(PAGE_VERSIONS),
        "data_page_size": rng.choice([100, 20_000, 1 << 20]),
        "write_batch_size": rng.choice([7, 1_024]),
        "row_group_size": rng.choice([97, 1_000, None, None]),
        "write_statistics": rng.random() < 0.8,
        "write_page_index": rng.random() < 0.5,
        "write_page_checksum": rng.random() < 0.5,
    }


@pytest.mark.parametrize(
    "seed", [*range(12), *(pytest.param(seed, marks=pytest.mark.full) for seed in range(12, 200))]
)
def test_random_files_from_random_writers(create, table_format, seed):
    rng = Random(f"{table_format}{seed}")
    columns = dict(rng.sample(list((PRIMITIVES | PRIMITIVES_ONLY_IN[table_format] | NESTED).items()), 4))
    table, written = create(pa.schema(columns)), []
    # The second round takes dredge's own output as an input.
    for _ in range(2):
        for _ in range(rng.randint(2, 4)):
            rows, nulls = rng.choice([1, 8, 100, 3_000]), rng.choice([0, 0.1, 0.9, 1])
            written.append(random_rows(columns, rng, rows, nulls, distinct=rng.choice([1, 20, 500])))
            table.append(written[-1], **random_writer(rng))
        flags = ["--rewrite-all", "--parallelism", rng.randint(1, 4)]
        flags += rng.choice([[], [], ["--reencode"], ["--verify", "full"], ["--target-size", "64KB"]])
        compact_and_check(table, written, *flags)
