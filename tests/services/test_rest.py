"""The REST catalog: logging in, vended credentials, and commits whose replies go wrong."""

import json
from collections.abc import Callable
from pathlib import Path

import pytest

from servers.catalogs import (
    UNKNOWN,
    Site,
    batches,
    conf,
    maintain_beside_a_writer,
    proxied_rest_site,
    rest_site,
)
from servers.minio import Minio
from servers.process import LOOPBACK, free_port
from servers.proxy import (
    Fault,
    Forward,
    Proxy,
    Reply,
    Request,
    answer,
    answer_after_forwarding,
    drop_reply,
    drop_request,
    matching,
)
from servers.rest import CREDENTIAL, TOKEN, RestServer
from support.cli import FAILED, NO_HISTORY, NO_LEFTOVERS, OK, PARTIAL, REFUSED, dredge
from support.data import EVENTS, events
from support.rows import Rows

COMMIT = matching("POST", "/tables/")


@pytest.fixture
def proxy(rest_proxy: Proxy) -> Proxy:
    return rest_proxy


@pytest.fixture
def site(rest: RestServer, proxy: Proxy, tmp_path: Path, home: Path) -> Site:
    return proxied_rest_site(rest, proxy, tmp_path)


@pytest.fixture
def on_s3(rest: RestServer, minio: Minio, bucket: str, tmp_path: Path, home: Path) -> Site:
    return rest_site(rest, tmp_path, bucket, minio.iceberg_properties())


def warehouse_of(site: Site) -> str:
    assert site.catalog
    return site.catalog.properties["warehouse"]


def log_in_with(site: Site, monkeypatch: pytest.MonkeyPatch, **variables: str) -> None:
    site.flags = conf({"warehouse": warehouse_of(site)})
    for name, value in variables.items():
        monkeypatch.setenv(f"DREDGE_CATALOG__{name}", value)


def first(action: Callable[[], object]) -> Fault:
    """Acts, and then passes the request on."""

    def fault(request: Request, forward: Forward) -> Reply | None:
        action()
        return forward(request)

    return fault


def test_on_s3_beside_a_writer_with_vended_credentials(
    on_s3: Site, rest: RestServer, minio: Minio, monkeypatch: pytest.MonkeyPatch, full: bool
) -> None:
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "not-the-way-in")
    rest.vend(warehouse_of(on_s3), {"config": minio.temporary().iceberg_properties()})
    log_in_with(on_s3, monkeypatch, CREDENTIAL=CREDENTIAL)
    maintain_beside_a_writer(on_s3, rounds=20 if full else 2)
    # The server vends only when asked.
    unasked = conf({"header.X-Iceberg-Access-Delegation": "none"})
    assert on_s3.run("inspect", *unasked, expect=FAILED).names(on_s3.folder)


def test_storage_credentials_win_and_are_renewed(
    s3_proxy: Proxy, on_s3: Site, rest: RestServer, minio: Minio, monkeypatch: pytest.MonkeyPatch
) -> None:
    old, new = minio.temporary(), minio.temporary()
    wrong = {"s3.access-key-id": "nobody", "s3.secret-access-key": "wrong"}

    def vend(keys: Minio) -> None:
        credentials = [
            {"prefix": on_s3.folder, "config": keys.through(s3_proxy).iceberg_properties()},
            {"prefix": "s3://", "config": wrong | {"s3.endpoint": s3_proxy.url}},
        ]
        rest.vend(warehouse_of(on_s3), {"config": wrong, "storage-credentials": credentials})

    def has_expired(request: Request) -> bool:
        return expiry.hits > 0 and request.headers["x-amz-security-token"] == old.session_token

    on_s3.create()
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "not-the-way-in")
    vend(old)
    expiry = s3_proxy.inject(matching("GET", ".parquet"), first(lambda: vend(new)))
    rejections = s3_proxy.inject(has_expired, answer(400, "<Error><Code>ExpiredToken</Code></Error>"), None)
    run = on_s3.run("maintain", *NO_LEFTOVERS)
    assert rejections.hits > 0
    assert (on_s3.rows(), on_s3.data_files()) == (batches(4), 1)
    assert not any(keys.secret_key in run.stdout + run.stderr for keys in (old, new))


