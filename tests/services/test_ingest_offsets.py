"""Offsets move with the rows, whatever is done to the table and wherever a run fails."""

import json
import shutil
import time
from datetime import UTC, datetime

import pyarrow as pa
import pytest

from servers.streams import SCHEMA, Stream, both_formats, messages
from support.cli import FAILED, NO_HISTORY, OK, PARTIAL
from support.delta import DeltaTable
from support.faults import Faulty
from support.files import DAY
from support.iceberg import IcebergTable
from support.scenes import CatalogTable

NO_ID = "0" * 32


def add_row(flow, number=-1):
    """Another writer's commit. Gives its version."""
    flow.table.append(pa.Table.from_pylist([{"id": number}], SCHEMA))
    return flow.table.version()


def ingest(flow, ids, partitions=(0,)):
    flow.produce(messages(ids), partitions)
    flow.catch_up()
    return flow.table.version()


def go_back(table, version):
    if isinstance(table, DeltaTable):
        table.open().restore(version)
    else:
        table.open().manage_snapshots().set_current_snapshot(version).commit()


def expire_with_pyiceberg(table, but):
    gone = [snapshot for snapshot in table.snapshots() if snapshot not in but]
    table.open().maintenance.expire_snapshots().by_ids(gone).commit()


def replace(flow, *ids):
    """As Spark's REPLACE TABLE, which keeps transactions and properties."""
    table = flow.table
    if isinstance(table, DeltaTable):
        files = sorted(table.live_files())
        adds = [table.newest("add")[0] for number in ids if add_row(flow, number)]
        table.commit(*({"remove": {"path": path.name, "dataChange": True}} for path in files))
        operation = "CREATE OR REPLACE TABLE" + (" AS SELECT" if ids else "")
        actions = [{"commitInfo": {"operation": operation}}, *table.actions(table.version())[1:]]
        table.replace_entry(table.version(), [*actions, *({"add": add} for add in adds)])
        return
    with table.edited_metadata() as metadata:
        metadata |= {"current-snapshot-id": -1, "refs": {}}
    for number in ids:
        add_row(flow, number)


@both_formats
def test_going_back_takes_the_offsets_along(stream, kind):
    flow = stream(kind)
    versions = [add_row(flow), ingest(flow, [0, 1]), add_row(flow, -2)]
    flow.kafka.grow_topic(flow.topic, 2)
    ingest(flow, [2, 3], [0, 1])
    for version, others in zip(reversed(versions), ([-2, -1], [-1], [-1]), strict=True):
        go_back(flow.table, version)
        flow.table.run("maintain")
        flow.catch_up()
        assert flow.ids() == [*others, 0, 1, 2, 3]


@both_formats
def test_undoing_a_rollback_doubles_nothing(stream, kind):
    flow = stream(kind)
    first, second = ingest(flow, [0]), ingest(flow, [1])
    go_back(flow.table, first)
    go_back(flow.table, second)
    ingest(flow, [2])
    assert flow.ids() == [0, 1, 2]


@both_formats
def test_a_rollback_during_the_run_is_followed(stream, kind):
    flow = stream(kind)
    flow.table.set_properties({"dredge.enabled": "false"})
    first = ingest(flow, [0])
    flow.produce(messages([1]))
    with flow.following("--commit-interval", "100ms") as process:
        flow.wait_for(process, lambda: flow.ids() == [0, 1])
        go_back(flow.table, first)
        flow.produce(messages([2]))
        flow.wait_for(process, lambda: flow.ids() == [0, 1, 2])


@both_formats
def test_rows_that_neither_the_table_nor_kafka_has_are_a_loss(stream, kind):
    flow = stream(kind)
    before = add_row(flow)
    ingest(flow, range(3))
    flow.kafka.delete_before(flow.topic, 0, 2)
    go_back(flow.table, before)
    assert flow.catch_up(expect=FAILED).names("offsets 0 to 1")


@both_formats
def test_deleting_rows_does_not_bring_them_again(stream, kind):
    flow = stream(kind)
    ingest(flow, [0, 1])
    flow.table.delete("id >= 0")
    add_row(flow)
    if kind is IcebergTable:
        expire_with_pyiceberg(flow.table, but=[flow.table.version()])
    ingest(flow, [2])
    assert flow.ids() == [-1, 2]


