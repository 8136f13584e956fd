"""Reports tell the truth: about what a run did, what it would do, and what a table holds."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from support.checks import compact
from support.cli import FAILED, NO_LEFTOVERS, REFUSED, USAGE, dredge
from support.data import EVENTS, events
from support.delta import DeltaTable
from support.files import DAY, HOUR, files_under, unchanged
from support.iceberg import IcebergTable


def size_of(paths):
    return sum(path.stat().st_size for path in paths)


def state_of(table):
    return {
        "version": str(table.version()),
        "data_files": len(table.live_files()),
        "data_bytes": size_of(table.live_files()),
        "rows": table.read().num_rows,
        "partitions": len(table.partitions()),
        "versions": len(table.logged_versions() if table.format == "delta" else table.snapshots()),
        "metadata_files": len(files_under(table.metadata_dir)),
    }


@pytest.fixture
def messy(create):
    """Forty days old, with small files in two of its three partitions, replaced files and an orphan."""
    table = create(EVENTS, ["day"])
    table.append_each(events(n, day=f"2022-01-0{day}") for n, day in enumerate([1, 2, 2, 3, 3, 3, 3]))
    table.delete("id = 65")
    table.plant_orphan(HOUR)
    table.age(40 * DAY)
    return table


def test_before_and_after_match_the_table(messy):
    before = state_of(messy)
    report = messy.run("maintain").table
    assert (report["format"], report["status"], report["error"]) == (messy.format, "ok", None)
    assert report["before"] == before
    assert report["after"] == state_of(messy)


def test_removing_and_deleting_are_counted_apart(messy):
    live = messy.live_files()
    run = compact(messy)
    removed, added = live - messy.live_files(), messy.live_files() - live
    assert [run.total(f"files_{what}") for what in ("removed", "added", "deleted")] == [6, 2, 0]
    assert (run.total("bytes_removed"), run.total("bytes_added")) == (size_of(removed), size_of(added))

    sizes = {path: path.stat().st_size for path in files_under(messy.root)}
    run = messy.run("vacuum", *NO_LEFTOVERS)
    deleted = sizes.keys() - files_under(messy.root)
    assert (run.total("files_removed"), run.total("files_deleted")) == (0, len(deleted))
    assert run.total("bytes_deleted") == sum(sizes[path] for path in deleted) > 0


def test_a_commit_records_the_run_and_dredges_version(table):
    run_id = compact(table).report["run_id"]
    record = str(table.newest("commitInfo") if table.format == "delta" else table.summary())
    assert run_id in record
    assert dredge("--version").stdout.split()[-1] in record


@pytest.mark.parametrize("flags", [(), NO_LEFTOVERS], ids=["default", "no leftovers"])
@pytest.mark.parametrize("command", ["maintain", "expire", "vacuum"])
def test_a_dry_run_changes_nothing_and_predicts_the_real_one(messy, command, flags):
    before, folders = files_under(messy.root), set(messy.root.rglob("*"))
    with unchanged(messy.root):
        planned = messy.run(command, "--dry-run", *flags)
    assert set(messy.root.rglob("*")) == folders

    done = messy.run(command, *flags)

    assert (planned.report["dry_run"], done.report["dry_run"]) == (True, False)
    figures = ("name", "commits", "files_removed", "bytes_removed", "files_added", "versions_expired")
    for plan, step in zip(planned.table["steps"], done.table["steps"], strict=True):
        assert {name: plan[name] for name in figures} == {name: step[name] for name in figures}
    doomed = {
        Path(name.removeprefix("file://")) for step in planned.table["steps"] for name in step["would_delete"]
    }
    assert doomed & before == before - files_under(messy.root)


def test_a_dry_run_is_refused_where_the_real_one_would_be(table):
    table.run("vacuum", "--retain", "1h", "--dry-run", expect=REFUSED)


def test_inspect_describes_the_table_and_what_maintain_would_gain(messy):
    with unchanged(messy.root):
        report = messy.run("inspect").table
    health, state, before = report["health"], state_of(messy), files_under(messy.root)

    assert report["before"] == state
    assert [(p["files"], p["files_after_compaction"]) for p in health["partitions"]] == [
        (4, 1),
        (2, 1),
        (1, 1),
    ]
    assert "2022-01-03" in health["partitions"][0]["partition"]
    assert sum(bucket["files"] for bucket in health["histogram"]) == state["data_files"]
    assert sum(bucket["bytes"] for bucket in health["histogram"]) == state["data_bytes"]

    messy.run("maintain")
    assert health["files_after_compaction"] == len(messy.live_files())
    assert 2 <= health["deletable_files"] <= len(before - files_under(messy.root))
    health = messy.run("inspect").table["health"]
    assert (health["files_after_compaction"], health["deletable_files"]) == (3, 0)


def test_history_lists_versions_newest_first(table):
    appended = table.version()
    compact(table)
    with unchanged(table.root):
        history = table.run("history").table["history"]

    assert len(history) == state_of(table)["versions"]
    assert [entry["version"] for entry in history[:2]] == [str(table.version()), str(appended)]
    assert (history[0]["files_added"], history[0]["files_removed"]) == (1, 4)
    assert "dredge" in history[0]["engine"]
    times = [datetime.fromisoformat(entry["time"]) for entry in history]
    assert times == sorted(times, reverse=True)
    assert abs(times[0] - datetime.now(UTC)) < HOUR
    assert table.run("history", "--limit", 2).table["history"] == history[:2]


@pytest.mark.parametrize("command", ["maintain", "inspect", "history"])
def test_the_report_for_people_is_plain_text_in_a_pipe(messy, command):
    run = dredge(command, messy.root)
    assert str(messy.root) in run.stdout
    assert "\x1b" not in run.stdout + run.stderr
    assert "\r" not in run.stdout + run.stderr


def test_demo_leaves_two_maintained_tables_that_others_can_read(tmp_path):
    reports = dredge("demo", tmp_path / "demo", "--json").report["tables"]

    assert sorted(report["format"] for report in reports) == ["delta", "iceberg"]
    for report in reports:
        kind = DeltaTable if report["format"] == "delta" else IcebergTable
        table = kind(Path(report["table"].removeprefix("file://")))
        assert report["after"] == state_of(table)
        assert report["before"]["rows"] == report["after"]["rows"] > 0
        assert report["before"]["data_files"] >= 10 * report["after"]["data_files"]


def test_demo_keeps_out_of_a_folder_that_is_in_use(table):
    with unchanged(table.root):
        assert dredge("demo", table.root, "--json", expect=(FAILED, USAGE, REFUSED)).names(str(table.root))
