"""Commits that land just before dredge's own, which no requirement of the REST protocol rules out."""

import json
from pathlib import Path

import pytest

from servers.catalogs import Site, batches, proxied_rest_site
from servers.proxy import Forward, Proxy, Reply, Request, answer, matching
from servers.rest import RestServer
from support.cli import FAILED, NO_HISTORY, NO_LEFTOVERS, PARTIAL
from support.data import events
from support.rows import Rows

YEAR = 365 * 24 * 3600 * 1000


def is_expiry(request: Request) -> bool:
    return b'"remove-snapshot' in request.body


@pytest.fixture
def site(rest: RestServer, rest_proxy: Proxy, tmp_path: Path, home: Path) -> Site:
    return proxied_rest_site(rest, rest_proxy, tmp_path)


def overtake(rest_proxy: Proxy, *updates: dict, match=is_expiry, loses_reply: bool = False) -> None:
    """Commits these just before the request that matches."""

    def fault(request: Request, forward: Forward) -> Reply | None:
        headers = {name: value for name, value in request.headers.items() if name != "content-length"}
        body = json.dumps({"requirements": [], "updates": updates}).encode()
        assert forward(Request("POST", request.target, headers, body)).status == 200
        reply = forward(request)
        return None if loses_reply else reply

    rest_proxy.inject(match, fault)


def ref(name: str, kind: str, snapshot: int, **retention: int) -> dict:
    fields = {key.replace("_", "-"): value for key, value in retention.items()}
    return {"action": "set-snapshot-ref", "ref-name": name, "type": kind, "snapshot-id": snapshot, **fields}


def snapshot_ids(site: Site) -> list[int]:
    return [snapshot.snapshot_id for snapshot in site.load().snapshots()]


def rows_at(site: Site, name: str) -> Rows:
    table = site.load()
    return Rows.of(table.scan(snapshot_id=table.refs()[name].snapshot_id).to_arrow())


@pytest.mark.parametrize(
    ("kind", "version", "loses_reply"), [("tag", 2, False), ("branch", 2, True), ("tag", 3, False)]
)
def test_a_new_ref_is_put_back_and_nothing_is_deleted(
    site: Site, rest_proxy: Proxy, kind: str, version: int, loses_reply: bool
) -> None:
    second = snapshot_ids(site)[1]
    site.run("config", "--set", f"format-version={version}")
    site.run("compact")
    before = site.files()
    overtake(rest_proxy, ref("keep", kind, second, max_ref_age_ms=YEAR), loses_reply=loses_reply)
    run = site.run("maintain", *NO_LEFTOVERS, expect=(FAILED, PARTIAL))
    assert run.names("keep") and run.names("has put back")
    assert before <= site.files()

    site.run("maintain", *NO_LEFTOVERS)
    site.run("verify")
    kept = site.load().refs()["keep"]
    assert (kept.snapshot_id, kept.snapshot_ref_type, kept.max_ref_age_ms) == (second, kind, YEAR)
    assert (rows_at(site, "keep"), site.rows()) == (batches(2), batches(4))
    if version == 2:
        site.load().append(events(4))
        assert site.rows() == batches(5)


def test_a_ref_that_cannot_be_put_back_is_named(site: Site, rest_proxy: Proxy) -> None:
    before = site.files()
    overtake(rest_proxy, ref("keep", "tag", snapshot_ids(site)[0]))
    rest_proxy.inject(matching("POST"), answer(403))
    run = site.run("expire", *NO_HISTORY, expect=(FAILED, PARTIAL))
    assert run.names("keep") and run.names("could not be put back") and run.names(".metadata.json")
    assert before <= site.files()


def test_a_tag_whose_life_was_just_extended_is_put_back(site: Site, rest_proxy: Proxy) -> None:
    oldest = snapshot_ids(site)[0]
    site.load().manage_snapshots().create_tag(oldest, "keep", max_ref_age_ms=1).commit()
    overtake(rest_proxy, ref("keep", "tag", oldest, max_ref_age_ms=YEAR))
    site.run("expire", *NO_HISTORY, expect=(FAILED, PARTIAL))
    assert (site.load().refs()["keep"].max_ref_age_ms, rows_at(site, "keep")) == (YEAR, batches(1))


@pytest.mark.parametrize("change", ["gc.enabled", "history.expire.min-snapshots-to-keep", "main"])
def test_a_retention_that_was_just_lengthened_stops_the_deletion(
    site: Site, rest_proxy: Proxy, change: str
) -> None:
    before = site.files()
    update = {"action": "set-properties", "updates": {change: "false" if change == "gc.enabled" else "9"}}
    if change == "main":
        update = ref("main", "branch", snapshot_ids(site)[-1], min_snapshots_to_keep=9)
    overtake(rest_proxy, update)
    assert site.run("expire", *NO_HISTORY, expect=(FAILED, PARTIAL)).names("wrongly removed 3 snapshots")
    assert before <= site.files()


def test_a_commit_that_loses_nothing_does_not_fail_the_expiry(site: Site, rest_proxy: Proxy) -> None:
    newest = snapshot_ids(site)[-1]
    overtake(
        rest_proxy, ref("latest", "tag", newest), {"action": "set-properties", "updates": {"comment": "new"}}
    )
    assert site.run("expire", *NO_HISTORY).total("files_deleted") > 0
    assert (snapshot_ids(site), rows_at(site, "latest")) == ([newest], batches(4))


def test_a_compaction_keeps_the_retention_that_main_was_just_given(site: Site, rest_proxy: Proxy) -> None:
    overtake(
        rest_proxy,
        ref("main", "branch", snapshot_ids(site)[-1], min_snapshots_to_keep=9),
        match=matching("POST"),
    )
    site.run("maintain", *NO_LEFTOVERS)
    assert site.load().refs()["main"].min_snapshots_to_keep == 9
    assert (len(snapshot_ids(site)), site.rows(), site.data_files()) == (5, batches(4), 1)
