"""What is particular to the Hive Metastore. The contract that every catalog keeps is tested elsewhere."""

import json
import signal
import socket
import struct
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from hive_metastore import ttypes

from servers.hdfs import write_site
from servers.metastore import Metastore, without_snapshot_parameters
from servers.minio import use_aws_environment
from servers.process import LOOPBACK, free_port, wait_until
from servers.thrift_proxy import ALTER, drop_reply, drop_request, preceded_by, thrift_proxy_to
from support.cli import (
    CONFLICT,
    FAILED,
    NO_HISTORY,
    NO_LEFTOVERS,
    OK,
    REFUSED,
    USAGE,
    dredge,
    finish,
    started,
)

UNKNOWN = 5
LOCK_FREE = {"engine.hive.lock-enabled": "false"}
IMPATIENT = ("--conf", "iceberg.hive.lock-timeout-ms=300")


@dataclass
class Table:
    """PyIceberg writes it and reads it."""

    server: Metastore
    name: str
    rows: int = 0

    def open(self):
        return self.server.catalog().load_table(self.name)

    def append(self):
        self.open().append(pa.table({"id": [self.rows]}))
        self.rows += 1

    def set_properties(self, properties):
        self.open().transaction().set_properties(properties).commit_transaction()

    def entry(self):
        return self.server.entry(self.name)

    def stored_files(self):
        return set(Path(self.entry().sd.location.removeprefix("file:")).rglob("*.*"))

    def run(self, command, *flags, via=None, expect=OK):
        return dredge(
            command, self.name, "--catalog", via or self.server.uri, "--json", *flags, expect=expect
        )

    def assert_whole(self, files):
        scan = self.open().scan()
        assert sorted(scan.to_arrow()["id"].to_pylist()) == list(range(self.rows))
        assert len(list(scan.plan_files())) == files
        assert self.server.locks(self.name) == []


@pytest.fixture(params=["metastore", pytest.param("metastore4", marks=pytest.mark.full)], ids=["2.3", "4.0"])
def server(request, monkeypatch, tmp_path):
    for variable in ("HADOOP_CONF_DIR", "HIVE_CONF_DIR"):
        monkeypatch.setenv(variable, str(tmp_path))
    return request.getfixturevalue(request.param)


only_on_hive_2 = pytest.mark.parametrize("server", ["metastore"], ids=["2.3"], indirect=True)


@pytest.fixture
def table(server):
    table = Table(server, f"{server.new_database()}.events")
    server.catalog().create_table(table.name, pa.schema([("id", pa.int64())]))
    for _ in range(3):
        table.append()
    return table


@pytest.fixture
def proxy(server):
    with thrift_proxy_to(server.port) as proxy:
        yield proxy


def test_a_commit_updates_the_snapshots_parameters_and_nothing_else(table):
    table.server.set_parameters(table.name, {"team": "données", "storage_handler": "com.example.Handler"})
    table.server.set_parameters(table.name, {"uuid": str(table.open().metadata.table_uuid)})
    before = table.entry()
    run = table.run("compact")

    table.assert_whole(files=1)
    after, snapshot = table.entry(), table.open().current_snapshot()
    assert after.parameters["previous_metadata_location"] == before.parameters["metadata_location"]
    assert after.parameters["current-snapshot-id"] == str(snapshot.snapshot_id)
    assert after.parameters["current-snapshot-timestamp-ms"] == str(snapshot.timestamp_ms)
    assert json.loads(after.parameters["current-snapshot-summary"]) == snapshot.summary.additional_properties
    assert [after.parameters[key] for key in ("numFiles", "numRows", "snapshot-count")] == ["1", "3", "4"]
    assert without_snapshot_parameters(after) == without_snapshot_parameters(before)
    assert run.table["requests"]["hive.call"] < 20


