"""What only Delta's vacuum has to know."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.checks import same_rows
from support.cli import NO_HISTORY, NO_LEFTOVERS, REFUSED
from support.data import events
from support.delta import DeltaTable
from support.delta_features import delete_positions, drop_entries_before, enable, live_adds, removal
from support.files import DAY, HOUR, orphan_name, plant, unchanged


@pytest.mark.parametrize("storage", ["u", "p"])
def test_a_file_of_deletion_vectors_stays_while_any_of_them_is_needed(delta, storage):
    enable(delta, reader=["deletionVectors"])
    first, second, *_ = live_adds(delta)
    shared = delete_positions(delta, [(first, [1]), (second, [2])], storage)
    first, second = live_adds(delta)[-2:]
    delta.commit(removal(first))
    delta.age(10 * DAY)
    with same_rows(delta):
        delta.run("vacuum", *NO_LEFTOVERS)

    delta.commit(removal(second))
    delta.run("vacuum")
    assert shared.exists()
    delta.run("vacuum", *NO_HISTORY)
    assert delta.stored_files() == delta.live_files()


def test_change_data_stays_as_long_as_its_commit_is_retained(delta):
    changes = plant(delta.root / "_change_data/cdc.parquet", 100 * DAY)
    delta.commit(
        {"cdc": {"path": "_change_data/cdc.parquet", "partitionValues": {}, "size": 1, "dataChange": False}}
    )
    delta.run("maintain")
    assert changes.exists()
    delta.age(8 * DAY)
    delta.run("vacuum")
    assert not changes.exists()


@pytest.mark.parametrize("stamp", [{}, {"deletionTimestamp": 1}], ids=["none", "ancient"])
def test_a_removal_counts_from_its_commit(delta, stamp):
    delta.age(20 * DAY)
    delta.commit({"remove": {"path": live_adds(delta)[0]["path"], "dataChange": True} | stamp})
    delta.open().create_checkpoint()
    with unchanged(delta.root):
        delta.run("vacuum")


def test_a_longer_retention_is_read_from_the_commits_or_refused(delta):
    delta.age(100 * DAY)
    delta.commit(removal(live_adds(delta)[0]))
    delta.age(10 * DAY)
    delta.append(events(4))
    delta.open().create_checkpoint()
    assert not delta.checkpointed("remove")
    with unchanged(delta.root):
        delta.run("vacuum", "--retain", "20d")

    drop_entries_before(delta, delta.version())
    with unchanged(delta.root):
        assert delta.run("vacuum", "--retain", "20d", expect=REFUSED).names("deletedFileRetentionDuration")
    assert delta.run("vacuum").step("vacuum")["files_deleted"] == 1


def test_the_files_of_a_lost_last_commit_are_no_orphans(delta):
    plant(delta.metadata_dir / f"{4:020}.crc", HOUR, b'{"numFiles":4}')
    delta.entry(4).unlink()
    with unchanged(delta.root):
        assert delta.run("vacuum", *NO_LEFTOVERS, expect=REFUSED).names(delta.entry(4).name)


@pytest.mark.parametrize("command", ["vacuum", "maintain"])
def test_a_checksum_exposes_a_commit_that_was_cut_between_lines(delta, command):
    checksum = plant(delta.metadata_dir / f"{4:020}.crc", HOUR, b'{"numFiles":4}')
    delta.replace_entry(4, delta.actions(4)[:1])
    with unchanged(delta.root):
        assert delta.run(command, *NO_LEFTOVERS, expect=REFUSED).names(checksum.name)


def test_a_removed_file_stays_if_the_commit_that_restored_it_may_be_cut(delta):
    (add,) = delta.newest("add")
    delta.commit({"remove": {"path": add["path"], "deletionTimestamp": 1, "dataChange": True}})
    delta.commit()
    checksum = plant(delta.metadata_dir / f"{delta.version():020}.crc", HOUR, b'{"numFiles":4}')
    with unchanged(delta.root):
        assert delta.run("vacuum", *NO_LEFTOVERS, expect=REFUSED).names(checksum.name)


def test_a_partition_folder_is_not_hidden_by_its_underscore(root):
    rows = pa.table({"id": [1], "_part": ["a"]})
    table = DeltaTable.create(root, rows.schema, ["_part"])
    table.append(rows)
    orphan, hidden = (plant(root / folder / orphan_name(), 10 * DAY) for folder in ("_part=a", "_other=a"))
    with same_rows(table):
        table.run("vacuum")
    assert (orphan.exists(), hidden.exists()) == (False, True)


def test_uniforms_metadata_is_left_alone(delta):
    delta.set_properties({"delta.universalFormat.enabledFormats": "iceberg"})
    plant(delta.root / "metadata/snap-1.avro", 10 * DAY)
    with unchanged(delta.root):
        delta.run("vacuum")


def test_the_hint_exposes_a_checkpoint_that_lacks_files(delta):
    delta.run("checkpoint")
    (path,) = delta.metadata_dir.glob("*.checkpoint.parquet")
    actions = pq.read_table(path)
    lost = next(row for row, add in enumerate(actions["add"]) if add.is_valid)
    pq.write_table(pa.concat_tables([actions[:lost], actions[lost + 1 :]]), path)
    with unchanged(delta.root):
        assert delta.run("vacuum", *NO_LEFTOVERS, expect=REFUSED).names(path.name)


def test_a_stale_hint_hides_no_version(delta):
    delta.run("checkpoint")
    stale = (hint := delta.metadata_dir / "_last_checkpoint").read_text()
    for number in (8, 9):
        delta.append(events(number))
        delta.run("checkpoint")
    hint.write_text(stale)
    delta.age(40 * DAY)
    with same_rows(delta):
        delta.run("maintain", "--skip", "compact,checkpoint", *NO_LEFTOVERS)
    assert delta.logged_versions() == [6]
