"""Which snapshots expire, and what streaming writers find afterwards."""

import shutil

import pytest
from pyiceberg.manifest import ManifestEntry, ManifestEntryStatus, write_manifest

from support.checks import same_rows
from support.cli import NO_HISTORY, NO_LEFTOVERS, REFUSED
from support.data import EVENTS, events
from support.files import DAY, HOUR, millis, now_ms, plant, truncated, unchanged
from support.iceberg import IcebergTable

JOB = "0123456789abcdef0123456789abcdef"
SPARK = {"spark.sql.streaming.queryId": "q", "spark.sql.streaming.epochId": "4"}


def flink(job, checkpoint):
    return {
        "flink.job-id": job,
        "flink.operator-id": "op",
        "flink.max-committed-checkpoint-id": str(checkpoint),
    }


def resumes_from(table, marker):
    """Whether a writer that walks back from the head finds `marker`."""
    snapshots = table.snapshots()
    snapshot = snapshots[table.version()]
    while snapshot and not marker.items() <= snapshot["summary"].items():
        snapshot = snapshots.get(snapshot.get("parent-snapshot-id"))
    return snapshot is not None


def add_ref(table, name, snapshot, kind, **settings):
    with table.edited_metadata() as metadata:
        settings = {key.replace("_", "-"): value for key, value in settings.items()}
        metadata["refs"][name] = {"snapshot-id": snapshot, "type": kind, **settings}


@pytest.fixture
def empty(root):
    return IcebergTable.create(root, EVENTS)


def test_tags_and_branches_keep_their_rows(iceberg):
    first, _, third, _ = iceberg.snapshots()
    add_ref(iceberg, "tag", first, "tag")
    add_ref(iceberg, "side", third, "branch")
    side = iceberg.write(events(9), branch="side")
    rows = {version: iceberg.rows(version=version) for version in (first, side)}

    iceberg.run("maintain", *NO_LEFTOVERS)

    assert iceberg.snapshots().keys() == {first, side, iceberg.version()}
    assert {version: iceberg.rows(version=version) for version in rows} == rows
    assert [entry["snapshot-id"] for entry in iceberg.metadata()["snapshot-log"]] == [iceberg.version()]


@pytest.mark.parametrize(
    ("settings", "survivors"),
    [({"min_snapshots_to_keep": 2}, [1, 2, 3]), ({"max_snapshot_age_ms": millis(30 * DAY)}, [0, 1, 2, 3])],
)
def test_a_branch_has_its_own_retention(iceberg, settings, survivors):
    ids = list(iceberg.snapshots())
    add_ref(iceberg, "side", ids[2], "branch", **settings)
    iceberg.age(10 * DAY)
    iceberg.run("expire")
    assert list(iceberg.snapshots()) == [ids[i] for i in survivors]


def test_refs_expire_by_their_own_age_or_the_tables(iceberg):
    first, second, _, head = iceberg.snapshots()
    iceberg.set_properties({"history.expire.max-ref-age-ms": str(millis(DAY))})
    add_ref(iceberg, "lapsed", first, "tag")
    add_ref(iceberg, "lasting", second, "tag", max_ref_age_ms=2**63 - 1)
    iceberg.age(10 * DAY)
    iceberg.run("expire")
    assert iceberg.metadata()["refs"].keys() == {"main", "lasting"}
    assert list(iceberg.snapshots()) == [second, head]


def test_retain_last_counts_the_head(iceberg):
    ids = list(iceberg.snapshots())
    iceberg.run("expire", "--older-than", "now", "--retain-last", 3, "--force")
    assert list(iceberg.snapshots()) == ids[1:]


def test_a_snapshot_that_was_rolled_back_stays_while_it_was_recently_current(iceberg):
    _, _, third, fourth = iceberg.snapshots()
    iceberg.age(10 * DAY)
    with iceberg.edited_metadata() as metadata:
        metadata["current-snapshot-id"] = metadata["refs"]["main"]["snapshot-id"] = third
        metadata["last-updated-ms"] = now_ms()
        metadata["snapshot-log"].append({"snapshot-id": third, "timestamp-ms": now_ms()})
    rows = iceberg.rows(version=fourth)

    iceberg.run("expire")
    assert list(iceberg.snapshots()) == [third, fourth]
    assert iceberg.rows(version=fourth) == rows

    iceberg.age(10 * DAY)
    iceberg.run("expire")
    assert iceberg.stored_files() == iceberg.live_files()


