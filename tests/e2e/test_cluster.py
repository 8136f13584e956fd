"""Tasks give the result of one machine, however a cluster repeats, loses or garbles them."""

import shutil
from itertools import pairwise
from random import Random

import pyarrow.parquet as pq
import pytest

import dredge
from support.checks import same_checksum, same_rows
from support.cluster import Cluster, faithfully, run_task
from support.data import EVENTS, events, noise
from support.files import DAY, files_under, orphan_name, plant, truncated, unchanged
from support.scenes import unused_files

EVERYTHING = {"retain": "0s", "force": True, "min_orphan_age": "0s", "keep_metadata": 0}
TARGET = 256 << 10


@pytest.fixture
def large(create):
    """About five times the target."""
    table = create(noise(0, 1).schema)
    table.append(*(noise(n, 2000) for n in range(40)), use_dictionary=False)
    return table


def test_a_partition_is_shared_among_tasks(large):
    cluster, alone = Cluster(), large.run("compact", "--target-size", TARGET, "--dry-run").step("compact")

    with same_checksum(large):
        step = cluster.call("compact", large.root, target_size=TARGET).table.step("compact")

    assert cluster.tasks["compacting"] == len(large.live_files()) == alone["files_added"] == 5
    assert (step.commits, step.files_removed) == (1, 40)
    assert step.paths.decoded_bytes == 0


@pytest.mark.parametrize("seed", range(6))
def test_it_converges_however_well_the_rows_compress(create, seed):
    rng, table = Random(seed), create(EVENTS, ["day"])
    sizes = rng.choice([(5, 10), (100, 3000), (10, 10, 10, 20_000)])
    table.append(*(events(n, rng.choice(sizes), rng.choice("aab")) for n in range(rng.randrange(40, 120))))
    target = rng.choice([8, 20, 64]) << 10
    alone = table.run("compact", "--target-size", target, "--dry-run").table["after"]["data_files"]
    inputs = table.stored_files()

    with same_checksum(table):
        Cluster().call("compact", table.root, target_size=target)

    assert table.stored_files() == inputs | table.live_files()
    assert len(table.live_files()) <= 1.34 * alone + 2
    with unchanged(table.root):
        Cluster().call("compact", table.root, target_size=target)
        table.run("compact", "--target-size", target)


def test_a_sort_spans_the_partition(large):
    with same_checksum(large):
        Cluster().call("compact", large.root, target_size=TARGET, sort_by="a")

    columns = [pq.read_table(path)["a"].to_pylist() for path in large.live_files()]
    ranges = sorted((min(values), max(values)) for values in columns)
    assert len(ranges) > 1
    assert all(left[1] <= right[0] for left, right in pairwise(ranges))


def test_listing_and_deleting_are_spread(create):
    table, cluster = create(EVENTS, ["day"]), Cluster()
    table.append(*(events(n, day=str(n)) for n in range(70)))
    parent = table.root / ("data" if table.format == "iceberg" else "")
    orphans = [plant(parent / f"day={n % 70}" / orphan_name(), 40 * DAY) for n in range(2100)]

    with same_rows(table):
        step = cluster.call("vacuum", table.root).table.step("vacuum")

    assert step.files_deleted == len(orphans)
    assert table.stored_files() == table.live_files()
    assert cluster.tasks["deleting files"] == 3
    assert cluster.tasks["listing folders"] >= 3


@pytest.mark.parametrize("winner", [0, 1], ids=["speculated", "retried"])
def test_tasks_that_run_twice_are_harmless(large, winner):
    def twice(tasks):
        return [faithfully(tasks), faithfully(tasks)][winner]

    with same_checksum(large):
        Cluster(twice).call("maintain", large.root, target_size=TARGET, **EVERYTHING)

    assert len(large.live_files()) == 5
    assert unused_files(large) == set()


def test_a_task_that_outlives_its_job_does_nothing(large):
    seen = []
    orphan = large.plant_orphan(40 * DAY)
    Cluster(lambda tasks: seen.extend(tasks) or faithfully(tasks)).call("maintain", large.root, **EVERYTHING)
    assert not orphan.exists()
    plant(orphan, 0 * DAY)

    with unchanged(large.root):
        faithfully(seen)


def flipped(message):
    return message[:-5] + bytes([message[-5] ^ 1]) + message[-4:]


def broken(_):
    raise RuntimeError("no executor is left")


@pytest.mark.parametrize(
    ("deliver", "cause"),
    [
        (lambda tasks: faithfully(tasks)[::-1], "another task"),
        (lambda tasks: faithfully(tasks)[1:], "4 results for 5 tasks"),
        (lambda tasks: [flipped(result) for result in faithfully(tasks)], "changed on its way"),
        (lambda tasks: [run_task(flipped(task)) for task in tasks], "changed on its way"),
        (
            lambda tasks: [run_task(task.replace(b"dredge ", b"dredge 9", 1)) for task in tasks],
            "same version",
        ),
        (lambda tasks: [None] * len(tasks), "cluster"),
        (broken, "no executor is left"),
    ],
    ids=["shuffled", "short", "bad-result", "bad-task", "other-version", "no-bytes", "broken"],
)
def test_a_faulty_cluster_commits_nothing(large, deliver, cause):
    version = large.version()

    with same_checksum(large), pytest.raises(dredge.FailedError, match=cause):
        Cluster(deliver).call("compact", large.root, target_size=TARGET)

    assert large.version() == version


def test_one_failed_task_takes_back_the_outputs_of_all(large):
    damaged = max(large.live_files())

    with truncated(damaged), unchanged(large.root), pytest.raises(dredge.FailedError, match=damaged.name):
        Cluster().call("compact", large.root, target_size=TARGET)


def test_executors_that_see_a_copy_of_the_table_do_nothing(large, tmp_path):
    copy = shutil.copytree(large.root, tmp_path / "copy")

    def on_other_machines(tasks):
        hidden = large.root.rename(tmp_path / "hidden")
        copy.rename(large.root)
        with unchanged(large.root):
            results = faithfully(tasks)
        large.root.rename(copy)
        hidden.rename(large.root)
        return results

    with unchanged(large.root), pytest.raises(dredge.FailedError, match="same storage"):
        Cluster(on_other_machines).call("compact", large.root)


def test_an_output_that_did_not_arrive_is_not_committed(large):
    def losing_an_output(tasks):
        before = files_under(large.root)
        results = faithfully(tasks)
        min(files_under(large.root) - before).unlink()
        return results

    with unchanged(large.root), pytest.raises(dredge.FailedError):
        Cluster(losing_an_output).call("compact", large.root, target_size=TARGET)


def test_a_delete_during_the_tasks_is_not_undone(table):
    def beside_a_writer(tasks):
        results = faithfully(tasks)
        table.delete("id = 3")
        return results

    with pytest.raises(dredge.ConflictError):
        Cluster(beside_a_writer).call("compact", table.root)

    assert (len(table.rows()), len(table.rows("id = 3"))) == (39, 0)


def test_a_dry_run_sends_no_task(large):
    with unchanged(large.root):
        report = Cluster(broken).call("maintain", large.root, dry_run=True, **EVERYTHING)

    assert report.table.after.data_files == 1
