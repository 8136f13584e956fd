"""The main job, on the tables that streaming writers leave behind."""

from datetime import UTC, datetime

import pytest

from support.checks import compact, same_checksum, same_rows
from support.cli import NO_HISTORY, NO_LEFTOVERS, REFUSED
from support.data import EVENTS, events
from support.files import DAY, HOUR, contents, files_under, nothing_deleted, orphan_name, plant, unchanged

STEPS = {
    "delta": ["compact", "checkpoint", "expire", "vacuum"],
    "iceberg": ["compact", "rewrite-manifests", "expire", "vacuum"],
}
THIRD_OF_JANUARY = "day = '2022-01-03'"


def flink_markers(table):
    return {key: value for key, value in table.summary().items() if key.startswith("flink.")}


def test_iceberg_tiny_shrinks_to_one_file_and_keeps_flinks_place(workloads, full):
    table = workloads.iceberg("tiny", full)
    markers = flink_markers(table)
    flags = (*NO_HISTORY, "--keep-metadata", 1)

    with same_checksum(table):
        table.run("maintain", *flags)

    assert table.stored_files() == {table.only_file()}
    assert len(files_under(table.metadata_dir)) <= 10
    assert len(markers) == 2
    assert flink_markers(table) == markers
    with unchanged(table.root):
        table.run("maintain", *flags)


def test_delta_tiny_is_compacted_at_once_and_vacuumed_when_allowed(workloads, full):
    table = workloads.delta("tiny", full)
    last_append, checksum, (old_checkpoint,) = table.version(), table.checksum(), table.checkpoints()

    table.run("maintain")

    assert len(table.live_files()) == 1
    assert table.checkpoints()[-1] == table.version() > last_append
    assert min(table.logged_versions()) >= old_checkpoint
    assert [(txn["appId"], txn["version"]) for txn in table.checkpointed("txn")] == [("ingest", last_append)]
    assert table.open().transaction_version("ingest") == last_append
    assert table.checksum() == table.checksum(last_append) == checksum

    with unchanged(table.root):
        assert table.run("vacuum", "--retain", "1h", expect=REFUSED).names(table.retention_setting)

    table.run("vacuum", *NO_HISTORY)
    assert table.stored_files() == {table.only_file()}
    assert table.checksum() == checksum


def test_a_filter_touches_its_partition_alone_as_the_dry_run_said(workloads, table_format, full):
    table = workloads.table(table_format, "partitioned", full)
    before, stored = table.partitions(), contents(table.root)
    with unchanged(table.root):
        planned = table.run("compact", "--where", THIRD_OF_JANUARY, "--dry-run").step("compact")

    with same_checksum(table):
        done = table.run("compact", "--where", THIRD_OF_JANUARY).step("compact")

    after = table.partitions()
    inputs, (output,) = before.pop(("2022-01-03",)), after.pop(("2022-01-03",))
    assert after == before
    assert output not in stored
    now = contents(table.root)
    assert all(now[path] == stored[path] for path in table.stored_files() - {output})
    assert (done["files_removed"], done["files_added"]) == (len(inputs), 1)
    for figure in ("files_removed", "bytes_removed", "files_added", "commits"):
        assert planned[figure] == done[figure], figure
    assert [p["partition"] for p in planned["partitions"]] == [p["partition"] for p in done["partitions"]]


def test_expiring_up_to_the_current_snapshot_leaves_only_its_files(workloads, full):
    table = workloads.iceberg("stream", full)

    with same_checksum(table):
        table.run("compact", "--target-size", "128MB", "--parallelism", 5)
        table.run("expire", "--older-than", "current", "--force")

    assert list(table.snapshots()) == [table.version()]
    assert table.stored_files() == table.live_files()
    assert set(table.metadata_dir.glob("*.avro")) == {table.manifest_list(), *table.manifests()}


def test_maintain_runs_the_formats_steps_in_order(table):
    assert [step["name"] for step in table.run("maintain").table["steps"]] == STEPS[table.format]


def test_skipped_compaction_leaves_the_files(table):
    files, orphan = table.live_files(), table.plant_orphan(30 * DAY)
    table.run("maintain", "--skip", "compact")
    assert table.live_files() == files
    assert not orphan.exists()


def test_compaction_alone_deletes_nothing(table):
    table.plant_orphan(30 * DAY)
    with nothing_deleted(table.root):
        table.run("maintain", "--only", "compact", *NO_LEFTOVERS)
    assert len(table.live_files()) == 1


def test_a_compaction_filter_does_not_narrow_the_clean_up(create):
    table = create(EVENTS, ["day"])
    table.append(*(events(n, day=f"2022-01-0{n % 2 + 2}") for n in range(4)))
    orphan = plant(min(table.partitions()[("2022-01-02",)]).with_name(orphan_name()), 30 * DAY)

    with same_rows(table):
        table.run("maintain", "--compact-where", THIRD_OF_JANUARY)

    counts = {day: len(files) for (day,), files in table.partitions().items()}
    assert counts == {"2022-01-02": 2, "2022-01-03": 1}
    assert not orphan.exists()


def test_every_retained_version_keeps_its_rows(table):
    versions = {}
    for number in range(4, 7):
        versions[table.version()] = table.rows()
        table.delete(f"id = {number}")
        versions[table.version()] = table.rows()
        table.run("maintain")
        versions[table.version()] = table.rows()
        table.append(events(number))
        table.age(DAY)

    table.run("maintain")

    for version, rows in versions.items():
        assert table.rows(version=version) == rows


def test_the_version_that_was_current_at_the_cutoff_stays_readable(table):
    table.age(60 * DAY)
    version, rows = table.version(), table.rows()
    compact(table)
    table.age(HOUR)

    table.run("maintain")

    assert table.rows(version=version) == rows


def test_replaced_files_go_when_the_report_said_they_would(table):
    table.age(10 * DAY)
    replaced = table.live_files()
    started = datetime.now(UTC)
    retention = {"delta": 7 * DAY, "iceberg": 5 * DAY}[table.format]

    kept = table.run("maintain").table["kept"]

    times = [datetime.fromisoformat(item["removable_at"]) for item in kept if item["removable_at"]]
    assert any(abs(time - started - retention) < HOUR for time in times), kept
    assert all(item["reason"] for item in kept)
    table.age(retention - HOUR)
    table.run("maintain")
    assert replaced <= table.stored_files()
    table.age(2 * HOUR)
    with same_rows(table):
        table.run("maintain")
    assert table.stored_files() == {table.only_file()}


@pytest.mark.parametrize(
    "flags", [(), NO_HISTORY, NO_LEFTOVERS], ids=["default", "no history", "no leftovers"]
)
@pytest.mark.parametrize("age", [0 * DAY, 40 * DAY], ids=["new", "old"])
def test_a_second_run_changes_nothing(table, age, flags):
    table.age(age)
    assert table.run("maintain", *flags).total("commits") >= 1
    with unchanged(table.root):
        second = table.run("maintain", *flags)
    assert second.total("commits") == second.total("changed") == 0
    assert all(step["summary"] for step in second.table["steps"])


def test_a_table_without_rows_is_maintained_and_stays_writable(create):
    table = create(EVENTS)
    assert table.run("maintain", *NO_LEFTOVERS).table["after"]["data_files"] == 0
    table.append(events(0))
    assert len(table.rows()) == 10


def test_writers_go_on_after_maintenance(table):
    for number in range(4, 7):
        table.run("maintain", *NO_LEFTOVERS)
        table.append(events(number))
        table.delete(f"id = {number}")
    assert sorted(table.read()["id"].to_pylist()) == sorted(set(range(70)) - {4, 5, 6})
