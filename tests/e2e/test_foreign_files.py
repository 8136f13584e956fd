"""Which files without a commit vacuum takes for the table's orphans, and how it reports the rest."""

import shutil
import uuid

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.checks import same_rows
from support.cli import NO_HISTORY, NO_LEFTOVERS, OK
from support.data import EVENTS, events
from support.delta import DeltaTable
from support.delta_features import live_adds
from support.faults import Faulty
from support.files import DAY, files_under, orphan_name, plant, set_age, unchanged
from support.iceberg import IcebergTable
from support.lake import export, notes, stream_checkpoint

OLD = 40 * DAY
QUERY = "20250401_023623_00108_u4nkm"

# Each is an engine's own name for a file, where `{}` stands for a UUID.
ORPHANS = {
    "delta": [
        "day=1/part-00003-{}.c000.snappy.parquet",
        "day=1/part-00000-{}-c000.lz4raw.parquet",
        "day=1/part-00000-{}-c000.parquet",
        "day=__HIVE_DEFAULT_PARTITION__/part-{}-7.snappy.parquet",
        "day=1/part-00000-{}-c000.snappy.parquet#1",
        "day=a%20b/0-{}-0.parquet",
        f"day=1/{QUERY}_{{}}",
        f"day=1/{QUERY}-{{}}",
        "deletion_vector_{}.bin",
        "_change_data/day=1/cdc-00000-{}.c000.zstd.parquet",
    ],
    "iceberg": [
        "data/day=1/00000-12-{}-0-00001.parquet",
        "data/day=1/00001-0-{}-00042.orc",
        "data/day=null/00000-3-{}-00001-deletes.puffin",
        "data/day=1/00000-0-{}.parquet",
        f"data/day=1/{QUERY}-{{}}.parquet",
        "data/day=1/00000-0-data-hive_20240101_{}-job_1704_0001-1-00001.orc",
        "data/day=1/dredge-{}.parquet",
        "data/0101/0110/1001/10110010/day=1/00000-0-{}-00001.parquet",
        "data/0101/0110/1001/10110010-00000-0-{}-00001.parquet",
        # Athena made this one. Its folder is a hash of its name.
        f"data/sNoYhg/{QUERY}-ee75816e-a3dd-4356-97b3-1c6d0128a41f.parquet",
        "metadata/{}-m0.avro",
        "metadata/optimized-m-{}.avro",
        "metadata/snap-4051234-1-{}.avro",
        "metadata/{}.metadata.json",
        "metadata/{}-version-hint.temp",
        "metadata/4051234-{}.stats",
        f"metadata/{QUERY}-{{}}.stats",
        "metadata/partition-stats-4051234-{}.parquet",
    ],
}
# Each has a writer's name in the wrong place, or another name in the right one.
FOREIGN = {
    "delta": [
        "backup/part-00000-{}-c000.snappy.parquet",
        "bk/part-00000-{}-c000.snappy.parquet",
        "country=SE/part-00000-{}.c000.snappy.parquet",
        "day=1/hour=2/part-00000-{}.c000.snappy.parquet",
        "data/00000-0-{}.parquet",
        "day=1/00000-0-{}-00001.parquet",
        "day=1/part-00000-{}.c000.csv",
        "day=1/{}",
    ],
    "iceberg": [
        "00000-0-{}.parquet",
        "data/backup/00000-0-{}.parquet",
        "data/country=SE/00000-0-{}.parquet",
        "inner/data/day=1/00000-0-{}.parquet",
        "data/day=1/part-00000-{}.c000.snappy.parquet",
        "data/{}-m0.avro",
        "metadata/old/snap-4051234-1-{}.avro",
        "metadata/00003-{}.metadata.json.bak",
        "metadata/schema.avro",
    ],
}


def plant_each(table, names):
    return {plant(table.root / name.format(uuid.uuid4()), OLD) for name in names}


def kept(run, words):
    return [entry for entry in run.table["kept"] if words in entry["reason"]]


@pytest.fixture
def by_day(create):
    table = create(EVENTS, ["day"])
    table.append(events(0))
    return table


def test_every_engines_orphans_go_and_what_only_resembles_them_stays(by_day):
    orphans, foreign = (plant_each(by_day, names[by_day.format]) for names in (ORPHANS, FOREIGN))

    with same_rows(by_day):
        run = by_day.run("vacuum")

    assert files_under(by_day.root) & (orphans | foreign) == foreign
    (entry,) = kept(run, "foreign")
    assert (entry["files"], entry["removable_at"]) == (len(foreign), None)
    assert len(entry["examples"]) == 5 and {by_day.root / path for path in entry["examples"]} <= foreign


def test_asked_to_vacuum_deletes_old_foreign_files_as_spark_does(by_day):
    stream_checkpoint(by_day.root / "checkpoint")
    notes(by_day.root)
    stay = {plant(by_day.root / "today.txt", DAY), plant(by_day.root / "_hidden/old.txt", OLD)}
    with unchanged(by_day.root):
        by_day.run("vacuum")
    by_day.run("vacuum", "--delete-foreign")
    assert by_day.stored_files() == by_day.live_files() | stay


