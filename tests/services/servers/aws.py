"""moto as Glue and DynamoDB, behind the checks that AWS makes and moto does not."""

import json
import re
import sys
import threading
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import boto3
import botocore.session
import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.validate import ParamValidator

from servers.minio import Minio
from servers.process import LOOPBACK, free_port, is_listening, running
from servers.proxy import Fault, Match, Proxy, Reply, Request, proxy_to

# The same keys as for S3, so that one set of variables serves both.
KEYS = Credentials(Minio.access_key, Minio.secret_key)
REGION = Minio.region
_PROOF = re.compile(
    r"AWS4-HMAC-SHA256 Credential=(.+?)/\d+/(.+?)/(.+?)/.*SignedHeaders=(.+?), ?Signature=(\w+)"
)
_PAGED = {"GetDatabases": "DatabaseList", "GetTables": "TableList"}


def signed_for(request: Request) -> tuple[str, str] | None:
    """The region and the service, if botocore finds that KEYS signed the request."""
    proof = _PROOF.fullmatch(request.headers.get("authorization", ""))
    if not proof or proof[1] != KEYS.access_key:
        return None
    headers = {name: request.headers[name] for name in proof[4].split(";")}
    copy = AWSRequest(request.method, f"http://{headers['host']}{request.target}", headers, request.body)
    copy.context["timestamp"] = headers["x-amz-date"]
    auth = SigV4Auth(KEYS, proof[3], proof[2])
    signature = auth.signature(auth.string_to_sign(copy, auth.canonical_request(copy)), copy)
    return (proof[2], proof[3]) if signature == proof[5] else None


def operation(name: str, part_of_body: str = "") -> Match:
    return lambda r: (
        r.headers.get("x-amz-target", "").endswith(f".{name}") and part_of_body in r.body.decode()
    )


def _failure(name: str, message: str = "injected", status: int = 400) -> Reply:
    return Reply(status, json.dumps({"__type": name, "message": message}).encode())


def exception(name: str, status: int = 400) -> Fault:
    return lambda _request, _forward: _failure(name, status=status)


@dataclass(frozen=True)
class Aws:
    port: int

    @property
    def endpoint(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    def through(self, proxy: Proxy) -> Self:
        return replace(self, port=proxy.port)

    def client(self, service: str) -> Any:
        session = boto3.Session(KEYS.access_key, KEYS.secret_key, region_name=REGION)
        return session.client(service, endpoint_url=self.endpoint)

    def glue_properties(self) -> dict[str, str]:
        return {
            "glue.endpoint": self.endpoint,
            "glue.region": REGION,
            "glue.access-key-id": KEYS.access_key,
            "glue.secret-access-key": KEYS.secret_key,
        }

    def new_lock_table(self, name: str = "") -> str:
        name = name or f"locks-{uuid.uuid4().hex[:8]}"
        keys = {"tablePath": "HASH", "fileName": "RANGE"}
        self.client("dynamodb").create_table(
            TableName=name,
            KeySchema=[{"AttributeName": key, "KeyType": kind} for key, kind in keys.items()],
            AttributeDefinitions=[{"AttributeName": key, "AttributeType": "S"} for key in keys],
            BillingMode="PAY_PER_REQUEST",
        )
        return name

    def clear(self) -> None:
        """Drops every database of Glue, so that a search for a table's neighbours stays short."""
        glue = self.client("glue")
        for page in list(glue.get_paginator("get_databases").paginate()):
            for database in page["DatabaseList"]:
                glue.delete_database(Name=database["Name"])


@pytest.fixture(scope="session")
def aws(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Aws]:
    server, modules = Aws(free_port()), [Path(__file__).parents[1], Path(__file__).parents[2] / "e2e"]
    env = {"PYTHONPATH": ":".join(map(str, modules))}
    with running(
        [sys.executable, "-m", __name__, server.port], tmp_path_factory.mktemp("aws") / "log", env
    ) as child:
        child.wait_until(lambda: is_listening(server.port), "moto")
        yield server


@pytest.fixture
def aws_proxy(aws: Aws) -> Iterator[Proxy]:
    with proxy_to(aws.port) as proxy:
        yield proxy


class _StrictMoto:
    """It checks signatures, the shape of each input and Glue's `VersionId`, and lists in pages of two."""

    def __init__(self) -> None:
        from moto.server import create_backend_app

        self._apps = {service: create_backend_app(service).test_client() for service in ("glue", "dynamodb")}
        self._model = cache(botocore.session.get_session().get_service_model)
        # moto checks a condition and then writes, with no lock of its own.
        self._lock = threading.Lock()

    def __call__(self, request: Request, _forward: object) -> Reply:
        scope = signed_for(request)
        if not scope:
            return _failure(
                "InvalidSignatureException", "The signature does not match.\n" + str(request.headers)
            )
        service, name, body = (
            scope[1],
            request.headers["x-amz-target"].partition(".")[2],
            json.loads(request.body),
        )
        with self._lock:
            report = ParamValidator().validate(body, self._model(service).operation_model(name).input_shape)
            if report.has_errors():
                return _failure("ValidationException", report.generate_report())
            if service == "glue" and name == "UpdateTable" and self._is_stale(request, body):
                return _failure("ConcurrentModificationException", "Update table failed.")
            reply = self._call(service, request.headers, body)
        if name not in _PAGED or reply.status != 200:
            return reply
        start, items = int(body.get("NextToken", 0)), json.loads(reply.body)[_PAGED[name]]
        more = {"NextToken": str(start + 2)} if len(items) > start + 2 else {}
        return Reply(200, json.dumps({_PAGED[name]: items[start : start + 2], **more}).encode())

    def _is_stale(self, request: Request, update: dict[str, Any]) -> bool:
        name = {"DatabaseName": update["DatabaseName"], "Name": update["TableInput"]["Name"]}
        reply = self._call("glue", request.headers | {"x-amz-target": "AWSGlue.GetTable"}, name)
        return reply.status == 200 and update.get("VersionId") not in (
            None,
            json.loads(reply.body)["Table"]["VersionId"],
        )

    def _call(self, service: str, headers: dict[str, str], body: object) -> Reply:
        headers = {name: value for name, value in headers.items() if name != "content-length"}
        reply = self._apps[service].post("/", data=json.dumps(body), headers=headers)
        return Reply(reply.status_code, reply.data, {k.lower(): v for k, v in reply.headers})


if __name__ == "__main__":
    front = Proxy(server_port=0, port=int(sys.argv[1]))
    front.exchange = _StrictMoto()
    front.serve_forever()
