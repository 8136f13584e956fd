"""HDFS and the Hive Metastore with Kerberos on."""

import time

import pytest

from servers.catalogs import batches, hive_site
from servers.hdfs_copy import HdfsCopy, small_table
from servers.kerberos import HOST, REALM
from servers.metastore import PROTECTIONS
from servers.process import LOOPBACK
from servers.proxy import answer, matching, proxy_to
from servers.store_contract import passes_store_contract
from support.cli import FAILED, NO_LEFTOVERS, REFUSED, USAGE, dredge


@pytest.fixture
def delta(logged_in, tmp_path):
    copy = HdfsCopy(logged_in.hdfs, small_table("delta", tmp_path / "table"))
    for folder in (copy.path, f"{copy.path}/_delta_log"):
        logged_in.hdfs.command("mkdir", folder, "streaming", "755")
    return copy


@pytest.fixture
def site(logged_in, tmp_path, home):
    site = hive_site(logged_in.metastore, f"file:{tmp_path}")
    site.create()
    return site


@pytest.fixture
def no_tickets(logged_in, monkeypatch):
    monkeypatch.setenv("KRB5CCNAME", logged_in.realm.env["KRB5CCNAME"])


def keytab_of(user, keytab):
    return "--conf", f"spark.kerberos.principal={user}@{REALM}", "--conf", f"spark.kerberos.keytab={keytab}"


def test_the_store_contract(logged_in):
    assert passes_store_contract(f"hdfs://ns{logged_in.hdfs.new_path()}")


def test_a_ticket_is_enough_also_after_a_failover(logged_in, delta):
    delta.run("inspect")
    logged_in.hdfs.fail_over()
    delta.run("maintain", *NO_LEFTOVERS)
    assert len(delta.fetch().stored_files()) == 1


def test_a_keytab_is_enough_and_leaves_no_tickets_behind(logged_in, delta, site, no_tickets):
    keytab = keytab_of("streaming", logged_in.realm.folder / "streaming.keytab")
    for table in (delta, site):
        table.run("compact", *keytab)
        assert table.run("inspect", expect=REFUSED).names("run kinit")
    assert (len(delta.fetch().live_files()), site.data_files()) == (1, 1)


@pytest.mark.parametrize("protection", PROTECTIONS)
def test_each_quality_of_protection(logged_in, site, protection):
    site.name = f"thrift://{LOOPBACK}:{logged_in.metastore.sasl_ports[protection]}"
    # This is far more than one frame of SASL would hold.
    site.load().transaction().set_properties({f"p{n}": "x" * 3000 for n in range(40)}).commit_transaction()
    site.run("maintain", *NO_LEFTOVERS)
    assert (site.data_files(), site.rows()) == (1, batches(4))
    if protection != "privacy":
        assert site.run(
            "inspect", "--conf", "spark.hadoop.hadoop.rpc.protection=privacy", expect=REFUSED
        ).names("protection")


def test_a_metastore_that_turns_the_login_down_is_passed_over(site, metastore):
    site.name = f"thrift://{LOOPBACK}:{metastore.sasl_ports['privacy']},{site.name}"
    # Each run starts at a server of its own choice.
    for _ in range(5):
        site.run("history")


def test_a_delta_table_on_hdfs_is_made_and_found_by_its_name(logged_in):
    name = f"{logged_in.metastore.new_database()}.t"
    logged_in.hdfs.command("mkdir", f"/user/hive/warehouse/{name[:-2]}.db", "streaming", "755")
    dredge("create", name, "--catalog", "hive", "--table-format", "delta", "--schema", "id bigint")
    assert dredge("maintain", name, "--catalog", "hive", "--json").table["format"] == "delta"
    assert logged_in.metastore.entry(name).owner == "streaming"


def test_each_mistake_is_named_and_changes_nothing(logged_in, delta, site, tmp_path):
    realm = logged_in.realm
    stale = realm.add("rotated")
    realm.tool("sbin/kadmin.local", "cpw", "-randkey", "rotated")
    for table in (delta, site):
        assert table.run("compact", *keytab_of("rotated", stale), expect=REFUSED).names(
            f"{stale} holds the current keys"
        )
        assert (
            "cannot be read" in table.run("compact", *keytab_of("a", tmp_path / "none"), expect=USAGE).stderr
        )
    assert delta.run("compact", *keytab_of("guest", realm.add("guest")), expect=FAILED).names("user=guest")
    other = ("--conf", f"hive.metastore.kerberos.principal=other/{HOST}@{REALM}")
    assert site.run("compact", *other, expect=REFUSED).names(f"other/{HOST}")
    assert delta.run(
        "compact", "--conf", "spark.hadoop.hadoop.security.authentication=simple", expect=REFUSED
    ).names("asks for Kerberos")
    assert (len(delta.fetch().live_files()), site.data_files()) == (4, 4)


def test_tickets_are_renewed_and_an_expired_one_is_named(logged_in, delta, tmp_path, monkeypatch):
    realm = logged_in.realm
    renewable = realm.kinit("streaming", tmp_path / "renewable", "-l", "12s", "-r", "1h")
    final = realm.kinit("streaming", tmp_path / "final", "-l", "12s", "-r", "12s")
    end = time.monotonic() + 16
    monkeypatch.setenv("KRB5CCNAME", renewable)
    while time.monotonic() < end:
        delta.run("history")
        time.sleep(0.5)
    monkeypatch.setenv("KRB5CCNAME", final)
    run = delta.run("history", expect=REFUSED)
    assert run.names("expired") and run.names("run kinit")


def test_a_token_that_expires_is_replaced_and_never_shown(logged_in, delta):
    hdfs = logged_in.hdfs
    expired = '{"RemoteException": {"exception": "InvalidToken", "message": "token is expired"}}'
    with proxy_to(hdfs.http_ports[hdfs.active]) as proxy:
        via = ("--conf", f"dfs.namenode.http-address.ns.nn{hdfs.active}={HOST}:{proxy.port}", "--verbose")
        proxy.inject(matching("PUT", "op=RENAME"), answer(403, expired))
        run = delta.run("compact", *via)
    tokens = {r.target.partition("delegation=")[2].partition("&")[0] for r in proxy.requests} - {""}
    assert len(tokens) == proxy.count("GET", "GETDELEGATIONTOKEN") == 2
    assert not [token for token in tokens if token in run.stdout + run.stderr]
    assert len(delta.fetch().live_files()) == 1