def test_fields_of_a_newer_server_go_back_unchanged(table, proxy):
    # Field 99 maps an i16 to a set of doubles.
    newer = struct.pack(">bhbbihbid", 13, 99, 6, 14, 1, -2, 4, 1, 0.5)
    altered = []

    def add_field(request, forward):
        name = struct.pack(">bhi", 11, 1, 6) + b"events"
        return forward(request).replace(name, name + newer, 1)

    proxy.inject("get_table_req", add_field, times=None)
    proxy.inject(ALTER, lambda request, forward: altered.append(request) or forward(request))
    table.run("compact", via=proxy.uri)
    assert newer in altered[0]


def test_properties_and_columns_are_kept_in_step(table, tmp_path):
    table.run("config", "--set", "gc.enabled=true", "--set", "comment=it's ours")
    assert (
        table.entry().parameters.items() >= {"external.table.purge": "true", "comment": "it's ours"}.items()
    )
    table.run("config", "--unset", "comment")
    assert "comment" not in table.entry().parameters

    pq.write_table(pa.table({"id": [3], "tags": [[{"score": 0.5}]]}), tmp_path / "more.parquet")
    dredge("append", table.name, tmp_path / "more.parquet", "--merge-schema", "--catalog", table.server.uri)
    columns = [(column.name, column.type) for column in table.entry().sd.cols]
    assert columns == [("id", "bigint"), ("tags", "array<struct<score:double>>")]
    assert json.loads(table.entry().parameters["current-schema"])["fields"][1]["name"] == "tags"


def test_a_new_table_belongs_to_the_hadoop_user(server, proxy, monkeypatch):
    monkeypatch.setenv("HADOOP_USER_NAME", "o'hara")
    greetings = []
    proxy.inject("set_ugi", lambda request, forward: greetings.append(request) or forward(request))
    table = Table(server, f"{server.new_database()}.Made")
    flags = ("--table-format", "iceberg", "--schema", "id long", "--property", "engine.hive.enabled=true")
    table.run("create", *flags, via=proxy.uri)
    table.run("config", "--set", "comment=locked under this name")

    entry = table.entry()
    assert b"o'hara" in greetings[0]
    assert (entry.owner, entry.tableType) == ("o'hara", "EXTERNAL_TABLE")
    assert entry.parameters["storage_handler"].endswith("HiveIcebergStorageHandler")
    assert entry.sd.serdeInfo.serializationLib.endswith("HiveIcebergSerDe")
    table.assert_whole(files=0)


def test_it_waits_for_a_lock_and_commits_on_top_of_the_holders_work(table):
    lock = table.server.lock(table.name)
    with started("compact", table.name, "--catalog", table.server.uri) as process:
        wait_until(lambda: table.server.is_awaited(table.name), "dredge's request")
        table.server.set_parameters(table.name, {"set": "under the lock"})
        table.server.unlock(lock)
        finish(process).expect(OK)
    assert table.entry().parameters["set"] == "under the lock"
    table.assert_whole(files=1)


def test_a_writer_that_wins_every_race_cannot_starve_it(table, proxy):
    proxy.inject("lock", preceded_by(table.append), times=None)
    table.run("compact", via=proxy.uri)
    table.assert_whole(files=1 + proxy.calls["lock"])


def test_a_lock_that_is_never_released_is_named(table):
    lock = table.server.lock(table.name)
    assert table.run("compact", *IMPATIENT, expect=CONFLICT).names("rival on elsewhere")
    table.run("maintain", "--dry-run", *NO_LEFTOVERS, *IMPATIENT)
    table.server.unlock(lock)
    table.assert_whole(files=3)


def test_a_stop_withdraws_the_request_for_a_lock(table):
    lock = table.server.lock(table.name)
    with started("compact", table.name, "--catalog", table.server.uri) as process:
        wait_until(lambda: table.server.is_awaited(table.name), "dredge's request")
        process.send_signal(signal.SIGTERM)
        finish(process).expect(128 + signal.SIGTERM)
    table.server.unlock(lock)
    table.assert_whole(files=3)


