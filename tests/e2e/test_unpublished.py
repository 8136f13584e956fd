"""Write-audit-publish: maintenance leaves Iceberg's main where waiting work needs it."""

import pytest

from support.checks import compact
from support.cli import NO_HISTORY, OK
from support.data import EVENTS, events
from support.faults import Faulty, restored, resume
from support.files import DAY, unchanged
from support.iceberg import IcebergTable
from support.rows import Rows
from support.scenes import unused_files

MOVING_MAIN = ("compact", "rewrite-manifests")


@pytest.fixture
def main(root):
    table = IcebergTable.create(root, EVENTS)
    table.append_each(events(n) for n in range(3))
    return table


def branch_off(table, *batches):
    table.open().manage_snapshots().create_branch(table.version(), "audit").commit()
    return [table.write(events(n), branch="audit") for n in batches]


def fast_forward(table):
    opened = table.open()
    at = head = opened.snapshot_by_name("audit")
    while at.snapshot_id != table.version():
        at = opened.snapshot_by_id(at.parent_snapshot_id)
        assert at, "main is no ancestor of the branch"
    opened.manage_snapshots().set_current_snapshot(head.snapshot_id).commit()


def stage(table, **summary):
    """Leaves a child of main in no branch, as Spark does with `spark.wap.id`."""
    (staged,) = branch_off(table, 3)
    with table.edited_metadata() as metadata:
        del metadata["refs"]["audit"]
        metadata["snapshots"][-1]["summary"] |= {"wap.id": "1", **summary}
    return staged


def test_main_waits_for_a_branch_and_is_maintained_once_that_is_published(main):
    branch_off(main, 3)
    with unchanged(main.root):
        run = main.run("maintain")
        for name in MOVING_MAIN:
            for step in (run.step(name), main.run(name).step(name)):
                assert (step["status"], step["error"]) == ("skipped", None)
                assert "'audit'" in step["summary"] and "--writer-age" in step["summary"]
    assert run.step("vacuum")["status"] == "ok"
    fast_forward(main)
    compact(main)
    assert main.rows() == Rows.of(*map(events, range(4)))


def test_the_wait_ends_with_the_writer_age(main):
    branch_off(main, 3)
    main.age(8 * DAY)
    assert main.run("maintain", "--writer-age", "9d").step("compact")["status"] == "skipped"
    main.set_properties({"dredge.writer-age": "9d"})
    assert main.run("compact").step("compact")["status"] == "skipped"
    assert main.run("maintain", "--writer-age", "7d").step("compact")["commits"] == 1


def test_a_branch_that_cannot_be_fast_forwarded_or_a_tag_holds_nothing_up(main):
    (head,) = branch_off(main, 3)
    main.open().manage_snapshots().create_tag(head, "kept").remove_branch("audit").commit()
    compact(main)
    branch_off(main, 4)
    main.append(events(5))
    compact(main)


def test_expiry_keeps_the_chain_from_a_waiting_branch_to_main(main):
    branch_off(main, 3, 4, 5)
    main.run("maintain", *NO_HISTORY)
    assert len(main.snapshots()) == 4
    fast_forward(main)
    assert main.rows() == Rows.of(*map(events, range(6)))


@pytest.mark.parametrize("command", MOVING_MAIN)
def test_a_branch_that_is_written_during_the_run_stops_the_commit(main, command, tmp_path):
    before = main.version()
    faulty = Faulty(main.arguments(command), tmp_path / "calls")
    with restored(main.root):
        faulty.run().expect(OK)
    with faulty.paused([call.name for call in faulty.calls()].index("create")) as process:
        branch_off(main, 3)
        run = resume(process).expect(OK)
    assert run.step(command)["status"] == "skipped"
    assert main.version() == before
    assert unused_files(main) <= set(main.metadata_files().values())


def test_a_staged_overwrite_waits_and_a_staged_append_does_not(main):
    stage(main, operation="overwrite")
    assert "staged snapshot" in main.run("compact").step("compact")["summary"]
    with main.edited_metadata() as metadata:
        metadata["snapshots"][-1]["summary"]["operation"] = "append"
    compact(main)


def test_a_staged_dynamic_overwrite_waits_behind_later_appends_until_it_is_picked(main):
    staged = stage(main, operation="overwrite", **{"replace-partitions": "true"})
    main.append(events(4))
    assert main.run("compact").step("compact")["status"] == "skipped"
    main.write(events(3), {"source-snapshot-id": str(staged)})
    compact(main)


def test_a_clock_that_is_ahead_does_not_end_the_wait(main, tmp_path):
    branch_off(main, 3)
    run = Faulty(main.arguments("compact"), tmp_path / "calls").run(DREDGE_CLOCK=str(8 * 86400))
    assert run.expect(OK).step("compact")["status"] == "skipped"
