"""Folders of part files, compressed files, and many files: each row is read once, or none is."""

import gzip
import os
import subprocess
from datetime import date
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

from support.cli import BINARY, FAILED, REFUSED, USAGE, dredge
from support.delta import DeltaTable
from support.iceberg import IcebergTable
from support.rows import Rows

ROWS = pa.table({"k": ["a/b c", None, "007"], "id": [1, 2, 3], "n": [10, 10, 20], "s": ["x", "y", "z"]})
IDS = pa.schema({"id": pa.int64()})


def put(path: Path, content: str | bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def ids_in(table: DeltaTable) -> list[int]:
    return sorted(table.read()["id"].to_pylist())


@pytest.fixture
def ids(root: Path) -> DeltaTable:
    return DeltaTable.create(root, IDS)


def exported(folder: Path, form: str, **options: object) -> Path:
    kind = ds.CsvFileFormat().make_write_options(**options) if options else None
    ds.write_dataset(
        ROWS, folder, format=form, file_options=kind, partitioning=["k", "n"], partitioning_flavor="hive"
    )
    put(folder / "_SUCCESS", "")
    put(folder / "._SUCCESS.crc", b"crc\0")
    return folder


@pytest.mark.parametrize("form", ["parquet", "csv", "arrow"])
def test_folders_give_their_partition_values(create, tmp_path, form):
    table = create(ROWS.schema)
    table.run("append", exported(tmp_path / "out", form))
    assert table.rows() == Rows.of(ROWS)


def test_parts_without_a_header_have_the_columns_that_their_folders_leave(root, tmp_path):
    folder = exported(tmp_path / "out", "csv", include_header=False)
    put(folder / "part-9.csv", "")
    put(folder / "part-9.csv.gz", gzip.compress(b""))
    table = DeltaTable.create(root, ROWS.schema)
    table.run("append", folder, "--no-header")
    assert table.rows() == Rows.of(ROWS)


@pytest.mark.parametrize("form", ["parquet", "csv"])
def test_a_table_like_a_folder_has_its_partition_columns(root, tmp_path, form):
    dredge("create", root, "--table-format", "delta", "--like", exported(tmp_path / "out", form))
    dredge("append", root, tmp_path / "out")
    assert Rows.of(DeltaTable(root).read().select(ROWS.column_names)) == Rows.of(ROWS)


def test_no_partition_value_is_lost_in_silence(ids, tmp_path):
    file = put(tmp_path / "out/day=1/hour=2/a.csv", "id\n1\n")
    assert ids.run("append", tmp_path / "out", expect=REFUSED).names("day: bigint in the input")
    assert "leave out column hour" in dredge("append", ids.root, file, "--dry-run").stdout

    ids.run("append", f"{file.parent}/", "--merge-schema")

    assert ids.read().to_pylist() == [{"id": 1, "day": 1, "hour": 2}]
    assert ids.run("append", file, expect=REFUSED).names("name the folder 'day=1'")


def test_a_hidden_file_of_rows_is_mentioned(ids, tmp_path):
    put(tmp_path / "out/a.csv", "id\n1\n")
    hidden = put(tmp_path / "out/_b.csv", "id\n2\n")
    (change,) = ids.run("append", tmp_path / "out").table["written"]["changes"]
    assert (str(hidden) in change, ids_in(ids)) == (True, [1])


@pytest.mark.parametrize("kind", [DeltaTable, IcebergTable])
def test_a_table_is_never_read_as_plain_files(root, tmp_path, kind):
    source = kind.create(tmp_path / "lake/source", ROWS.schema, ["n"])
    file, *_ = source.append(ROWS)
    (tmp_path / "links").mkdir()
    (tmp_path / "links/part").symlink_to(file.parent)
    table = DeltaTable.create(root, ROWS.schema)
    for folder in (source.root, source.root.parent, file.parent, tmp_path / "links"):
        assert table.run("append", folder, expect=REFUSED).names("dredge scan")


@pytest.mark.parametrize(
    ("name", "code", "cause"),
    [
        ("_temporary/0/part-1.csv", REFUSED, "still writing"),
        ("_spark_metadata/0", REFUSED, "which of the files count"),
        ("notes.txt", USAGE, "notes.txt: no known extension"),
    ],
)
def test_a_folder_whose_rows_are_unclear_is_refused(ids, tmp_path, name, code, cause):
    put(tmp_path / "out/part-0.csv", "id\n1\n")
    put(tmp_path / "out" / name, "id\n2\n")
    assert ids.run("append", tmp_path / "out", expect=code).names(cause)


def test_parts_that_databricks_does_not_count_are_refused(ids, tmp_path):
    folder = tmp_path / "out/k"
    old, new, failed = (put(folder / f"part-00000-tid-{n}-a-c000.csv", f"id\n{n}\n") for n in (1, 2, 3))
    put(folder / "_committed_2", f'{{"added":["{new.name}"],"removed":["{old.name}"]}}')
    for job in (2, 3):
        put(folder / f"_started_{job}", "")
    for _ in range(2):
        run = ids.run("append", folder.parent, expect=REFUSED)
        (named,) = (each for each in (old, failed) if run.names(each.name))
        named.unlink()
    ids.run("append", folder.parent)
    assert ids_in(ids) == [2]


def test_dates_in_folders_are_read_in_one_way(root, tmp_path):
    table = DeltaTable.create(root, pa.schema({"id": pa.int64(), "k": pa.date32()}))
    for name in ("both/k=13%2F04%2F2022", "both/k=04%2F14%2F2022", "one/k=03-04-2022"):
        put(tmp_path / name / "a.csv", "id\n1\n")
    assert table.run("append", tmp_path / "both", expect=REFUSED).names("--date-format")
    assert table.run("append", tmp_path / "one", expect=REFUSED).names("--date-format")
    table.run("append", tmp_path / "one", "--date-format", "dd-MM-yyyy")
    assert table.read().to_pylist() == [{"id": 1, "k": date(2022, 4, 3)}]


def test_a_file_that_comes_twice_is_refused_under_any_name(ids, tmp_path):
    file = put(tmp_path / "out/a.csv", "id\n1\n")
    (tmp_path / "soft.csv").symlink_to(file)
    (tmp_path / "hard.csv").hardlink_to(file)
    (tmp_path / "again").symlink_to(file.parent)
    others = ["out/a.csv", "out//../out/a.csv", "soft.csv", "hard.csv", "out", "again"]
    for other in (f"file://{file}", *(f"{tmp_path}/{name}" for name in others)):
        assert ids.run("append", file, other, expect=USAGE).names("given twice")
    (tmp_path / "out/loop").symlink_to(file.parent)
    assert ids.run("append", file.parent, expect=USAGE).names("given twice")

    ids.run("append", file, put(tmp_path / "copy.csv", "id\n1\n"))

    assert ids_in(ids) == [1, 1]


def test_there_may_be_more_inputs_than_open_files(ids, tmp_path):
    for n in range(0, 120, 3):
        put(tmp_path / f"out/{n}.csv", f"id\n{n}\n")
        pq.write_table(pa.table({"id": [n + 1]}), tmp_path / f"out/{n}.parquet")
        pq.write_table(pa.table({"id": [n + 2]}), tmp_path / "plain")
        put(tmp_path / f"out/{n}.parquet.gz", gzip.compress((tmp_path / "plain").read_bytes()))
    subprocess.run(["prlimit", "--nofile=24", BINARY, "append", ids.root, tmp_path / "out"], check=True)
    assert ids_in(ids) == list(range(120))


@pytest.mark.parametrize(("codec", "extension"), [("gzip", "gz"), ("zstd", "zst")])
def test_compressed_text_is_read_to_its_end_or_refused(root, tmp_path, codec, extension):
    table = DeltaTable.create(root, pa.schema({"id": pa.int64(), "s": pa.string()}))
    # Random text stays larger than one buffer, and the blanks outgrow the window.
    noise = Random(0).randbytes(1 << 20).hex()
    texts = [f'{{"id":1,"s":"{noise}"}}\n', *[" " * (11 << 20) + f'{{"id":{n}}}\n' for n in (2, 3)]]
    joined = b"".join(pa.compress(text.encode(), codec, asbytes=True) for text in texts)
    file = tmp_path / f"rows.jsonl.{extension}"
    for damaged in (joined[:-3], joined[:999], joined + b"junk"):
        assert table.run("append", put(file, damaged), expect=FAILED).names(file.name)

    table.run("append", put(file, joined))
    piped = pa.compress(b"id\n4\n", codec, asbytes=True)
    subprocess.run([BINARY, "append", root, "-", "--format", "csv"], input=piped, check=True)

    assert ids_in(table) == [1, 2, 3, 4]
    assert table.read()["s"].drop_null().to_pylist() == [noise]


def test_a_file_that_grows_meanwhile_is_refused(ids, tmp_path):
    file = put(tmp_path / "a.csv", "id\n1\n")
    os.mkfifo(tmp_path / "b.csv")
    with subprocess.Popen(
        [BINARY, "append", ids.root, file, tmp_path / "b.csv"], stderr=subprocess.PIPE
    ) as run:
        # The pipe opens once the first file has been surveyed.
        with (tmp_path / "b.csv").open("w") as pipe:
            put(file, "id\n1\n2")
            pipe.write("id\n3\n")
        assert b"changed while it was read" in run.communicate()[1]
    assert ids.version() == 0
