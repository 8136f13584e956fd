"""What is particular to Glue. test_catalog_contract.py has the rest."""

import json

import pytest
from pyiceberg.catalog import load_catalog

from servers.aws import KEYS, exception, operation
from servers.catalogs import batches, conf, glue_site
from servers.hdfs import write_site
from servers.minio import use_aws_environment
from servers.proxy import answer_after_forwarding, drop_reply, drop_request
from servers.s3_delta import first_batches
from support.cli import FAILED, NO_LEFTOVERS, REFUSED, UNKNOWN, USAGE, dredge
from support.data import EVENTS, events
from support.rows import Rows

UPDATE = operation("UpdateTable")


@pytest.fixture
def site(aws, aws_proxy, tmp_path, home, monkeypatch):
    """Four commits. dredge goes through the proxy."""
    use_aws_environment(monkeypatch, {"AWS_ENDPOINT_URL": aws_proxy.url})
    site = glue_site(aws, f"file://{tmp_path}")
    site.create()
    site.flags += conf({"glue.endpoint": aws_proxy.url})
    return site


def entry(aws, name="t"):
    return aws.client("glue").get_table(DatabaseName="db", Name=name)["Table"]


def test_pyicebergs_own_variables_are_enough_and_it_goes_on(aws, minio, bucket, home, monkeypatch):
    aws.clear()
    monkeypatch.setenv("AWS_ENDPOINT_URL_GLUE", aws.endpoint)
    monkeypatch.setenv("PYICEBERG_CATALOG__LAKE__TYPE", "glue")
    catalog = load_catalog("lake", type="glue", **{"glue.region": minio.region}, **minio.iceberg_properties())
    catalog.create_namespace("db")
    table = catalog.create_table("db.t", EVENTS, f"{bucket}/t")
    for number in range(3):
        table.append(events(number))

    dredge("maintain", "db.*", "--catalog", "lake", *NO_LEFTOVERS)

    assert len(minio.keys(f"{bucket}/t/data")) == 1
    catalog.load_table("db.t").append(events(3))
    assert Rows.of(catalog.load_table("db.t").scan().to_arrow()) == batches(4)


def test_a_commit_names_the_version_archives_nothing_and_keeps_the_rest(site, aws, aws_proxy):
    before = entry(aws)
    kept = {key: before[key] for key in ("Name", "TableType", "StorageDescriptor", "Parameters")}
    kept |= {"Owner": "sales", "Description": "Orders", "Parameters": before["Parameters"] | {"team": "a"}}
    aws.client("glue").update_table(DatabaseName="db", TableInput=kept)
    version = entry(aws)["VersionId"]

    site.run("compact", *conf({"glue.id": "123456789012"}))

    (update,) = (json.loads(request.body) for request in filter(UPDATE, aws_proxy.requests))
    assert (update["VersionId"], update["SkipArchive"], update["CatalogId"]) == (
        version,
        True,
        "123456789012",
    )
    kept["Parameters"]["previous_metadata_location"] = before["Parameters"]["metadata_location"]
    kept["Parameters"]["metadata_location"] = site.load().metadata_location
    assert update["TableInput"] == kept


def test_a_writer_that_commits_just_before_the_update_loses_nothing(site, aws_proxy):
    aws_proxy.inject(UPDATE, lambda request, forward: site.load().append(events(4)) or forward(request))
    site.run("compact")
    assert (site.rows(), site.data_files()) == (batches(5), 2)


@pytest.mark.parametrize(
    "fault",
    [drop_reply, drop_request, answer_after_forwarding(500), exception("ThrottlingException")],
    ids=["lost reply", "lost request", "500 after success", "throttled"],
)
def test_a_doubtful_commit_is_settled_and_lands_once(site, aws_proxy, fault):
    rule = aws_proxy.inject(UPDATE, fault)
    assert site.run("compact").total("commits") == rule.hits == 1
    assert (len(site.load().snapshots()), site.data_files(), site.rows()) == (5, 1, batches(4))


def test_a_commit_that_cannot_be_settled_deletes_nothing(site, aws_proxy):
    before = site.files()
    rule = aws_proxy.inject(UPDATE, drop_reply)
    aws_proxy.inject(lambda _: bool(rule.hits), exception("AccessDeniedException"), times=None)
    site.run("maintain", *NO_LEFTOVERS, expect=UNKNOWN)
    assert (site.files() > before, site.data_files(), site.rows()) == (True, 1, batches(4))


def test_each_mistake_is_named_and_changes_nothing(site, aws_proxy):
    before = site.files()
    keys = {"glue.secret-access-key": "not-the-secret", "glue.session-token": "the-token"}
    wrong = site.run("maintain", *conf(keys), expect=FAILED)
    assert wrong.names("InvalidSignatureException")
    assert not [secret for secret in keys.values() if secret in wrong.stdout + wrong.stderr]
    assert "lock-impl" in site.run("maintain", *conf({"lock-impl": "a.LockManager"}), expect=REFUSED).stderr
    assert "no AWS region" in dredge("maintain", "db.t", "--catalog", "glue", expect=USAGE).stderr
    aws_proxy.inject(UPDATE, exception("AccessDeniedException"))
    assert site.run("compact", expect=FAILED).names("AccessDeniedException")
    assert site.files() == before


def test_delta_tables_are_found_and_other_kinds_are_passed_over(aws, s3_delta, home, monkeypatch):
    site, glue = glue_site(aws, s3_delta.location + "-warehouse"), aws.client("glue")
    placeholder = {"Location": "s3://elsewhere/x-__PLACEHOLDER__"}
    entries = {
        "by_spark": {
            "Parameters": {"spark.sql.sources.provider": "delta"},
            "StorageDescriptor": placeholder | {"SerdeInfo": {"Parameters": {"path": s3_delta.location}}},
        },
        "a_view": {"TableType": "VIRTUAL_VIEW"},
        "link": {"TargetTable": {"DatabaseName": "other", "Name": "t"}},
    }
    for name, fields in entries.items():
        glue.create_table(DatabaseName="db", TableInput={"Name": name, **fields})
    site.run("create", "--table-format", "delta", "--schema", "id bigint", table="ours")
    assert entry(aws, "ours")["Parameters"]["table_type"] == "delta"

    report = site.run("maintain", *NO_LEFTOVERS, table="*").report

    assert {table["table"] for table in report["tables"] if table["format"] == "delta"} == {
        "db.by_spark",
        "db.ours",
    }
    assert (len(s3_delta.stored_files()), s3_delta.rows()) == (1, first_batches(3))
    assert entry(aws, "by_spark")["VersionId"] == "1"
    assert site.run("inspect", table="link", expect=(FAILED, REFUSED)).names("a resource link to other.t")


def test_the_metastore_of_amazon_emr_is_glue(site, aws, tmp_path, monkeypatch):
    factory = "com.amazonaws.glue.catalog.metastore.AWSGlueDataCatalogHiveClientFactory"
    write_site(tmp_path / "hive/hive-site.xml", {"hive.metastore.client.factory.class": factory})
    variables = {"AWS_ACCESS_KEY_ID": KEYS.access_key, "AWS_SECRET_ACCESS_KEY": KEYS.secret_key}
    for name, value in (variables | {"AWS_REGION": "us-east-1", "HIVE_CONF_DIR": tmp_path / "hive"}).items():
        monkeypatch.setenv(name, str(value))
    dredge("compact", "db.t", "--catalog", "hive")
    assert (site.data_files(), site.rows()) == (1, batches(4))
