"""`ingest` against a real Kafka broker. delta-rs and PyIceberg read what it wrote."""

import json
import signal
import time
from random import Random

import pyarrow as pa
import pytest

import dredge as package
from servers.kafka import PASSWORD, USER
from servers.process import LOOPBACK, free_port, wait_until
from servers.streams import SCHEMA, Stream, both_formats, messages
from support.cli import FAILED, NO_HISTORY, OK, REFUSED, USAGE, dredge, finish
from support.delta import DeltaTable
from support.files import files_under
from support.iceberg import IcebergTable

AUTO_MERGE = ("--conf", "spark.databricks.delta.schema.autoMerge.enabled=true")
PROMPTLY = ("--commit-interval", "100ms")
STOPPED = 128 + signal.SIGTERM


# Exactly once.


@both_formats
def test_kills_and_a_second_copy_leave_each_message_once(stream, kind, full):
    count, kills = (1_000_000, 20) if full else (30_000, 6)
    flow, rng = stream(kind, partitions=3, partition_by=["day"]), Random(5)
    flow.produce(messages(range(count)), range(3))
    commits = 250 if full else 60
    flags = ("--commit-size", count * 40 // commits)
    for _ in range(kills):
        with flow.following(*flags) as process:
            before, start = flow.commits(), time.monotonic()
            flow.wait_for(process, lambda before=before: flow.commits() > before)
            time.sleep(rng.uniform(0, min(time.monotonic() - start, 1) / 4))
    assert 0 < len(flow.ids()) < count
    with (
        flow.following("--until-caught-up", *flags) as one,
        flow.following("--until-caught-up", *flags) as two,
    ):
        runs = [finish(one).expect(OK), finish(two).expect(OK)]
    assert flow.ids() == list(range(count))
    assert sum(run.table["written"]["commits"] for run in runs) > commits / 4
    assert max(map(len, flow.table.partitions().values())) <= 20
    if kind is IcebergTable:
        assert len(flow.table.manifests()) <= 20
    assert flow.catch_up().table["written"]["commits"] == 0


def test_python_ingests_each_message_once(stream):
    flow = stream()
    flow.produce(messages(range(10)))
    table = package.open(flow.table.root)
    reports = [
        table.ingest(brokers=[flow.kafka.brokers], topic=flow.topic, until_caught_up=True) for _ in range(2)
    ]
    assert [report.table.written.rows for report in reports] == [10, 0]
    assert flow.ids() == list(range(10))


@both_formats
def test_a_copy_that_loses_the_race_goes_on_from_the_winner(stream, kind):
    flow = stream(kind)
    flow.produce(messages(range(10)))
    size = sum(map(len, messages(range(10))))
    with flow.following("--commit-size", size, "--commit-interval", "1h") as slow:
        flow.wait_for(slow, lambda: len(flow.ids()) == 10)
        flow.produce(messages(range(10, 13)))
        assert flow.catch_up().table["written"]["rows"] == 3
        flow.produce(messages(range(13, 23)))
        flow.wait_for(slow, lambda: len(flow.ids()) > 13)
        slow.terminate()
        written = finish(slow).expect(STOPPED).table["written"]["rows"]
    assert flow.ids() == list(range(written + 3))


@both_formats
def test_offsets_are_stored_as_documented_and_outlive_history(stream, kind):
    flow = stream(kind, partitions=2)
    flow.produce(messages(range(5)), [0, 1])
    flow.catch_up("--commit-size", 1)
    topic_id = flow.kafka.topic_id(flow.topic)
    if kind is DeltaTable:
        stored = flow.table.open().transaction_version
        assert [stored(f"dredge.kafka.{flow.topic}/{topic_id}.{n}") for n in (0, 1)] == [3, 2]
    else:
        text = flow.table.open().properties[f"dredge.last-positions.dredge.kafka.{flow.topic}"]
        assert json.loads(text) == {f"{topic_id}.0": 3, f"{topic_id}.1": 2}
    flow.table.append(pa.Table.from_pylist([{"id": 5}], SCHEMA))
    flow.table.run("maintain", *NO_HISTORY, "--writer-age", "0s")
    flow.produce(messages([6]))
    flow.catch_up()
    assert flow.ids() == list(range(7))


def test_aborted_transactions_and_tombstones_add_no_rows(stream):
    flow = stream()
    producer = flow.kafka.producer(transactional_id=flow.topic)
    producer.init_transactions()
    for ids, end in (([0, 1], producer.commit_transaction), ([99], producer.abort_transaction)):
        producer.begin_transaction()
        for value in messages(ids):
            producer.produce(flow.topic, value)
        producer.flush()
        end()
    # Two rows, a marker, an aborted row and its marker, which may still be on its way.
    wait_until(lambda: flow.kafka.end_offset(flow.topic, 0) == 5, "the markers")
    flow.catch_up()
    flow.kafka.delete_before(flow.topic, 0, 5)
    flow.produce([None, None])
    assert flow.catch_up().table["written"]["commits"] == 1
    flow.kafka.delete_before(flow.topic, 0, 7)
    flow.produce(messages([2]))
    flow.catch_up()
    assert flow.ids() == [0, 1, 2]


# Running.


def test_it_commits_by_time_and_finds_a_new_partition(stream):
    flow = stream()
    flow.produce(messages([0]))
    with flow.following(*PROMPTLY) as process:
        flow.wait_for(process, lambda: flow.ids() == [0])
        flow.kafka.grow_topic(flow.topic, 2)
        flow.produce(messages([1, 2]), [1, 0])
        flow.wait_for(process, lambda: flow.ids() == [0, 1, 2])


@both_formats
def test_sigterm_commits_what_is_held(stream, kind):
    flow = stream(kind)
    flow.produce(messages(range(5)))
    # Nothing shows from outside that the messages have come, and nothing but the signal can commit them.
    for seconds in (1, 2, 4, 8, 16, 32):
        with flow.following("--commit-interval", "1h") as process:
            time.sleep(seconds)
            assert flow.ids() == []
            process.terminate()
            run = finish(process)
        if flow.ids():
            break
    assert (run.code, run.table["status"], run.stderr) == (STOPPED, "ok", "")
    assert flow.ids() == list(range(5))


def test_rows_are_rewritten_only_a_few_times(stream):
    flow, commits = stream(), 130
    flow.produce(messages(range(commits)))
    run = flow.catch_up("--commit-size", 1)
    assert run.table["written"]["commits"] == commits
    rewritten = 0
    for entry in flow.table.metadata_dir.glob("*.json"):
        adds = (json.loads(line).get("add") for line in entry.read_text().splitlines())
        rewritten += sum(
            json.loads(add["stats"])["numRecords"] for add in adds if add and not add["dataChange"]
        )
    assert commits - 16 <= rewritten <= 3 * commits
    assert len(flow.table.live_files()) <= 16
    assert flow.ids() == list(range(commits))


def test_it_expires_history_unless_the_table_is_exempt(stream):
    flow = stream(IcebergTable)
    flow.produce(messages(range(9)))
    flow.table.set_properties({"dredge.enabled": "false"})
    assert flow.catch_up("--commit-size", 1, *NO_HISTORY).table["steps"] == []
    assert len(flow.table.live_files()) == 9
    flow.table.set_properties({"dredge.enabled": "true"})
    flow.produce(messages([9]))
    flow.catch_up("--retain", "0s", expect=REFUSED)
    flow.catch_up(*NO_HISTORY)
    assert flow.table.stored_files() == {flow.table.only_file()}
    assert flow.ids() == list(range(10))


def test_a_dry_run_changes_nothing(stream, tmp_path):
    flow = stream()
    flow.produce([*messages(range(3)), "bad"])
    before = files_under(tmp_path)
    run = dredge(*flow.arguments("--dry-run", "--dead-letter", tmp_path / "dead.jsonl"))
    assert (run.table["written"]["rows"], run.table["written"]["rejected"]) == (3, 1)
    assert files_under(tmp_path) == before


@both_formats
def test_auto_merge_adds_the_columns_of_good_messages_alone(stream, kind, tmp_path):
    flow = stream(kind)
    flow.produce([*messages([0]), '{"id":null,"never":1}', '{"id":1,"score":1.5}', *messages([2])])
    flow.catch_up(*AUTO_MERGE, "--dead-letter", tmp_path / "dead.jsonl")
    rows = flow.table.read().drop_columns(["tags", "day"]).sort_by("id")
    assert rows.to_pydict() == {"id": [0, 1, 2], "score": [None, 1.5, None]}


def test_a_type_that_auto_merge_chose_changes_no_value(stream, tmp_path):
    flow, dead = stream(), tmp_path / "dead.jsonl"
    at = "2022-04-03T12:00:00+02:00"
    flow.produce([f'{{"id":0,"zip":12345,"at":"{at}"}}', '{"id":1,"zip":"00123"}', '{"id":2,"zip":"77"}'])
    flow.catch_up(*AUTO_MERGE, "--dead-letter", dead)
    rows = flow.table.read().drop_columns(["tags", "day"]).sort_by("id")
    assert rows.to_pydict() == {"id": [0, 2], "zip": [12345, 77], "at": [at, None]}
    assert "'00123', which its type bigint would change" in dead.read_text()


# Bad records.

BAD = {
    b'{"tags":["half"],"id":"x"}': "'id' holds 'x'",
    b'{"tags":["a"]}': "'id' is NOT NULL",
    b'{"id":7,"other":1}': "'other' is not in the table",
    b'{"id":7,"ID":8}': "given twice",
    b'{"id":"1,234"}': "ambiguous",
    b'{"id":7,"day":""}': "read back as null",
    b'{"id":7} {"id":8}': "malformed",
    b"[1]": "not a JSON object",
    b"": "cut short",
    b'{"id":7,"day":"\xff"}': "UTF-8",
}


def test_a_bad_record_stops_it_or_becomes_a_dead_letter(stream, tmp_path):
    flow, dead = stream(partitions=2, partition_by=["day"]), tmp_path / "dead.jsonl"
    flow.produce([*messages([0, 1]), *BAD, *messages([2])], [1])
    for _ in range(2):
        assert flow.catch_up(expect=FAILED).names(f"topic {flow.topic}, partition 1, offset 2: column 'id'")
        assert flow.ids() == [0, 1]
    assert flow.catch_up("--dead-letter", flow.table.root / "dead", expect=USAGE).names("vacuum")
    assert flow.catch_up("--dead-letter", tmp_path / "no/such", expect=FAILED).names("no/such")
    dead.write_text('{"torn')
    assert flow.catch_up("--dead-letter", dead).table["written"]["rejected"] == len(BAD)
    assert sorted(flow.table.read()["tags"].to_pylist()) == [["t0"], ["t1"], ["t2"]]
    letters = map(json.loads, dead.read_text().splitlines()[1:])
    for offset, (letter, (value, cause)) in enumerate(zip(letters, BAD.items(), strict=True), 2):
        assert (letter["topic"], letter["partition"], letter["offset"]) == (flow.topic, 1, offset)
        assert value == (
            letter["value"].encode() if "value" in letter else bytes.fromhex(letter["value_hex"])
        )
        assert cause in letter["error"]


def test_nothing_is_committed_before_its_dead_letters(stream, tmp_path):
    flow = stream()
    flow.produce([*messages([0]), "x" * 200_000])
    arguments = flow.arguments("--until-caught-up", "--dead-letter", tmp_path / "dead.jsonl")
    assert dredge(*arguments, expect=FAILED, file_size_limit=100_000).names("dead.jsonl")
    assert flow.commits() == 1


# Messages that Kafka no longer has.


def test_deleted_offsets_are_an_error(stream):
    flow = stream()
    flow.produce(messages(range(4)))
    flow.kafka.delete_before(flow.topic, 0, 2)
    flow.catch_up()
    flow.produce(messages(range(4, 8)))
    flow.kafka.delete_before(flow.topic, 0, 7)
    assert flow.catch_up(expect=FAILED).names("deleted offsets 4 to 6 of partition 0")
    assert "offsets 4 to 6" in flow.catch_up("--accept-loss").table["written"]["changes"][0]
    flow.catch_up()
    assert flow.ids() == [2, 3, 7]


@pytest.mark.parametrize("mishap", ["deleted offsets", "made again"])
def test_a_loss_during_the_run_stops_it(stream, mishap):
    flow = stream()
    flow.produce(messages([0]))
    with flow.following(*PROMPTLY, "--kafka", "max.partition.fetch.bytes=1") as process:
        flow.wait_for(process, lambda: flow.ids() == [0])
        process.send_signal(signal.SIGSTOP)
        if mishap == "made again":
            flow.kafka.remake_topic(flow.topic)
        # A fetch may be on its way, and takes one batch at most.
        for first in (1, 2, 3):
            flow.produce(messages([first]))
        if mishap == "deleted offsets":
            flow.kafka.delete_before(flow.topic, 0, 3)
        process.send_signal(signal.SIGCONT)
        assert finish(process).expect(FAILED).names(mishap)
    before = flow.ids()
    assert before in ([0], [0, 1])
    assert flow.catch_up(expect=FAILED).names(mishap)
    flow.catch_up("--accept-loss")
    assert flow.ids() == before + ([1, 2, 3] if mishap == "made again" else [3])


@pytest.mark.parametrize("set_aside", [False, True])
def test_a_column_that_was_added_meanwhile_makes_no_message_bad(stream, tmp_path, set_aside):
    flow, letters = stream(), tmp_path / "letters.jsonl"
    flow.produce(messages([0]))
    with flow.following(*PROMPTLY, *(["--dead-letter", letters] if set_aside else [])) as process:
        flow.wait_for(process, lambda: flow.ids() == [0])
        flow.table.add_column(pa.field("extra", pa.int64()))
        flow.produce(['{"id":1,"extra":7}'])
        flow.wait_for(process, lambda: flow.ids() == [0, 1])
    assert flow.table.read().select(["id", "extra"]).sort_by("id")["extra"].to_pylist() == [None, 7]
    assert not letters.exists() or not letters.read_text()


def test_a_table_that_would_forget_its_offsets_is_refused(stream):
    flow = stream(properties={"delta.setTransactionRetentionDuration": "interval 1 day"})
    assert flow.catch_up(expect=REFUSED).names("setTransactionRetentionDuration")


# Settings.


def test_security_settings_pass_through_and_stay_secret(stream, tmp_path):
    flow = stream()
    flow.produce(messages([0]))
    (tmp_path / "defaults.conf").write_text(
        f"kafka.bootstrap.servers {flow.kafka.secured_brokers}\nkafka.security.protocol SASL_SSL\n"
        f"kafka.sasl.password {PASSWORD}\nkafka.sasl.mechanism PLAIN\nkafka.group.id any\n"
    )
    flags = ["--properties-file", tmp_path / "defaults.conf", "--conf", f"kafka.sasl.username={USER}"]
    flags += ["--topic", flow.topic, "--until-caught-up", "--kafka", "debug=all"]
    assert flow.table.run("ingest", *flags, expect=FAILED).names("certificate")
    flags += ["--kafka", f"ssl.ca.location={flow.kafka.certificate}"]
    wrong = flow.table.run("ingest", *flags, "--kafka", "sasl.password=not-the-one", expect=FAILED)
    assert wrong.names("authentication")
    java = flow.table.run("ingest", *flags, "--kafka", f"sasl.jaas.config=password={PASSWORD}", expect=USAGE)
    assert java.names("sasl.jaas.config")
    right = flow.table.run("ingest", *flags)
    assert (flow.ids(), right.stderr) == ([0], "")
    seen = "".join(run.stdout + run.stderr for run in (wrong, java, right))
    seen += "".join(path.read_text() for path in flow.table.metadata_dir.glob("*.json"))
    assert PASSWORD not in seen
    assert "not-the-one" not in seen


def test_wrong_settings_are_named(stream):
    flow = stream()
    for setting in ("auto.offset.reset=latest", "isolation.level=read_uncommitted", "fetch.max.bytes=lots"):
        assert flow.catch_up("--kafka", setting, expect=USAGE).names(setting.partition("=")[0])
    assert Stream(flow.kafka, "absent", flow.table).catch_up(expect=FAILED).names("no such topic")
    nowhere = f"{LOOPBACK}:{free_port()}"
    assert flow.table.run("ingest", "--brokers", nowhere, "--topic", "t", expect=FAILED).names(nowhere)
    assert flow.table.run("ingest", "--topic", "t", expect=USAGE).names("--brokers")
