"""Each call to a store or a catalog fails in turn, in each way. The short runs try a seeded sample."""

import shutil

import pyarrow.parquet as pq
import pytest

from support.cli import CONFLICT, DAMAGE, FAILED, NO_HISTORY, NO_LEFTOVERS, OK, PARTIAL, REFUSED, UNKNOWN
from support.data import events
from support.faults import KILLED, Faulty
from support.files import HOUR
from support.rows import Rows
from support.scenes import DAYS
from support.writes import EVENT_COLUMNS, run_create, saved, table_at

NOTHING_LANDED = (FAILED, REFUSED, CONFLICT)


def check_deletes_nothing_in_doubt(scene, run, calls, way):
    if run.code == UNKNOWN or (way == "error" and calls[0].name == "list"):
        assert not [call for call in calls if call.name == "remove" and call.path in scene.contents]


@pytest.mark.parametrize("command", ["maintain", "compact", "tidy", "expire", "vacuum", "config"])
def test_maintenance_keeps_every_retained_version_and_a_rerun_finishes(scene, command, each_fault):
    table = scene.table
    if command == "tidy":
        command = "checkpoint" if table.format == "delta" else "rewrite-manifests"
    flags = ("--set", "dredge.target-size=64MB") if command == "config" else ()

    def check(run, calls, way):
        check_deletes_nothing_in_doubt(scene, run, calls, way)
        if scene.is_untouched():
            assert run.code != OK or way == "cut"
            return
        scene.check_retained()
        assert table.rows() == scene.rows
        table.run(command, *flags)
        scene.check_cleans_up()
        assert table.rows() == scene.rows

    each_fault(Faulty(table.arguments(command, *flags), scene.folder / "calls"), scene.restore, check)


def test_an_append_lands_whole_or_not_at_all_and_says_which(scene, each_fault, tmp_path):
    table, new = scene.table, [events(8, day=DAYS[0]), events(9, day=DAYS[1])]
    appended = Rows(scene.rows.counts + Rows.of(*new).counts)

    def check(run, calls, way):
        check_deletes_nothing_in_doubt(scene, run, calls, way)
        if scene.is_untouched():
            assert run.code not in (OK, PARTIAL)
            return
        scene.check_retained()
        rows = table.rows()
        assert rows in (scene.rows, appended)
        if run.code not in (UNKNOWN, KILLED):
            assert rows == (scene.rows if run.code in NOTHING_LANDED else appended)
        scene.check_cleans_up()
        assert table.rows() == rows

    arguments = table.arguments("append", *(saved(tmp_path, rows) for rows in new))
    each_fault(Faulty(arguments, tmp_path / "calls"), scene.restore, check)


def test_create_makes_a_table_or_leaves_room_for_one(root, table_format, each_fault, tmp_path):
    table = table_at(root, table_format)

    def check(run, calls, way):
        expected = REFUSED if run.code == OK else (OK, REFUSED)
        run_create(root, table_format, "--schema", EVENT_COLUMNS, expect=expected)
        table.append(events(0))
        assert table.rows() == Rows.of(events(0))

    arguments = table.arguments("create", "--table-format", table_format, "--schema", EVENT_COLUMNS)
    each_fault(Faulty(arguments, tmp_path / "calls"), lambda: shutil.rmtree(root, ignore_errors=True), check)


def test_a_scan_gives_every_row_or_fails(scene, each_fault, tmp_path):
    output = tmp_path / "rows.parquet"

    def check(run, calls, way):
        assert scene.is_untouched()
        assert output.exists() or run.code != OK
        assert not output.exists() or Rows.of(pq.read_table(output)) == scene.rows

    faulty = Faulty(scene.table.arguments("scan", "--output", output), tmp_path / "calls")
    each_fault(faulty, lambda: output.unlink(missing_ok=True), check)


@pytest.mark.parametrize("scene", ["delta", "iceberg"], indirect=True)
def test_a_listing_that_ends_early_hides_no_version(scene, tmp_path):
    output = tmp_path / "rows.parquet"
    faulty = Faulty(scene.table.arguments("scan", "--output", output), tmp_path / "calls")
    faulty.run().expect(OK)
    first_listing = [call.name for call in faulty.calls()].index("list")
    output.unlink()

    run = faulty.fail(first_listing, "cut")

    assert run.code != OK or Rows.of(pq.read_table(output)) == scene.rows


@pytest.mark.parametrize("command", ["inspect", "history", "verify", "maintain --dry-run"])
def test_looking_changes_nothing(scene, command, each_fault, tmp_path):
    def check(run, calls, way):
        assert scene.is_untouched()
        assert way == "cut" or run.code != DAMAGE

    each_fault(Faulty(scene.table.arguments(*command.split()), tmp_path / "calls"), lambda: None, check)


@pytest.mark.parametrize("seconds", [-3600, 3600])
def test_a_clock_that_is_an_hour_off_loses_nothing(scene, seconds, tmp_path):
    table = scene.table
    pending = table.plant_orphan(0 * HOUR)
    pq.write_table(events(9), pending)
    Faulty(table.arguments("maintain"), tmp_path / "calls").run(DREDGE_CLOCK=str(seconds)).expect(OK)
    scene.check_retained()
    assert pending.exists() and table.rows() == scene.rows
    table.append(events(9))
    table.run("maintain")
    assert table.rows() == Rows(scene.rows.counts + Rows.of(events(9)).counts)


def test_a_fast_clock_does_not_age_a_running_writers_file(scene, tmp_path):
    pending, orphan = (scene.table.plant_orphan(age * HOUR) for age in (0, 2))
    arguments = scene.table.arguments("vacuum", *NO_HISTORY, "--min-orphan-age", "1h")
    Faulty(arguments, tmp_path / "calls").run(DREDGE_CLOCK="3700").expect(OK)
    assert pending.exists() and not orphan.exists()


def test_what_a_run_reported_survives_a_loss_of_power(scene, tmp_path):
    table = scene.table
    for arguments in (("append", saved(tmp_path, events(9))), ("maintain", *NO_LEFTOVERS)):
        Faulty(table.arguments(*arguments), tmp_path / "calls").run(DREDGE_POWER_CUT_AT_EXIT="1").expect(OK)
        assert table.rows() == Rows(scene.rows.counts + Rows.of(events(9)).counts)


def test_a_file_that_cannot_be_deleted_is_named_and_the_rest_go(scene, tmp_path):
    faulty = Faulty(scene.table.arguments("maintain"), tmp_path / "calls")
    faulty.run().expect(OK)
    removals = {n: call.path for n, call in enumerate(faulty.calls()) if call.deletes}
    scene.restore()
    number, orphan = next((n, path) for n, path in removals.items() if path.read_bytes() == b"left behind")

    assert faulty.fail(number, "error").expect(PARTIAL).names(str(orphan))

    assert [path for path in removals.values() if path.exists()] == [orphan]
    scene.check_cleans_up()


def test_a_deletion_is_listed_before_it_happens(scene, tmp_path):
    listed = tmp_path / "deleted.txt"
    faulty = Faulty(scene.table.arguments("maintain", "--deleted-list", listed), tmp_path / "calls")
    faulty.run().expect(OK)
    removals = [n for n, call in enumerate(faulty.calls()) if call.deletes]
    assert len(removals) > 2
    for number in removals:
        scene.restore()
        listed.unlink()
        faulty.fail(number, "crash").expect(KILLED)
        assert str(faulty.calls()[-1].path) in listed.read_text().splitlines()
