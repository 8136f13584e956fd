"""Requests to a REST catalog that AWS credentials sign, and requests to S3 that the catalog signs."""

import json
from dataclasses import replace

import pytest
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest

from servers.aws import KEYS, REGION, signed_for
from servers.catalogs import batches, conf, rest_site
from servers.minio import use_aws_environment
from servers.proxy import Reply, adding, answer, matching
from servers.rest import TOKEN
from support.cli import FAILED, NO_LEFTOVERS, REFUSED, dredge
from support.data import EVENTS, events

SIGN = matching("POST", "/sign")


@pytest.mark.parametrize(
    ("settings", "scope"),
    [
        ({"rest.sigv4-enabled": "true"}, (REGION, "execute-api")),
        (
            {"rest.auth.type": "sigv4", "rest.signing-name": "glue", "rest.signing-region": "eu-west-1"},
            ("eu-west-1", "glue"),
        ),
    ],
)
def test_botocore_accepts_every_signature(rest, rest_proxy, minio, bucket, tmp_path, home, settings, scope):
    def gateway(request, forward):
        if signed_for(request) != scope:
            return Reply(403)
        login = {"authorization": request.headers["original-authorization"]}
        return forward(replace(request, headers=request.headers | login))

    site = rest_site(rest, tmp_path)
    site.catalog.create_namespace(("db", "x y"))
    table = site.catalog.create_table(("db", "x y", "a/b=é~"), EVENTS, f"file://{tmp_path}/odd")
    for number in range(2):
        table.append(events(number))
    site.name = rest_proxy.url
    rest_proxy.inject(matching(), gateway, times=None)

    site.run("inspect", table="x y.*", expect=FAILED)
    site.run("maintain", *NO_LEFTOVERS, *conf(settings), table="x y.*")

    assert len(list(table.refresh().scan().plan_files())) == 1


def sign(request, _forward):
    """Signs as a catalog does, which sees no body but that of a bulk deletion."""
    if request.headers.get("authorization") != f"Bearer {TOKEN}":
        return Reply(401)
    asked = json.loads(request.body)
    assert ("body" in asked) == asked["uri"].endswith("?delete=")
    headers = {name: ",".join(values) for name, values in asked["headers"].items()}
    copy, auth = AWSRequest(asked["method"], asked["uri"], headers), S3SigV4Auth(KEYS, "s3", asked["region"])
    auth.payload = lambda _request: "UNSIGNED-PAYLOAD"
    auth.add_auth(copy)
    signed = {"uri": asked["uri"], "headers": {name: [value] for name, value in copy.headers.items()}}
    return Reply(200, json.dumps(signed).encode())


@pytest.fixture
def site(rest, rest_proxy, minio, bucket, tmp_path, home, monkeypatch):
    """Two commits on S3. dredge has no keys."""
    site = rest_site(rest, tmp_path, bucket, minio.iceberg_properties())
    site.create(commits=2)
    site.name = rest_proxy.url
    use_aws_environment(monkeypatch, {"AWS_ENDPOINT_URL": minio.endpoint, "AWS_REGION": REGION})
    return site


def vend(rest, site, fields):
    rest.vend(site.catalog.properties["warehouse"], fields)


@pytest.mark.parametrize(
    ("fields", "endpoint"),
    [
        ({"config": {"s3.remote-signing-enabled": "true"}}, "/v1/aws/s3/sign"),
        ({"config": {"s3.signer": "S3V4RestSigner", "s3.signer.endpoint": "own/sign"}}, "/own/sign"),
        ({"remote-signing-config": {"properties": {"a": "b"}}}, "/namespaces/db/tables/t/sign"),
    ],
)
def test_the_catalog_signs_every_request(site, rest, rest_proxy, minio, fields, endpoint):
    vend(rest, site, fields)
    rest_proxy.inject(SIGN, answer(503))
    rest_proxy.inject(SIGN, sign, times=None)
    site.run("maintain", *NO_LEFTOVERS)
    assert all(request.target.endswith(endpoint) for request in filter(SIGN, rest_proxy.requests))
    vend(rest, site, {})
    assert (len(minio.keys(f"{site.folder}/t/data")), site.rows()) == (1, batches(2))


def test_a_server_that_lists_the_tables_own_endpoint_is_asked_there(site, rest, rest_proxy):
    listed = {"endpoints": ["POST /v1/{prefix}/namespaces/{namespace}/tables/{table}/sign"]}
    vend(rest, site, {"config": {"s3.remote-signing-enabled": "true"}})
    rest_proxy.inject(matching("GET", "/config"), adding(listed))
    rule = rest_proxy.inject(matching("POST", "/tables/t/sign"), sign, times=None)
    site.run("inspect")
    assert rule.hits


def test_a_request_that_the_catalog_does_not_sign_is_named(site, rest, rest_proxy, minio):
    vend(rest, site, {"config": {"s3.remote-signing-enabled": "true"}})
    before = minio.keys(site.folder)
    rest_proxy.inject(lambda request: SIGN(request) and b'"PUT"' in request.body, answer(403), times=None)
    rest_proxy.inject(SIGN, sign, times=None)
    assert site.run("compact", expect=FAILED).names("did not sign the request")
    assert minio.keys(site.folder) == before


def test_a_table_by_path_has_no_signer(s3_delta):
    run = dredge("inspect", s3_delta.location, "--conf", "s3.remote-signing-enabled=true", expect=REFUSED)
    assert "--catalog" in run.stderr