@both_formats
def test_an_emptied_table_starts_again_and_one_with_unknown_rows_stops_it(stream, kind):
    flow = stream(kind)
    ingest(flow, [0, 1])
    replace(flow)
    ingest(flow, [2])
    assert flow.ids() == [0, 1, 2]
    replace(flow, 2)
    flow.produce(messages([3]))
    for _ in range(2):
        assert flow.catch_up(expect=FAILED).names("replaced")
        flow.table.run("maintain", *NO_HISTORY, "--writer-age", "0s")
    assert "replaced" in flow.catch_up("--accept-loss").table["written"]["changes"][0]
    ingest(flow, [4])
    assert flow.ids() == [2, 3, 4]


def test_a_restore_to_a_time(stream):
    flow = stream()
    ingest(flow, [0])
    time.sleep(0.01)
    then = datetime.now(UTC)
    ingest(flow, [1])
    flow.table.open().restore(then)
    flow.catch_up()
    assert flow.ids() == [0, 1]


def test_a_restore_to_a_version_whose_ingest_has_left_the_log(stream):
    flow = stream()
    ingest(flow, [0])
    add_row(flow)
    flow.table.open().create_checkpoint()
    flow.table.age(40 * DAY)
    target = add_row(flow, -2)
    ingest(flow, [1])
    flow.table.run("expire")
    assert flow.table.logged_versions()[0] == target - 1
    go_back(flow.table, target)
    flow.catch_up()
    assert flow.ids() == [-2, -1, 0, 1]


def test_dredges_own_log_expiry_forgets_no_restore_and_no_replacement(stream):
    flow = stream()

    def expire_the_log():
        add_row(flow)
        flow.table.delete("id = -1")
        flow.table.open().create_checkpoint()
        flow.table.age(40 * DAY)
        flow.table.run("expire")
        assert flow.table.logged_versions() == [flow.table.version()]

    first = ingest(flow, [0])
    ingest(flow, [1])
    go_back(flow.table, first)
    for pauses in (2, 1):
        for _ in range(pauses):
            expire_the_log()
        flow.catch_up()
        assert flow.ids() == [0, 1]
    replace(flow, 7)
    expire_the_log()
    assert flow.catch_up(expect=FAILED).names("replaced")


@pytest.mark.parametrize("version", ["1", "2"])
def test_a_rollback_to_a_snapshot_whose_ingest_another_engine_expired(stream, version):
    flow = stream(IcebergTable, properties={"format-version": version})
    ingest(flow, [0])
    target = add_row(flow)
    flow.table.set_properties({"dredge.enabled": "false"})
    expire_with_pyiceberg(flow.table, but=[target, ingest(flow, [1])])
    go_back(flow.table, target)
    flow.catch_up()
    assert flow.ids() == [-1, 0, 1]


@pytest.mark.parametrize("expirer", ["dredge", "pyiceberg"])
def test_a_rollback_to_an_old_tag_goes_on_exactly_or_stops(stream, expirer):
    flow = stream(IcebergTable)
    ingest(flow, [0])
    tagged = add_row(flow)
    flow.table.open().manage_snapshots().create_tag(tagged, "old").commit()
    ingest(flow, [1])
    head = add_row(flow, -2)
    if expirer == "dredge":
        flow.table.run("expire", *NO_HISTORY, "--writer-age", "0s")
    else:
        expire_with_pyiceberg(flow.table, but=[tagged, head])
    assert set(flow.table.snapshots()) == {tagged, head}
    go_back(flow.table, tagged)
    if expirer == "dredge":
        flow.catch_up()
        assert flow.ids() == [-1, 0, 1]
    else:
        assert flow.catch_up(expect=FAILED).names("rolled back")
        assert flow.ids() == [-1, 0]


# The stored form of earlier releases.


def store_offsets(flow, topic_id, offsets):
    """Commits the messages up to these offsets with nothing but the offsets themselves."""
    rows = pa.Table.from_pylist([{"id": n} for n in range(sum(offsets))], SCHEMA)
    table, writer = flow.table, f"dredge.kafka.{flow.topic}"
    positions = {f"{topic_id}.{partition}": offset for partition, offset in enumerate(offsets)}
    if isinstance(table, DeltaTable):
        table.append(rows)
        transactions = [
            {"txn": {"appId": f"{writer}/{name}", "version": at}} for name, at in positions.items()
        ]
        table.replace_entry(table.version(), [*table.actions(table.version()), *transactions])
    else:
        table.write(rows, {f"dredge.positions.{writer}": json.dumps(positions)})
        table.set_properties({f"dredge.last-positions.{writer}": json.dumps(positions)})