def test_a_token_that_expires_mid_run_is_replaced(
    site: Site, rest: RestServer, proxy: Proxy, monkeypatch: pytest.MonkeyPatch
) -> None:
    log_in_with(site, monkeypatch, CREDENTIAL=CREDENTIAL)
    proxy.inject(COMMIT, first(rest.expire_tokens))
    site.run("maintain", *NO_HISTORY)
    assert proxy.count("POST", "/oauth/tokens") == 2
    assert (site.rows(), site.data_files(), len(site.load().snapshots())) == (batches(4), 1, 1)


def test_a_token_is_replaced_before_its_time_is_up(
    site: Site, rest: RestServer, proxy: Proxy, monkeypatch: pytest.MonkeyPatch
) -> None:
    log_in_with(site, monkeypatch, CREDENTIAL=CREDENTIAL, OAUTH2_SERVER_URI=f"{proxy.url}/login/oauth")
    rest.expire_tokens(expires_in=0)
    try:
        site.run("inspect")
    finally:
        rest.expire_tokens()
    assert proxy.count("POST", "/login/oauth") == proxy.count("GET") > 1


@pytest.mark.parametrize(
    "variables", [{}, {"TOKEN": "wrong-hunter2"}, {"CREDENTIAL": "dredge:wrong-hunter2"}], ids=str
)
def test_wrong_credentials_are_named_but_not_shown(
    site: Site, monkeypatch: pytest.MonkeyPatch, variables: dict[str, str]
) -> None:
    log_in_with(site, monkeypatch, **variables)
    run = site.run("maintain", expect=FAILED)
    assert run.names("401")
    assert run.names("credential")
    assert "hunter2" not in run.stdout + run.stderr


def test_an_unreachable_server_is_named(home: Path) -> None:
    place = f"{LOOPBACK}:{free_port()}"
    run = dredge("inspect", "db.t", "--catalog", f"http://me:hunter2@{place}", "--json", expect=FAILED)
    assert run.names(f"no reply from http://{place}")
    assert "hunter2" not in run.stdout + run.stderr


def test_a_login_that_dredge_lacks_is_refused(site: Site, proxy: Proxy) -> None:
    assert site.run("inspect", *conf({"rest.auth.type": "entra"}), expect=REFUSED).names("rest.auth.type")
    assert not proxy.requests


def test_settings_from_a_file_and_extra_headers(site: Site, proxy: Proxy, tmp_path: Path) -> None:
    lines = {"token": TOKEN, "warehouse": warehouse_of(site), "header.X-Tenant": "blue"}
    (tmp_path / "secret.conf").write_text("".join(f"dredge.catalog.{k} {v}\n" for k, v in lines.items()))
    site.flags = ["--properties-file", "secret.conf"]
    site.run("inspect")
    assert {request.headers["x-tenant"] for request in proxy.requests} == {"blue"}


def test_nested_namespaces_and_odd_names(site: Site, tmp_path: Path) -> None:
    assert site.catalog
    names = [("db", level, "a/b?c=d #é") for level in ("x y", "x&y", "z")]
    for number, name in enumerate(names):
        site.catalog.create_namespace(name[:2])
        site.catalog.create_table(name, EVENTS, f"file://{tmp_path}/{number}")
    run = dredge("inspect", "db.*.*", "--catalog", site.name, *site.flags, "--json")
    assert len(run.report["tables"]) == len(names)


def sent_twice(request: Request, forward: Forward) -> Reply | None:
    forward(request)
    return forward(request)


@pytest.mark.parametrize(
    "fault",
    [
        drop_reply,
        answer_after_forwarding(502),
        answer_after_forwarding(499),
        answer_after_forwarding(200, "{"),
        sent_twice,
    ],
    ids=["no reply", "502", "499", "garbled", "sent twice"],
)
def test_a_commit_whose_reply_is_lost_is_found(site: Site, proxy: Proxy, fault: Fault) -> None:
    proxy.inject(COMMIT, fault, times=None)
    run = site.run("maintain", *NO_LEFTOVERS)
    assert proxy.count("POST") == run.total("commits") >= 2
    assert (site.rows(), len(site.files("*.parquet"))) == (batches(4), 1)