def test_heartbeats_go_on_during_a_slow_commit(table, proxy):
    proxy.inject(ALTER, preceded_by(lambda: wait_until(lambda: proxy.calls["heartbeat"] > 3, "heartbeats")))
    table.run("compact", "--conf", "iceberg.hive.lock-heartbeat-interval-ms=20", via=proxy.uri)
    table.assert_whole(files=1)


def test_a_lock_lost_before_the_commit_is_taken_again(table, proxy):
    proxy.inject("heartbeat", preceded_by(lambda: (table.server.expire_locks(table.name), table.append())))
    table.run("compact", via=proxy.uri)
    table.assert_whole(files=2)


def test_a_lock_lost_during_the_commit_leaves_the_outcome_unknown(table, proxy):
    stored = table.stored_files()
    proxy.inject(ALTER, preceded_by(lambda: table.server.expire_locks(table.name)))
    assert table.run("maintain", *NO_LEFTOVERS, via=proxy.uri, expect=UNKNOWN).names("lock expired")
    assert stored < table.stored_files()
    table.assert_whole(files=1)


@pytest.mark.parametrize(
    ("method", "fault"),
    [("lock", drop_reply), ("lock", drop_request), (ALTER, drop_reply), ("unlock", drop_request)],
)
def test_it_recovers_from_a_lost_message(table, proxy, method, fault):
    proxy.inject(method, fault)
    table.run("compact", via=proxy.uri)
    assert proxy.calls[ALTER] == 1
    table.assert_whole(files=1)


def test_a_commit_that_may_still_land_deletes_nothing(table, proxy):
    stored, held = table.stored_files(), []
    proxy.inject(ALTER, lambda request, _forward: held.append(request))
    table.run("maintain", *NO_LEFTOVERS, via=proxy.uri, expect=UNKNOWN)
    assert stored < table.stored_files()
    table.assert_whole(files=3)

    with socket.create_connection((LOOPBACK, table.server.port)) as late:
        late.sendall(*held)
        late.recv(1)
    table.assert_whole(files=1)


def test_a_late_commit_does_not_overwrite_a_rivals(table, proxy):
    held = []
    proxy.inject(ALTER, lambda request, _forward: held.append(request))
    table.run("compact", via=proxy.uri, expect=UNKNOWN)
    table.append()

    with socket.create_connection((LOOPBACK, table.server.port)) as late:
        late.sendall(*held)
        late.recv(1)
    table.assert_whole(files=4)


def test_a_commit_that_the_server_rejects_fails_with_its_words(table, proxy):
    proxy.inject(ALTER, lambda request, forward: forward(request.replace(b"bigint", b"<wrong")))
    assert table.run("compact", via=proxy.uri, expect=FAILED).names("<wrong")
    table.assert_whole(files=3)


@pytest.mark.parametrize("source", ["property", "setting"])
def test_without_locks_the_server_catches_a_rival(table, proxy, source):
    if source == "property":
        table.set_properties(LOCK_FREE)
    flags = ("--conf", "iceberg.engine.hive.lock-enabled=false") if source == "setting" else ()
    # The first call finds out whether the server compares.
    proxy.inject(ALTER, preceded_by(table.append), skip=1)
    table.run("compact", *flags, via=proxy.uri)
    assert (proxy.calls["lock"], proxy.calls[ALTER]) == (0, 3)
    assert table.entry().partitionKeys == []
    table.assert_whole(files=2)


def test_without_locks_a_server_that_does_not_compare_is_refused(table, proxy):
    table.set_properties(LOCK_FREE)
    before = table.entry()
    proxy.inject(ALTER, lambda request, forward: forward(request.replace(b"expected_", b"ignored__")), None)
    assert table.run("compact", via=proxy.uri, expect=REFUSED).names("HIVE-26882")
    assert table.entry() == before
    table.assert_whole(files=3)


