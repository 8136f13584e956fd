"""`verify` finds each kind of damage, and names the versions that other readers then fail on."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.cli import DAMAGE, FAILED, NO_HISTORY, NO_LEFTOVERS, USAGE, dredge
from support.data import EVENTS, events
from support.deletes import commit_deletes, delete_by_vector, position_deletes
from support.files import DAY, files_under, overwrite, plant, truncated, unchanged


def damage(table, *flags):
    """The problem and the versions, by file."""
    with unchanged(table.root):
        run = table.run("verify", *flags, expect=DAMAGE)
    return {found["file"].removeprefix("file://"): found for found in run.table["verification"]["damage"]}


def unreadable(table, versions):
    def fails(version):
        try:
            table.rows(version=version)
        except Exception:
            return True
        return False

    return [str(version) for version in versions if fails(version)]


@pytest.fixture
def history(create):
    """Three appends and a compaction: the table, its versions and the appended files."""
    table, versions, files = create(EVENTS), [], []
    for number in range(3):
        files += table.append(events(number))
        versions.append(table.version())
    table.run("compact")
    return table, [*versions, table.version()], files


@pytest.mark.parametrize("flags", [(), ("--full",)])
def test_a_whole_table_passes(history, flags):
    table, versions, files = history
    with unchanged(table.root):
        found = table.run("verify", *flags).table["verification"]
    assert found["damage"] == found["warnings"] == []
    assert found["versions"] >= len(versions) and found["files"] > len(files)
    assert found["full"] == bool(flags)


@pytest.mark.parametrize("harm", ["missing", "bytes"])
def test_damage_to_an_old_file_names_the_versions_that_readers_fail_on(history, harm):
    table, versions, files = history
    if harm == "missing":
        files[1].unlink()
    else:
        overwrite(files[1], files[1].read_bytes()[:-10])
    ((path, found),) = damage(table).items()
    assert path == str(files[1]) and harm in found["problem"]
    assert found["versions"] == unreadable(table, versions) == [str(version) for version in versions[1:3]]


def test_a_wrong_row_count_is_damage(delta):
    path = delta.root / "more.parquet"
    pq.write_table(events(9), path)
    delta.commit(delta.add_action(path, rows=11))
    assert damage(delta)[str(path)]["problem"] == "the file holds 10 rows, but the table records 11"


def test_only_decoding_finds_a_broken_page(create):
    table = create(EVENTS)
    (path,) = table.append(events(0), write_page_checksum=True, use_dictionary=False)
    chunk, data = pq.read_metadata(path).row_group(0).column(0), bytearray(path.read_bytes())
    data[chunk.data_page_offset + chunk.total_compressed_size - 1] ^= 1
    overwrite(path, data)
    table.run("verify")
    assert damage(table, "--full").keys() == {str(path)}


def test_what_a_forced_vacuum_took_is_no_damage(history):
    table, _, _ = history
    table.run("maintain", *NO_HISTORY)
    found = table.run("verify").table["verification"]
    assert found["versions"] == 1
    if table.format == "delta":
        assert "--force" in found["warnings"][0]
        assert len(damage(table, "--retain", "1d")) == 3


def test_a_loss_that_looks_like_a_vacuum_is_damage_unless_the_log_announces_one(delta):
    replaced = delta.live_files()
    delta.run("compact")
    for path in replaced:
        path.unlink()
    assert len(damage(delta)) == len(replaced)
    delta.commit(
        {"commitInfo": {"operation": "VACUUM START", "operationParameters": {"specifiedRetentionMillis": 0}}}
    )
    assert delta.run("verify").table["verification"]["warnings"]


def test_a_log_that_has_lost_its_end_or_its_checkpoint_is_damaged(delta):
    delta.run("checkpoint")
    (checkpoint,) = delta.metadata_dir.glob("*.checkpoint.parquet")
    checkpoint.unlink()
    assert damage(delta).keys() == {str(delta.metadata_dir / "_last_checkpoint")}
    delta.entry(4).unlink()
    assert delta.entry(4).name in damage(delta)[str(delta.metadata_dir)]["problem"]


def test_versions_past_the_retention_are_not_checked(delta):
    first = min(delta.live_files())
    delta.run("compact")
    first.unlink()
    damage(delta)
    delta.age(8 * DAY)
    assert delta.run("verify").table["verification"]["versions"] == 1


@pytest.mark.parametrize("harm", ["gap", "cut"])
def test_a_broken_log_entry_affects_the_versions_up_to_the_next_checkpoint(delta, harm):
    delta.run("checkpoint")
    if harm == "gap":
        delta.entry(2).unlink()
    else:
        overwrite(delta.entry(2), delta.entry(2).read_bytes()[:-20])
    assert damage(delta)[str(delta.entry(2))]["versions"] == unreadable(delta, range(5)) == ["2", "3"]


def test_a_broken_checkpoint_is_damage_although_the_log_stands_in(delta):
    delta.run("checkpoint")
    (path,) = delta.metadata_dir.glob("*.checkpoint.parquet")
    with truncated(path):
        assert damage(delta)[str(path)]["versions"] == ["4"]


def test_a_broken_deletion_vector_is_damage(delta):
    vector = delete_by_vector(delta, min(delta.live_files()), [1, 2])
    delta.run("verify")
    overwrite(vector, vector.read_bytes()[:-1] + b"?")
    assert damage(delta)[str(vector)]["versions"] == ["5"]


def test_a_missing_delete_file_is_damage(create, table_format):
    if table_format == "delta":
        pytest.skip("Delta has no delete files")
    table = create(EVENTS)
    (data,) = table.append(events(0))
    commit_deletes(table, deletes := position_deletes(table, [(table.location_of(data), 0)]))
    table.run("verify", "--full")
    (path := table.locate(deletes.file_path)).unlink()
    assert damage(table)[str(path)]["versions"] == [str(table.version())]


@pytest.mark.parametrize("kind", ["list", "manifest"])
def test_broken_iceberg_metadata_names_its_snapshots(iceberg, kind):
    versions = list(iceberg.snapshots())
    path = iceberg.manifest_list(versions[1]) if kind == "list" else iceberg.manifests()[1]
    with truncated(path):
        assert damage(iceberg)[str(path)]["versions"] == unreadable(iceberg, versions) != []


def test_a_table_that_cannot_be_opened_is_damaged_and_a_missing_one_is_not(table, tmp_path):
    with truncated(table.commit_file()):
        (found,) = damage(table).values()
    assert table.commit_file().name in found["problem"]
    dredge("verify", tmp_path / "none", expect=FAILED)


def test_the_text_report_names_the_file_and_its_versions(delta):
    (path,) = delta.append(events(9))
    assert "No damage in 6 versions" in dredge("verify", delta.root).stdout
    path.unlink()
    text = dredge("verify", delta.root, expect=DAMAGE).stdout
    assert path.name in text and "affects version 5" in text


def test_the_deleted_list_holds_every_deletion(table, tmp_path):
    listed = plant(tmp_path / "deleted.txt", DAY, b"from an earlier run\n")
    plant(table.root / "line\nbreak.parquet", 40 * DAY)
    table.age(40 * DAY)
    table.run("maintain", "--only", "compact,checkpoint,rewrite-manifests")
    flags, before = (
        (*NO_LEFTOVERS, "--keep-metadata", 0, "--deleted-list", listed, "--delete-foreign"),
        files_under(table.root),
    )
    with unchanged(tmp_path):
        table.run("maintain", "--dry-run", *flags)

    table.run("maintain", *flags)

    earlier, *lines = listed.read_text().splitlines()
    gone = {str(path).replace("\n", "\\x0a") for path in before - files_under(table.root)}
    assert earlier == "from an earlier run" and len(gone) > 4
    assert gone <= set(lines) and not {str(path) for path in files_under(table.root)} & set(lines)


def test_a_deleted_list_that_cannot_be_written_stops_the_run_at_once(table, tmp_path):
    with unchanged(table.root):
        run = table.run("maintain", *NO_HISTORY, "--deleted-list", tmp_path / "no/such", expect=FAILED)
    assert run.names("--deleted-list") and run.names("no/such")


def test_a_deleted_list_inside_the_table_is_wrong_usage(table):
    assert table.run("vacuum", "--deleted-list", table.root / "deleted.txt", expect=USAGE).names(
        "inside the table"
    )


def test_a_sound_file_that_the_table_cannot_read_is_damage(delta):
    pq.write_table(pa.table({"id": ["a", "b"]}), path := delta.root / "part.parquet")
    delta.commit(delta.add_action(path, 2))
    assert damage(delta, "--full")[str(path)]["versions"] == ["5"]


def test_a_column_whose_type_changed_under_its_files_is_damage(iceberg):
    with iceberg.edited_metadata() as metadata:
        for schema in (*metadata["schemas"], metadata.get("schema", {"fields": [{}]})):
            schema["fields"][0]["type"] = "string"
    assert damage(iceberg, "--full").keys() == {str(path) for path in iceberg.stored_files()}


@pytest.mark.parametrize("full_disk", [False, True])
def test_what_a_vacuum_gave_up_is_no_damage_whatever_sets_the_retention(delta, full_disk):
    delta.set_properties({"dredge.retain": "30d"})
    delta.run("compact")
    delta.age(10 * DAY)
    run = delta.run("vacuum", "--retain", "8d", "--force", file_size_limit=0 if full_disk else None)
    assert run.total("files_deleted") == 4
    assert delta.run("verify").table["verification"]["warnings"]
    assert len(damage(delta, "--retain", "30d")) == 4


def test_a_retention_that_was_raised_after_a_vacuum_makes_no_damage(delta):
    delta.run("compact")
    delta.age(10 * DAY)
    delta.run("vacuum")
    delta.set_properties({delta.retention_setting: "interval 20 days"})
    assert delta.run("verify").table["verification"]["warnings"]
