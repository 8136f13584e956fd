"""Iceberg metadata as DuckDB, ClickHouse and other writers have left it."""

import json

import fastavro
import pytest

from support.checks import compact, same_rows
from support.cli import FAILED, NO_LEFTOVERS
from support.data import EVENTS, events
from support.deletes import commit_deletes, position_deletes
from support.files import unchanged
from support.iceberg import IcebergTable, read_avro
from support.manifests import edited_avro, inherited_entries
from support.rows import Rows
from support.writes import append


@pytest.fixture
def after_duckdb(root):
    """Three data files, and a delete file that the summary counts as a fourth."""
    table = IcebergTable.create(root, EVENTS)
    first, *_ = table.append_each(events(n) for n in range(3))
    commit_deletes(table, position_deletes(table, [(table.location_of(first), 0)]))
    with table.edited_metadata() as metadata:
        counts = {"added-data-files": "1", "deleted-data-files": "0", "total-data-files": "4"}
        metadata["snapshots"][-1]["summary"] = {"operation": "overwrite", **counts}
    return table


def drop_the_delete_file(table):
    """As Java does: it goes on from the parent's totals, and leaves out one that the parent lacks."""
    table.append(events(3))
    with edited_avro(table.manifest_list()) as file:
        file.records = [manifest for manifest in file.records if manifest["content"] == 0]
    with table.edited_metadata() as metadata:
        counts = {"added-data-files": "1", "removed-delete-files": "1", "total-data-files": "5"}
        metadata["snapshots"][-1]["summary"] = {"operation": "overwrite", **counts}


def expire_the_rest(table):
    drop_the_delete_file(table)
    table.run("expire", *NO_LEFTOVERS)
    assert len(table.snapshots()) == 1


LATER = {
    "nothing": lambda table: None,
    "an append": lambda table: table.append(events(3)),
    "the delete file goes": drop_the_delete_file,
    "history expires": expire_the_rest,
}


@pytest.mark.parametrize("later", LATER)
def test_duckdbs_totals_are_no_damage_and_are_mended(after_duckdb, later):
    LATER[later](after_duckdb)
    after_duckdb.run("verify")
    with same_rows(after_duckdb):
        after_duckdb.run("maintain")
    assert after_duckdb.summary()["total-data-files"] == "1"


@pytest.mark.parametrize("later", ["nothing", "an append", "the delete file goes"])
@pytest.mark.parametrize("kept", [0, -1], ids=["empty", "one short"])
def test_duckdbs_totals_hide_no_truncation(after_duckdb, later, kept):
    LATER[later](after_duckdb)
    with edited_avro(path := after_duckdb.manifest_list()) as file:
        del file.records[kept:]
    with unchanged(after_duckdb.root):
        assert after_duckdb.run("vacuum", *NO_LEFTOVERS, expect=FAILED).names(path.name)


def test_a_list_that_ends_in_a_full_block_is_damage_where_nothing_else_can_tell(after_duckdb):
    expire_the_rest(after_duckdb)
    with edited_avro(path := after_duckdb.manifest_list()) as file:
        file.schema["fields"].append({"name": "padding", "type": "string", "field-id": 9000})
        file.records = [manifest | {"padding": "x" * 16_000} for manifest in file.records[:-1]]
    assert after_duckdb.run("vacuum", *NO_LEFTOVERS, expect=FAILED).names(path.name)


def edit_avro_files(table, edit):
    """The current snapshot's manifests, and then its list."""
    for path in (*table.manifests(), table.manifest_list()):
        with edited_avro(path) as file:
            for record in file.records:
                if "manifest_path" in record:
                    record["manifest_length"] = table.locate(record["manifest_path"]).stat().st_size
            edit(file)


def drop_ids(file):
    def bare(node):
        return {key: value for key, value in node.items() if key not in ("field-id", "element-id")}

    file.schema = json.loads(json.dumps(file.schema), object_hook=bare)


@pytest.mark.parametrize("version", ["1", "2"])
@pytest.mark.parametrize("command", ["compact", "rewrite-manifests"])
def test_manifests_without_field_ids_are_read_by_name_and_written_with_ids(root, version, command):
    table = IcebergTable.create(root, EVENTS, ["day"], {"format-version": version})
    for number in range(4):
        table.write(events(number, day=str(number % 2)))
    rows, entries = table.rows(), inherited_entries(table)
    edit_avro_files(table, drop_ids)

    table.run(command)

    assert table.rows() == rows
    assert table.rows("day = '1' and id >= 30") == Rows.of(events(3, day="1"))
    if command == "rewrite-manifests":
        for path, entry in inherited_entries(table).items():
            assert entries[path]["data_file"].items() <= entry["data_file"].items()


def test_deletes_apply_without_field_ids(after_duckdb):
    rows = after_duckdb.rows()
    edit_avro_files(after_duckdb, drop_ids)
    after_duckdb.run("maintain", *NO_LEFTOVERS)
    assert after_duckdb.rows() == rows


def test_clickhouses_counts_are_no_damage_and_are_mended(root):
    table = IcebergTable.create(root, EVENTS, ["day"])
    table.append_each(events(n, day=str(n // 2)) for n in range(3))
    with edited_avro(table.manifest_list()) as file:
        for total, manifest in enumerate(reversed(file.records), 1):
            manifest["existing_files_count"] = total
    compact(table)
    assert table.summary()["total-data-files"] == "2"
    assert {manifest["existing_files_count"] for manifest in read_avro(table.manifest_list())} == {0}


def test_clickhouses_empty_table_has_a_main_branch_that_points_nowhere(root):
    table = IcebergTable.create(root, EVENTS)
    with table.edited_metadata() as metadata:
        metadata |= {"current-snapshot-id": -1, "refs": {"main": {"snapshot-id": -1, "type": "branch"}}}
    table.run("maintain")
    append(table, events(0))
    assert table.rows() == Rows.of(events(0))


@pytest.mark.parametrize("codec", ["bzip2", "xz"])
def test_manifests_in_avros_other_codecs(iceberg, codec):
    rows = iceberg.rows()
    edit_avro_files(iceberg, lambda file: setattr(file, "codec", codec))
    with iceberg.manifest_list().open("rb") as file:
        assert fastavro.reader(file).codec == codec
    iceberg.run("maintain", *NO_LEFTOVERS)
    assert iceberg.rows() == rows