def test_the_servers_of_hive_site_take_over_from_each_other(table, proxy, tmp_path):
    uris = f"thrift://{LOOPBACK}:{free_port()}, {proxy.uri},\n  {table.server.uri}"
    write_site(tmp_path / "hive-site.xml", {"hive.metastore.uris": uris})
    proxy.inject(ALTER, drop_reply)
    table.run("maintain", *NO_HISTORY, via="hive")
    assert (proxy.calls[ALTER], proxy.calls["unlock"]) == (1, 0)
    assert len(table.open().snapshots()) == 1
    table.assert_whole(files=1)


@only_on_hive_2
def test_a_silent_server_is_passed_over(table):
    with socket.create_server((LOOPBACK, 0)) as silent:
        uris = f"thrift://{LOOPBACK}:{silent.getsockname()[1]},{table.server.uri}"
        table.run("history", "--conf", "hive.metastore.client.socket.timeout=3", via=uris)


@only_on_hive_2
def test_when_no_server_answers_each_ones_fault_is_named(table, proxy):
    down = f"thrift://{LOOPBACK}:{free_port()}"
    proxy.inject("set_ugi", lambda _request, _forward: b"HTTP/1.1 400 Bad Request\r\n\r\n", times=None)
    run = table.run("maintain", via=f"{down},{proxy.uri}", expect=FAILED)
    assert run.names(f"{down}: Connection refused")
    assert run.names(f"{proxy.uri}: the reply is not in Thrift's binary protocol")


@only_on_hive_2
@pytest.mark.parametrize(
    "body",
    [
        struct.pack(">bhi", 11, 0, 2**31 - 1),
        struct.pack(">bhbi", 15, 0, 12, -1),
        struct.pack(">bh", 12, 0) * 100_000,
        struct.pack(">bh", 77, 0),
    ],
    ids=["huge", "negative", "deep", "unknown type"],
)
def test_a_malformed_reply_is_asked_for_again(table, proxy, body):
    header = 12 + len("get_table_req")
    proxy.inject("get_table_req", lambda request, forward: forward(request)[:header] + body)
    table.run("history", via=proxy.uri)
    assert proxy.calls["set_ugi"] == 2


@only_on_hive_2
@pytest.mark.parametrize(
    ("message", "code"),
    [(b"Permission denied", OK), (b"javax.jdo.JDODataStoreException: link failure", REFUSED)],
)
def test_a_failing_database_is_not_taken_for_an_empty_one(table, proxy, message, code):
    header = 12 + len("get_all_tables")
    meta_exception = struct.pack(">bhbhi", 12, 1, 11, 1, len(message)) + message + b"\0\0"
    proxy.inject("get_all_tables", lambda request, forward: forward(request)[:header] + meta_exception, None)
    table.run("vacuum", via=proxy.uri, expect=code)


@only_on_hive_2
def test_the_framed_transport(table):
    framed = ("--conf", "hive.metastore.thrift.framed.transport.enabled=true")
    table.run("compact", *framed, via=f"thrift://{LOOPBACK}:{table.server.framed_port}")
    table.assert_whole(files=1)


@only_on_hive_2
def test_a_server_that_asks_for_kerberos_is_named(table):
    secured = f"thrift://{LOOPBACK}:{table.server.sasl_ports['privacy']}"
    assert table.run("maintain", via=secured, expect=FAILED).names("Kerberos")


@only_on_hive_2
@pytest.mark.parametrize(
    ("catalog", "way_out"),
    [
        ("hive", "HIVE_CONF_DIR"),
        (f"thrift://{LOOPBACK}:port", "thrift://host:9083"),
        ("thrift://", "thrift://host"),
    ],
)
def test_a_missing_or_malformed_uri_is_wrong_usage(server, catalog, way_out):
    assert way_out in dredge("inspect", "db.events", "--catalog", catalog, expect=USAGE).stderr


