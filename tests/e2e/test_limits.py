"""Metadata past a stated limit is refused by that limit, under a cap on memory, and is never committed."""

import gzip
import os
import resource

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.cli import FAILED, OK, REFUSED, finish, started
from support.data import EVENTS, events
from support.files import files_under, overwrite
from support.iceberg import IcebergTable
from support.manifests import edited_avro
from support.writes import run_create, table_at

MIB = 1 << 20
EXCESS = {
    "256 levels": lambda: "[" * 100_000 + "]" * 100_000,
    "10000000 values": lambda: "[" + "{}," * 20_000_000 + "0]",
    "50000 members": lambda: "{" + "".join(f'"{n}":0,' for n in range(500_000)) + '"":0}',
}


def refusal(table):
    with started(*table.arguments("maintain")) as process:
        resource.prlimit(process.pid, resource.RLIMIT_DATA, (1024 * MIB, 1024 * MIB))
        return finish(process).expect((FAILED, REFUSED))


@pytest.mark.parametrize("limit", EXCESS)
def test_json_past_a_limit(table, limit):
    path = table.commit_file()
    overwrite(path, f'{{"extra":{EXCESS[limit]()},'.encode() + path.read_bytes()[1:])
    run = refusal(table)
    assert run.names(limit) and run.names(path.name)


def test_a_huge_metadata_file(iceberg):
    os.truncate(path := iceberg.manifest_list(), 4096 * MIB)
    run = refusal(iceberg)
    assert run.names("512 MiB") and run.names(path.name)


def test_metadata_that_expands_without_end(iceberg):
    overwrite(path := iceberg.commit_file(), gzip.compress(b" " * 600 * MIB, compresslevel=1))
    run = refusal(iceberg)
    assert run.names("512 MiB") and run.names(path.name)


@pytest.mark.full
@pytest.mark.parametrize("codec", ["bzip2", "xz"])
def test_an_avro_block_that_expands_without_end(root, codec):
    table = IcebergTable.create(root, EVENTS)
    table.append(events(0))
    with edited_avro(path := table.manifest_list()) as file:
        file.records[0]["manifest_path"], file.codec = " " * 520 * MIB, codec
    run = refusal(table)
    assert run.names("512 MiB") and run.names(path.name)


# A struct takes three levels of JSON, and each format wraps the schema in a few more.
DEPTHS = range(82, 87)


def nested(folder, depth):
    column = pa.array([1])
    for _ in range(depth):
        column = pa.StructArray.from_arrays([column], ["a"])
    pq.write_table(pa.table({"deep": column}), path := folder / "deep.parquet", store_schema=False)
    return path


def test_no_merged_schema_locks_dredge_out(scene, tmp_path):
    codes = set()
    for depth in DEPTHS:
        scene.restore()
        run = scene.table.run(
            "append", nested(tmp_path, depth), "--merge-schema", expect=(OK, FAILED, REFUSED)
        )
        codes.add(run.code == OK)
        if run.code == OK:
            scene.table.run("maintain")
            scene.table.run("verify")
        else:
            assert run.names("256 levels")
            assert files_under(scene.table.root) == set(scene.contents)
    assert codes == {True, False}


def test_no_new_table_locks_dredge_out(tmp_path, table_format):
    codes = set()
    for depth in DEPTHS:
        root = tmp_path / str(depth)
        run = run_create(root, table_format, "--like", nested(tmp_path, depth), expect=(OK, FAILED, REFUSED))
        codes.add(run.code == OK)
        if run.code == OK:
            table_at(root, table_format).run("maintain")
        else:
            assert run.names("levels") and not files_under(root)
    assert codes == {True, False}
