"""Other writers commit while dredge works."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pyarrow as pa
import pytest
from pyiceberg.exceptions import CommitFailedException

from support.checks import same_checksum
from support.cli import CONFLICT, NO_HISTORY, OK, PARTIAL, finish, started
from support.data import events
from support.deletes import commit_deletes, position_deletes
from support.files import DAY, orphan_name, plant
from support.races import paused_while_rewriting
from support.rows import Rows


@pytest.fixture
def stream(workloads, table_format):
    return workloads.table(table_format, "stream")


def test_an_append_neither_is_lost_nor_makes_dredge_rewrite_again(stream):
    inputs, rows = stream.live_files(), stream.read("event_id < 10")
    with paused_while_rewriting(stream) as paused:
        appended = set(stream.append_each([rows, rows]))
        with same_checksum(stream):
            run = paused.resume().expect(OK)

    assert stream.live_files() == stream.stored_files() - inputs
    assert appended < stream.live_files()
    assert {path for path in paused.outputs if path.suffix == ".parquet"} <= stream.live_files()
    assert run.step("compact")["files_removed"] == len(inputs)


@pytest.mark.parametrize("where", ["event_id = 5", "event_id < 10000"], ids=["one row", "a whole file"])
def test_a_delete_is_never_undone(stream, where):
    with paused_while_rewriting(stream) as paused:
        stored = stream.stored_files() - paused.outputs
        stream.delete(where)
        stored |= stream.live_files()
        with same_checksum(stream):
            paused.resume().expect((CONFLICT, PARTIAL))

    assert len(stream.rows(where)) == 0
    assert stream.stored_files() == stored | stream.live_files()
    with same_checksum(stream):
        stream.run("compact")
    assert len(stream.live_files()) == 1


@pytest.mark.parametrize("touches_input", [False, True])
def test_position_deletes_without_bounds_conflict_only_if_they_name_an_input(workloads, touches_input):
    stream = workloads.table("iceberg", "stream")
    inputs, rows = stream.live_files(), stream.read("event_id < 10")
    with paused_while_rewriting(stream) as paused:
        named = [*stream.append_each([rows, rows]), *([min(inputs)] if touches_input else [])]
        commit_deletes(stream, position_deletes(stream, [(stream.location_of(path), 0) for path in named]))
        with same_checksum(stream):
            paused.resume().expect((CONFLICT, PARTIAL) if touches_input else OK)
    assert inputs & stream.live_files() == (inputs if touches_input else set())


def test_maintain_still_cleans_up_after_a_conflict(stream):
    orphan = plant(min(stream.live_files()).with_name(orphan_name()), 30 * DAY)
    with paused_while_rewriting(stream, "maintain") as paused:
        stream.delete("event_id = 5")
        with same_checksum(stream):
            run = paused.resume().expect((CONFLICT, PARTIAL))
    assert run.error["kind"] == "conflict"
    assert not orphan.exists()


def test_a_schema_change_is_never_undone(stream):
    with paused_while_rewriting(stream) as paused:
        stream.add_column(pa.field("score", pa.float64()))
        with same_checksum(stream):
            paused.resume().expect((OK, CONFLICT))
    assert "score" in stream.read("event_id = 0").column_names


def test_the_slower_of_two_compactions_loses_and_cleans_up(stream):
    inputs = stream.live_files()
    with same_checksum(stream), paused_while_rewriting(stream) as slower:
        stream.run("compact")
        assert slower.resume().expect(CONFLICT).table["status"] == "conflict"
    assert stream.stored_files() == inputs | {stream.only_file()}


def test_a_vacuum_spares_the_outputs_of_a_running_compaction(stream):
    with same_checksum(stream), paused_while_rewriting(stream) as paused:
        stream.run("maintain", "--skip", "compact", *NO_HISTORY)
        paused.resume().expect(OK)


def test_several_runs_at_once(workloads, table_format):
    table = workloads.table(table_format, "tiny")
    with same_checksum(table), ExitStack() as stack:
        processes = [stack.enter_context(started(*table.arguments("maintain"))) for _ in range(3)]
        runs = [finish(process).expect((OK, CONFLICT, PARTIAL)) for process in processes]
    assert all(run.code == OK or run.error["kind"] == "conflict" for run in runs), [r.stderr for r in runs]
    assert sum(run.step("compact")["commits"] for run in runs) == 1
    assert len(table.live_files()) == 1


def test_a_stream_of_appends_beside_repeated_maintenance(table):
    def write():
        for number in range(4, 20):
            while not committed(events(number)):
                pass

    def committed(rows):
        try:
            table.append(rows)
        except (FileExistsError, CommitFailedException):
            return False
        return True

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        commits = table.run("maintain").total("commits")
        while not writer.done():
            commits += table.run("maintain").total("commits")
        writer.result()

    assert commits > 0
    assert table.rows() == Rows.of(*map(events, range(20)))