@only_on_hive_2
def test_a_delta_tables_options_encrypt_it_and_choose_no_identity(server, minio, s3_proxy, monkeypatch):
    use_aws_environment(monkeypatch, minio.environment() | {"AWS_ENDPOINT_URL": s3_proxy.url})
    database, folder = server.new_database(), f"{minio.new_bucket()}/t"
    dredge("create", folder, "--table-format", "delta", "--schema", "id bigint")

    def configure(name: str, options: dict[str, str], expect):
        serde = ttypes.SerDeInfo(parameters={"path": folder, **options})
        storage = ttypes.StorageDescriptor(cols=[ttypes.FieldSchema("col", "array<string>")], serdeInfo=serde)
        parameters = {"spark.sql.sources.provider": "delta"}
        server.add_hive_table(table := f"{database}.{name}", sd=storage, parameters=parameters)
        s3_proxy.requests.clear()
        return dredge("config", table, "--catalog", server.uri, "--set", f"name={name}", expect=expect)

    # This server has no such key, and so turns the upload away.
    encryption = {"fs.s3a.encryption.algorithm": "SSE-KMS", "fs.s3a.encryption.key": "mine"}
    configure("keyed", encryption, FAILED)
    puts = [request for request in s3_proxy.requests if request.method == "PUT"]
    assert {put.headers["x-amz-server-side-encryption-aws-kms-key-id"] for put in puts} == {"mine"}
    run = configure("secret", {"fs.s3a.secret.key": "hunter2"}, REFUSED)
    assert "fs.s3a.secret.key" in run.stderr and "hunter2" not in run.stdout + run.stderr
    configure("tuned", {"fs.s3a.connection.maximum": "9"}, OK)


def test_a_delta_table_that_shares_its_folder_with_an_iceberg_table_is_refused(table, tmp_path):
    name, folder = f"{table.name}_delta", tmp_path / "both"
    write_deltalake(folder, pa.table({"id": [1]}))
    (folder / "metadata").mkdir()
    (folder / "metadata/v1.metadata.json").write_text("{}")
    storage = ttypes.StorageDescriptor(
        cols=[], serdeInfo=ttypes.SerDeInfo(parameters={"path": f"file:{folder}"})
    )
    table.server.add_hive_table(name, sd=storage, parameters={"spark.sql.sources.provider": "delta"})
    assert "holds both" in dredge("vacuum", name, "--catalog", table.server.uri, expect=REFUSED).stderr


def test_a_pattern_takes_delta_tables_and_passes_over_the_rest(table, tmp_path):
    server, database = table.server, table.name.partition(".")[0]
    folder = tmp_path / "a delta%20table"
    for number in range(3):
        write_deltalake(tmp_path / "delta", pa.table({"id": [number]}), mode="append")
    (tmp_path / "delta").rename(folder)
    # With UniForm, a Delta table's entry names Iceberg metadata too.
    parameters = {"spark.sql.sources.provider": "DELTA", "table_type": "ICEBERG", "metadata_location": "x"}
    serde = ttypes.SerDeInfo(parameters={"Path": f"file:{folder}"})
    storage = ttypes.StorageDescriptor(cols=[ttypes.FieldSchema("col", "array<string>")], serdeInfo=serde)
    server.add_hive_table(f"{database}.delta", sd=storage, parameters=parameters)
    server.add_hive_table(f"{database}.plain")
    server.add_hive_table(f"{database}.view", tableType="VIRTUAL_VIEW", viewOriginalText="select 1")

    dredge("compact", f"{database}.*", "--catalog", server.uri)
    table.assert_whole(files=1)
    assert len(DeltaTable(folder.rename(tmp_path / "delta")).file_uris()) == 1
    for name, kind in (("plain", "a Hive table"), ("view", "a view")):
        run = dredge("compact", f"{database}.{name}", "--catalog", server.uri, expect=(FAILED, REFUSED))
        assert kind in run.stderr