@pytest.mark.parametrize("fault", [drop_request, answer(503)], ids=["no reply", "503"])
def test_a_commit_that_is_not_found_may_still_land(site: Site, proxy: Proxy, fault: Fault) -> None:
    before = site.files()
    proxy.inject(COMMIT, fault)
    site.run("maintain", *NO_LEFTOVERS, expect=UNKNOWN)
    (request,) = filter(COMMIT, proxy.requests)
    assert before < site.files()

    late = site.catalog._session.post(proxy.url + request.target, request.body)
    assert late.status_code == 200
    assert (site.rows(), site.data_files()) == (batches(4), 1)


def test_a_throttled_commit_is_sent_again_and_a_forbidden_one_leaves_nothing(
    site: Site, proxy: Proxy
) -> None:
    before = site.files()
    proxy.inject(COMMIT, answer(429))
    proxy.inject(COMMIT, answer(403, json.dumps({"error": {"message": "read only\x1b[2J"}})))
    run = site.run("compact", expect=(FAILED, PARTIAL))
    assert run.names("read only")
    assert "\x1b" not in run.stderr
    assert site.files() == before


def test_a_lost_race_is_run_again(site: Site, proxy: Proxy) -> None:
    proxy.inject(COMMIT, first(lambda: site.load().append(events(4))))
    site.run("compact")
    assert proxy.count("POST") == 2
    assert (site.rows(), site.data_files()) == (batches(5), 2)


@pytest.mark.parametrize("ref", ["main", "audit"])
def test_expiry_yields_to_a_ref_that_moves_back(site: Site, proxy: Proxy, ref: str) -> None:
    oldest, *_, newest = (snapshot.snapshot_id for snapshot in site.load().snapshots())
    site.load().manage_snapshots().create_branch(newest, "audit").commit()
    proxy.inject(COMMIT, first(lambda: site.load().manage_snapshots().create_branch(oldest, ref).commit()))
    site.run("expire", *NO_HISTORY)
    table = site.load()
    assert table.refs()[ref].snapshot_id == oldest
    assert Rows.of(table.scan(snapshot_id=oldest).to_arrow()) == batches(1)


def test_files_are_released_by_what_the_server_kept(site: Site, proxy: Proxy) -> None:
    def keeping_the_oldest(request: Request, forward: Forward) -> Reply | None:
        body = json.loads(request.body)
        body["updates"] = [update for update in body["updates"] if update.get("snapshot-ids") != [oldest]]
        headers = {name: value for name, value in request.headers.items() if name != "content-length"}
        return forward(Request(request.method, request.target, headers, json.dumps(body).encode()))

    oldest = site.load().snapshots()[0].snapshot_id
    site.run("compact")
    proxy.inject(COMMIT, keeping_the_oldest)
    site.run("expire", *NO_HISTORY)
    assert len(site.files("*.parquet")) == 2
    assert Rows.of(site.load().scan(snapshot_id=oldest).to_arrow()) == batches(1)


def test_the_format_version_is_raised_and_version_3_compacts(site: Site) -> None:
    site.run("config", "--set", "format-version=3")
    site.run("maintain", *NO_HISTORY)
    table = site.load()
    # One commit gives the 40 rows their ids. Any new file takes a range too, though its rows keep theirs.
    assert (table.format_version, table.metadata.next_row_id) == (3, 80)
    assert (site.rows(), site.data_files()) == (batches(4), 1)


def test_a_neighbours_files_stay_and_finding_it_asks_for_no_credentials(site: Site, proxy: Proxy) -> None:
    assert site.catalog
    site.catalog.create_namespace(("db", "inner"))
    site.create(commits=0, table="closed")
    beside = {"write.data.path": f"{site.folder}/t/data"}
    guest = site.catalog.create_table("db.inner.guest", EVENTS, f"{site.folder}/guest", properties=beside)
    guest.append(events(0))
    proxy.inject(matching("GET", "/tables/closed"), answer(403), times=None)
    site.run("vacuum", *NO_LEFTOVERS, expect=(OK, REFUSED))
    assert Rows.of(guest.scan().to_arrow()) == batches(1)
    (load,) = filter(matching("GET", "/tables/guest"), proxy.requests)
    assert "x-iceberg-access-delegation" not in load.headers