def test_a_jobs_output_in_a_partition_folder_stays(root):
    table = DeltaTable.create(root, EVENTS, ["day"])
    export(root / "day=1")
    table.age(OLD)
    with unchanged(root):
        assert kept(table.run("vacuum"), "_SUCCESS")[0]["files"] == 2


def test_a_converted_tables_old_marker_shields_no_later_orphan(delta):
    plant(delta.root / "_SUCCESS", 2 * OLD)
    orphan = delta.plant_orphan(OLD)
    delta.run("vacuum")
    assert not orphan.exists()


@pytest.mark.parametrize(
    ("properties", "folder"),
    [
        ({"delta.randomizeFilePrefixes": "true"}, "aZ"),
        ({"delta.randomizeFilePrefixes": "true", "delta.randomPrefixLength": "4"}, "x9Qb"),
    ],
)
def test_random_prefixes_are_searched_where_the_table_asks_for_them(delta, properties, folder):
    orphan, other = (plant(delta.root / name / orphan_name(), OLD) for name in (folder, "other"))
    delta.run("vacuum")
    assert orphan.exists()
    delta.set_properties(properties)
    delta.run("vacuum")
    assert other.exists() and not orphan.exists()


def test_a_data_folder_that_the_table_names_is_searched(root):
    table = IcebergTable.create(root, EVENTS, properties={"write.data.path": f"file://{root}/files/"})
    orphan, other = (plant(root / name / orphan_name(), OLD) for name in ("files", "files2"))
    table.run("vacuum")
    assert other.exists() and not orphan.exists()


@pytest.mark.parametrize("days", [10, 40], ids=["in the log", "expiring from the log"])
def test_a_file_of_any_name_goes_once_an_old_commit_has_removed_it(root, days):
    table = DeltaTable.create(root, EVENTS)
    (path,) = table.append(events(0))
    (add,) = live_adds(table)
    converted = plant(root / "000000_0", OLD, path.read_bytes())
    table.commit({"add": add | {"path": converted.name}})
    table.run("compact")
    table.age(days * DAY)
    # A checkpoint forgets a removal that is past the retention, so only the commit still knows of it.
    table.commit({"commitInfo": {}})
    table.run("maintain", "--only", "checkpoint")
    table.age(days * DAY)
    table.run("maintain")
    assert table.stored_files() == table.live_files()


def test_every_file_that_stays_and_is_not_live_is_reported(table, tmp_path):
    replaced = table.live_files()
    table.run("compact")
    before = files_under(table.root)
    table.plant_orphan(DAY)
    notes(table.root / "docs")
    stream_checkpoint(table.root / "_checkpoint")
    plant(table.metadata_dir / ".leftover", OLD)
    inner = DeltaTable.create(table.root / "archive", pa.schema([("n", pa.int64())]))
    inner.append(pa.table({"n": [1]}))
    (table.root / "link").symlink_to(tmp_path)
    set_age(table.root / "link", OLD)
    added = files_under(table.root) - before

    run = table.run("vacuum")

    assert sum(e["files"] for e in kept(run, "foreign") + kept(run, "links") + kept(run, "younger")) == len(
        added
    )
    assert sum(entry["files"] for entry in kept(run, "versions")) >= len(replaced)


def test_a_hadoop_checksum_counts_as_part_of_its_file(delta):
    for path in delta.live_files():
        plant(path.with_name(f".{path.name}.crc"), OLD)
    stray = plant(delta.root / ".gone.parquet.crc", OLD)
    assert [entry["examples"] for entry in delta.run("vacuum").table["kept"]] == [[stray.name]]
    delta.run("maintain", *NO_HISTORY)
    assert delta.stored_files() == {delta.only_file(), stray}


def test_a_dry_run_lists_what_the_flag_would_add(table):
    note = plant(table.root / "notes.txt", OLD)
    assert (
        table.run("vacuum", "--dry-run", *NO_LEFTOVERS).step("vacuum")["would_delete"].count(str(note)) == 0
    )
    assert str(note) in table.run("vacuum", "--dry-run", "--delete-foreign").step("vacuum")["would_delete"]


def test_an_imported_file_goes_although_the_expiry_that_freed_it_was_cut_short(root, tmp_path):
    table = IcebergTable.create(root, EVENTS)
    imported = [root / f"{name}.parquet" for name in ("monday", "tuesday")]
    for number, path in enumerate(imported):
        pq.write_table(events(number), path)
    table.open().add_files([table.location_of(path) for path in imported])
    table.run("compact")
    shutil.copytree(root, tmp_path / "saved")
    faulty = Faulty(table.arguments("expire", *NO_HISTORY), tmp_path / "calls")
    faulty.run().expect(OK)
    removals = [number for number, call in enumerate(faulty.calls()) if call.deletes]
    assert len(removals) >= 4

    for number in removals:
        shutil.rmtree(root)
        shutil.copytree(tmp_path / "saved", root)
        faulty.fail(number, "crash")
        table.run("maintain", *NO_LEFTOVERS)
        assert table.stored_files() == table.live_files()
