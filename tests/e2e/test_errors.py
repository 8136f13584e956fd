"""Bad input and a full disk give a clear error, and lose nothing."""

import pyarrow as pa
import pytest

from support.checks import compact, same_checksum, same_rows
from support.cli import FAILED, NO_LEFTOVERS, OK, PARTIAL, REFUSED, USAGE, dredge
from support.data import EVENTS, events, noise
from support.files import DAY, nothing_deleted, overwrite, plant, truncated, unchanged
from support.footer import chunks

COMMANDS = [
    "maintain",
    "compact",
    "checkpoint",
    "rewrite-manifests",
    "expire",
    "vacuum",
    "inspect",
    "history",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_missing_table_is_named_and_not_created(root, command):
    assert dredge(command, root, "--json", expect=FAILED).names(str(root))
    assert not root.exists()


def test_a_folder_that_is_no_table_is_left_alone(root):
    plant(root / "data/part-0.parquet", 30 * DAY)
    with unchanged(root):
        assert dredge("maintain", root, "--json", *NO_LEFTOVERS, expect=FAILED).names(str(root))


@pytest.mark.parametrize("keep", [None, 0, 4, -1], ids=["half", "empty", "magic only", "last byte"])
def test_a_truncated_data_file_stops_maintenance(table, keep):
    victim = min(table.live_files())
    table.plant_orphan(30 * DAY)
    with same_rows(table), truncated(victim, keep), unchanged(table.root):
        run = table.run("maintain", *NO_LEFTOVERS, expect=FAILED)
    assert run.names(victim.name)
    assert run.error["kind"] == "damaged"


@pytest.mark.parametrize("command", ["maintain", "compact", "vacuum"])
def test_a_missing_data_file_stops_maintenance(table, command):
    victim = min(table.live_files())
    victim.rename(victim.with_name("the-only-copy.parquet"))
    with unchanged(table.root):
        flags = () if command == "compact" else NO_LEFTOVERS
        assert table.run(command, *flags, expect=FAILED).names(victim.name)


def test_a_file_with_other_rows_than_recorded_is_not_compacted(table):
    (longer,) = table.append(events(4, rows=11))
    victim = min(table.live_files() - {longer})
    overwrite(victim, longer.read_bytes())
    with unchanged(table.root):
        assert table.run("compact", expect=FAILED).names(victim.name)


@pytest.mark.parametrize("flags", [(), ("--reencode",)], ids=["spliced", "decoded"])
@pytest.mark.parametrize("rows", [100, 20_000], ids=["tiny pages", "large pages"])
def test_a_page_that_fails_its_checksum_is_not_compacted(create, rows, flags):
    table = create(noise(0, 1).schema)
    victim, _ = table.append(noise(0, rows), noise(1, rows), use_dictionary=False, write_page_checksum=True)
    page, data = chunks(victim)[0].data_pages[0], bytearray(victim.read_bytes())
    data[page.offset + page.size - 20] ^= 1
    overwrite(victim, bytes(data))
    with unchanged(table.root):
        assert table.run("compact", *flags, expect=FAILED).names(victim.name)


def test_a_broken_page_without_a_checksum_is_not_copied(create):
    rows = pa.table({"a": range(20_000)})
    table = create(rows.schema)
    victim, _ = table.append(rows, rows, use_dictionary=False, write_page_checksum=False)
    page, data = chunks(victim)[0].data_pages[0], bytearray(victim.read_bytes())
    middle = page.offset + page.size // 2
    data[middle : middle + 200] = b"\xff" * 200
    overwrite(victim, bytes(data))
    with unchanged(table.root):
        assert table.run("compact", expect=FAILED).names(victim.name)


def test_damage_in_one_partition_loses_nothing_in_any(create):
    table = create(EVENTS, ["day"])
    victim, *_ = table.append(*(events(n, day=f"2022-01-0{n % 3 + 1}") for n in range(6)))
    with same_rows(table), truncated(victim), nothing_deleted(table.root):
        assert table.run("maintain", *NO_LEFTOVERS, expect=(FAILED, PARTIAL)).names(victim.name)


@pytest.mark.parametrize("command", ["maintain", "expire", "vacuum"])
def test_a_broken_newest_commit_is_not_skipped(table, command):
    commit = table.commit_file()
    with same_rows(table), truncated(commit), unchanged(table.root):
        assert table.run(command, *NO_LEFTOVERS, expect=FAILED).names(commit.name)


@pytest.mark.parametrize("keep", [None, 0], ids=["half", "empty"])
def test_a_broken_log_entry_stops_maintenance(delta, keep):
    with same_rows(delta), truncated(delta.entry(2), keep), unchanged(delta.root):
        assert delta.run("maintain", *NO_LEFTOVERS, expect=FAILED).names(delta.entry(2).name)


def test_a_gap_in_the_log_stops_maintenance(delta):
    delta.entry(2).unlink()
    with unchanged(delta.root):
        assert delta.run("maintain", *NO_LEFTOVERS, expect=FAILED).names("_delta_log")


@pytest.mark.parametrize("keep", [None, 0, -20], ids=["half", "empty", "last block"])
@pytest.mark.parametrize("kind", ["manifest", "manifest list"])
def test_a_broken_manifest_stops_maintenance(iceberg, kind, keep):
    victim = iceberg.manifests()[1] if kind == "manifest" else iceberg.manifest_list()
    with same_rows(iceberg), truncated(victim, keep), unchanged(iceberg.root):
        for command in ("maintain", "expire", "vacuum"):
            assert iceberg.run(command, *NO_LEFTOVERS, expect=FAILED).names(victim.name), command


def test_unreadable_metadata_of_a_retained_snapshot_stops_deletion(iceberg):
    older = iceberg.manifest_list()
    compact(iceberg)
    iceberg.plant_orphan(30 * DAY)
    with truncated(older), unchanged(iceberg.root):
        assert iceberg.run("vacuum", expect=FAILED).names(older.name)


@pytest.mark.parametrize("duration", ["7", "soon", "-1d", "interval 1 month", "1e400d", f"{10**30}d"])
def test_a_bad_duration_is_wrong_usage(delta, duration):
    with unchanged(delta.root):
        run = delta.run("maintain", f"--retain={duration}", "--force", expect=USAGE)
    assert run.names("--retain")
    assert run.names(duration)


def test_a_bad_duration_in_the_table_is_never_taken_for_the_default(table):
    table.set_properties({table.retention_setting: "a fortnight"})
    table.plant_orphan(30 * DAY)
    with unchanged(table.root):
        assert table.run("vacuum", expect=(FAILED, USAGE, REFUSED)).names(table.retention_setting)


@pytest.mark.parametrize(
    ("where", "culprit"), [("name = 'a'", "name"), ("dya = '1'", "dya"), ("day = ", "filter")]
)
def test_a_bad_filter_is_wrong_usage(create, where, culprit):
    table = create(EVENTS, ["day"])
    table.append(events(0), events(1))
    with unchanged(table.root):
        assert table.run("compact", "--where", where, expect=USAGE).names(culprit)


def test_a_full_disk_leaves_no_trace_and_the_next_run_finishes(workloads, table_format):
    table = workloads.table(table_format, "stream")
    with unchanged(table.root):
        run = table.run("compact", expect=FAILED, file_size_limit=1 << 20)
    assert run.error["kind"] == "no_space"
    assert run.names(str(table.root))
    with same_checksum(table):
        table.run("compact")
    assert len(table.live_files()) == 1


def test_maintain_still_cleans_up_on_a_full_disk(workloads, table_format):
    table = workloads.table(table_format, "stream")
    files, orphan = table.live_files(), table.plant_orphan(30 * DAY)
    with same_checksum(table):
        run = table.run("maintain", expect=PARTIAL, file_size_limit=1 << 20)
    assert run.step("compact")["error"]["kind"] == "no_space"
    assert not orphan.exists()
    assert table.stored_files() == files


def test_the_disk_may_fill_at_any_write(table):
    table.age(40 * DAY)
    codes = set()
    for limit in (0, 500, 1_000, 1_500, 2_000, 3_000, 4_500, 6_000, 9_000, 1 << 20):
        with same_rows(table):
            run = table.run("maintain", *NO_LEFTOVERS, expect=(OK, FAILED, PARTIAL), file_size_limit=limit)
        assert run.code == OK or run.error["kind"] == "no_space", limit
        codes.add(run.code)
    assert run.code == OK != max(codes)
    assert table.stored_files() == {table.only_file()}