@both_formats
@pytest.mark.parametrize("history", ["kept", "expired", "rolled back"])
def test_offsets_of_an_earlier_release_are_read(stream, kind, history):
    flow = stream(kind, partitions=2)
    flow.produce(messages(range(5)), [0, 1])
    before = add_row(flow)
    store_offsets(flow, flow.kafka.topic_id(flow.topic), [2, 1])
    add_row(flow, -2)
    if history == "rolled back":
        go_back(flow.table, before)
    elif history == "expired" and kind is IcebergTable:
        expire_with_pyiceberg(flow.table, but=[flow.table.version()])
    elif history == "expired":
        flow.table.open().create_checkpoint()
        for version in flow.table.logged_versions()[:-1]:
            flow.table.entry(version).unlink()
    flow.catch_up()
    assert flow.ids() == ([-1] if history == "rolled back" else [-2, -1]) + list(range(5))


@both_formats
def test_a_topic_that_has_gained_an_id_is_the_same_topic_but_only_once(stream, kind):
    flow = stream(kind)
    flow.produce(messages(range(5)))
    store_offsets(flow, NO_ID, [3])
    flow.catch_up()
    assert flow.ids() == list(range(5))
    flow.kafka.remake_topic(flow.topic)
    flow.produce(messages(range(5, 12)))
    assert flow.catch_up(expect=FAILED).names("made again")
    flow.catch_up("--accept-loss")
    assert flow.ids() == list(range(12))


# Dead letters and faults.


def offsets_in(letters):
    return [json.loads(line)["offset"] for line in letters.read_text().splitlines()]


def test_a_message_that_is_read_again_gets_no_second_letter(stream, tmp_path):
    flow, letters = stream(), tmp_path / "letters.jsonl"
    flags = ("--dead-letter", letters, "--commit-size", 1)
    flow.produce(["bad", *messages([0]), "bad", "worse"])
    flow.catch_up(*flags)
    go_back(flow.table, 0)
    flow.produce(["bad"])
    flow.catch_up(*flags)
    assert (flow.ids(), offsets_in(letters)) == ([0], [0, 2, 3, 4])
    flow.kafka.remake_topic(flow.topic)
    flow.produce(["another"])
    flow.catch_up(*flags, "--accept-loss")
    assert offsets_in(letters) == [0, 2, 3, 4, 0]


@pytest.mark.parametrize("kind", ["delta", "iceberg", "catalog"])
def test_after_any_fault_a_rerun_leaves_each_message_and_each_letter_once(stream, kind, each_fault, tmp_path):
    flow = stream(
        DeltaTable if kind == "delta" else IcebergTable, properties={"delta.checkpointInterval": "3"}
    )
    for number in range(-8, 0):
        add_row(flow, number)
    if kind == "catalog":
        flow = Stream(flow.kafka, flow.topic, CatalogTable(flow.table))
    values = [*messages([0]), "bad", *messages([1, 2]), "bad", *messages([3])]
    flow.produce(values)
    table, letters, first = flow.table, tmp_path / "letters.jsonl", flow.table.commit_file()
    saved = shutil.copytree(table.root, tmp_path / "saved")
    flags = ("--dead-letter", letters, "--commit-size", sum(map(len, values)) // 2, *NO_HISTORY)

    def reset():
        shutil.rmtree(table.root)
        shutil.copytree(saved, table.root)
        letters.unlink(missing_ok=True)
        if isinstance(table, CatalogTable):
            table.point_at(first)

    def check(run, calls, way):
        assert flow.ids() in [
            list(range(-8, end)) for end in ((4,) if run.code in (OK, PARTIAL) else (0, 2, 4))
        ]
        flow.catch_up(*flags)
        assert (flow.ids(), offsets_in(letters)) == (list(range(-8, 4)), [1, 4])

    each_fault(Faulty(flow.arguments("--until-caught-up", *flags), tmp_path / "calls"), reset, check)