def test_a_young_staged_snapshot_stays(iceberg):
    add_ref(iceberg, "audit", iceberg.version(), "branch")
    iceberg.age(10 * DAY)
    staged = iceberg.write(events(9), branch="audit")
    with iceberg.edited_metadata() as metadata:
        del metadata["refs"]["audit"]
    iceberg.run("expire")
    assert list(iceberg.snapshots()) == [iceberg.version(), staged]
    assert len(iceberg.rows(version=staged)) == 50


def test_statistics_files_go_with_their_snapshots(iceberg):
    first, *_, head = iceberg.snapshots()
    files = {}
    with iceberg.edited_metadata() as metadata:
        for key in ("statistics", "partition-statistics"):
            for snapshot in (first, head):
                path = plant(iceberg.metadata_dir / f"{key}-{snapshot}.stats", 10 * DAY)
                files[path] = snapshot
                entry = {"snapshot-id": snapshot, "statistics-path": iceberg.location_of(path)}
                metadata.setdefault(key, []).append(entry)

    iceberg.run("expire", *NO_HISTORY)
    assert [snapshot for path, snapshot in files.items() if path.exists()] == [head, head]
    iceberg.run("vacuum", *NO_LEFTOVERS)
    assert [snapshot for path, snapshot in files.items() if path.exists()] == [head, head]
    for key in ("statistics", "partition-statistics"):
        assert [entry["snapshot-id"] for entry in iceberg.metadata()[key]] == [head]


def test_a_snapshot_that_lost_its_manifest_list_can_expire(iceberg):
    iceberg.manifest_list(next(iter(iceberg.snapshots()))).unlink()
    with same_rows(iceberg):
        iceberg.run("expire", *NO_HISTORY)
    assert len(iceberg.snapshots()) == 1


def test_one_snapshot_carries_a_marker_of_each_kind(empty):
    kafka = [{f"kafka.connect.offsets.control.{group}": '{"0":7}'} for group in "ab"]
    for number, marker in enumerate([flink(JOB, 1), SPARK, *kafka, flink(JOB, 2), {}]):
        empty.write(events(number), marker)
    empty.run("maintain", *NO_HISTORY)
    assert len(empty.snapshots()) == 1
    assert all(resumes_from(empty, marker) for marker in (flink(JOB, 2), SPARK, *kafka))


def test_an_earlier_flink_job_keeps_its_chain_for_the_writer_age(empty):
    ids = [empty.write(events(n), marker) for n, marker in enumerate([{}, flink("old", 8), flink(JOB, 1)])]

    run = empty.run("maintain", *NO_HISTORY)
    assert resumes_from(empty, flink("old", 8))
    assert ids[0] not in empty.snapshots()
    assert any("Flink job old" in kept["reason"] and kept["removable_at"] for kept in run.table["kept"])

    empty.age(8 * DAY)
    empty.run("expire")
    assert len(empty.snapshots()) == 1
    assert resumes_from(empty, flink(JOB, 1))


def test_carrying_a_marker_does_not_make_its_writer_look_active(empty):
    for number in range(2):
        empty.write(events(number), flink("old", number))
    empty.age(8 * DAY)
    empty.run("compact")
    empty.write(events(2), flink(JOB, 1))
    empty.run("expire", *NO_HISTORY)
    assert len(empty.snapshots()) == 1


def stage_for_flink(table, folder):
    """The manifest and the data file of a checkpoint that is not yet committed."""
    file, opened = table.stage(events(9)), table.open()
    manifest = table.metadata_dir / f"{JOB}-op-00000-0-12-00001.avro"
    output = opened.io.new_output(table.location_of(manifest))
    with write_manifest(opened.format_version, opened.spec(), opened.schema(), output, 0, "null") as writer:
        writer.add(ManifestEntry.from_args(status=ManifestEntryStatus.ADDED, data_file=file))
    folder.mkdir(exist_ok=True)
    return shutil.move(manifest, folder / manifest.name), table.locate(file.file_path)


@pytest.mark.parametrize("elsewhere", [False, True])
def test_flinks_pending_files_are_no_orphans(root, tmp_path, elsewhere):
    iceberg = IcebergTable.create(root, EVENTS)
    folder = tmp_path / "staging" if elsewhere else iceberg.metadata_dir
    if elsewhere:
        iceberg.set_properties({"flink.manifests.location": str(folder)})
    manifest, data = stage_for_flink(iceberg, folder)
    orphan = iceberg.plant_orphan(HOUR)
    iceberg.age(30 * DAY)

    with truncated(manifest), unchanged(tmp_path):
        assert iceberg.run("vacuum", expect=REFUSED).names(manifest.name)
    iceberg.run("vacuum")

    assert manifest.exists() and data.exists() and not orphan.exists()
