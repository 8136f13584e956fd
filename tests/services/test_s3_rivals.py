"""On S3, dredge commits without a flag only where nothing shows a writer that could overwrite it."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from servers.proxy import matching
from servers.s3_delta import UNSAFE, first_batches
from support.cli import NO_LEFTOVERS, PARTIAL, REFUSED, dredge
from support.data import events
from support.faults import Faulty
from support.writes import saved

SPARK, DELTA_RS = "Apache-Spark/4.0.0 Delta-Lake/4.0.0", "delta-rs:py-1.7.0"
DYNAMO_STORE = "io.delta.storage.S3DynamoDBLogStore"


def put_commits(table, versions, engine):
    body = json.dumps({"commitInfo": {"operation": "WRITE", "engineInfo": engine}}).encode()
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(lambda n: table.server.put(f"{table.location}/_delta_log/{n:020}.json", body), versions)
        )


def refusal(table, *flags):
    before = table.objects()
    run = table.run("compact", *flags, expect=REFUSED)
    assert run.names(UNSAFE) and table.objects() == before
    return run


def test_a_writers_newest_commit_is_named_for_as_long_as_the_log_has_it(s3_delta, tmp_path):
    put_commits(s3_delta, range(3, 10), SPARK)
    put_commits(s3_delta, range(10, 130), DELTA_RS)
    s3_delta.run("append", saved(tmp_path, events(3)), UNSAFE)
    s3_delta.run("checkpoint")
    assert refusal(s3_delta).names(f"{SPARK} wrote version 9,")
    a_month_later = Faulty(["compact", s3_delta.location, "--json"], tmp_path / "calls")
    assert a_month_later.run(DREDGE_CLOCK=str(29 * 86400)).expect(REFUSED).names("version 9,")

    for version in range(10):
        s3_delta.server.call("DELETE", f"{s3_delta.location[5:]}/_delta_log/{version:020}.json")
    s3_delta.run("compact")
    assert (s3_delta.live_files(), s3_delta.rows()) == (1, first_batches(4))


def test_a_long_log_is_read_once_but_an_overwritten_commit_again(s3_delta, s3_proxy, tmp_path):
    put_commits(s3_delta, range(3, 200), DELTA_RS)
    s3_delta.run("maintain")
    s3_proxy.reset()
    s3_delta.run("append", saved(tmp_path, events(3)))
    assert s3_proxy.count("GET", ".json") < 10

    put_commits(s3_delta, [100], SPARK)
    assert refusal(s3_delta).names("version 100,")


@pytest.mark.parametrize(
    ("name", "named"),
    [
        (f".tmp/{3:020}.json.{uuid.UUID(int=1)}", "staged version 3"),
        (f".tmp/{1:020}.json.{uuid.UUID(int=1)}", "staged version 1"),
        (f"_commit_{uuid.UUID(int=1)}.json.tmp", "_commit_"),
    ],
)
def test_a_staged_commit_is_a_sign(s3_delta, name, named):
    s3_delta.server.put(f"{s3_delta.location}/_delta_log/{name}", b"{}")
    assert refusal(s3_delta).names(named)
    s3_delta.run("maintain", "--skip", "compact")


def test_a_commit_that_is_staged_during_the_run_is_a_sign(s3_delta, s3_proxy):
    def stage_first(request, forward):
        s3_delta.server.put(f"{s3_delta.location}/_delta_log/.tmp/{3:020}.json.{uuid.uuid4()}", b"{}")
        return forward(request)

    s3_proxy.inject(matching("PUT", ".parquet"), stage_first)
    assert s3_delta.run("compact", expect=REFUSED).names("staged version 3")
    assert s3_delta.open().version() == 2


def test_each_setting_that_leads_to_no_lock_table_is_a_sign(s3_delta, tmp_path, monkeypatch):
    settings = {
        "spark.delta.logStore.s3a.impl": "com.example.DynamoLogStore",
        f"spark.{DYNAMO_STORE}.ddb.tableName": "locks",
    }
    for name, value in settings.items():
        assert refusal(s3_delta, "--conf", f"{name}={value}").names(name)
        (tmp_path / "defaults.conf").write_text(f"{name} {value}\n")
        assert refusal(s3_delta, "--properties-file", tmp_path / "defaults.conf").names(name)
    (tmp_path / "core-site.xml").write_text(
        f"<configuration><property><name>{DYNAMO_STORE}.ddb.region</name><value>x</value></property></configuration>"
    )
    variables = {
        "AWS_CONDITIONAL_PUT": "dynamo:locks",
        "DELTA_DYNAMO_TABLE_NAME": "locks",
        "AWS_S3_ALLOW_UNSAFE_RENAME": "true",
        "HADOOP_CONF_DIR": str(tmp_path),
    }
    for name, value in variables.items():
        with monkeypatch.context() as environment:
            environment.setenv(name, value)
            assert refusal(s3_delta).names("ddb.region" if name == "HADOOP_CONF_DIR" else name)
            new = ("create", f"{s3_delta.location}2", "--table-format", "delta", "--schema", "id int")
            dredge(*new, expect=REFUSED)

    monkeypatch.setenv("AWS_S3_ALLOW_UNSAFE_RENAME", "false")
    s3_delta.run("compact", "--conf", "spark.delta.logStore.gs.impl=io.delta.storage.GCSLogStore")
    assert (s3_delta.live_files(), s3_delta.rows()) == (1, first_batches(3))


def test_the_tables_owner_can_store_the_decision(s3_delta):
    put_commits(s3_delta, [3], SPARK)
    stored = ("--set", "dredge.allow-unsafe-commit=true")
    s3_delta.run("config", *stored, expect=REFUSED)
    s3_delta.run("config", *stored, UNSAFE)
    s3_delta.run("compact")
    assert (s3_delta.live_files(), s3_delta.rows()) == (1, first_batches(3))

    # Commits that nothing checked do not vouch for those before them.
    s3_delta.run("config", "--unset", "dredge.allow-unsafe-commit")
    assert refusal(s3_delta, "--rewrite-all").names("version 3,")


def test_an_unsafe_commit_is_read_back_before_anything_relies_on_it(s3_delta, s3_proxy):
    def overwrite_it(request, forward):
        reply = forward(request)
        put_commits(s3_delta, [3], SPARK)
        return reply

    before = s3_delta.objects()
    s3_proxy.inject(matching("PUT", f"{3:020}.json"), overwrite_it)

    assert s3_delta.run("maintain", UNSAFE, *NO_LEFTOVERS, expect=PARTIAL).names("overwrote")

    assert before <= s3_delta.objects()
    assert not [name for name in s3_delta.objects() if "checkpoint" in name]
    assert s3_delta.rows() == first_batches(3)
