"""An Iceberg REST catalog: Iceberg's own handlers, over Java's JdbcCatalog."""

import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import pytest
from pyiceberg.catalog.rest import RestCatalog

from servers.process import LOOPBACK, free_port, is_listening, jars, java, running
from servers.proxy import Proxy, proxy_to

# It never expires, unlike the tokens that the credential buys.
TOKEN = "static-token-for-the-tests"
CREDENTIAL = "dredge:s3cr&t=for/the+tests"


@dataclass(frozen=True)
class RestServer:
    port: int

    @property
    def uri(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    def mount(self, properties: Mapping[str, str]) -> str:
        """Serves a JdbcCatalog with these properties, and gives the warehouse that leads clients to it."""
        warehouse = f"w{uuid.uuid4().hex[:8]}"
        self._post(f"/mount/{warehouse}", dict(properties))
        return warehouse

    def vend(self, warehouse: str, fields: Mapping[str, object]) -> None:
        """Adds `config` or `storage-credentials` to each table that a client loads, if it asks for them."""
        self._post(f"/vend/{warehouse}", dict(fields))

    def expire_tokens(self, expires_in: int = 3600) -> None:
        """New ones will claim to last that many seconds."""
        self._post("/expire-tokens", expires_in)

    def catalog(self, warehouse: str, **properties: str) -> RestCatalog:
        return RestCatalog("rest", uri=self.uri, warehouse=warehouse, token=TOKEN, **properties)

    def _post(self, path: str, body: object) -> None:
        with closing(HTTPConnection(LOOPBACK, self.port)) as connection:
            connection.request("POST", path, json.dumps(body))
            reply = connection.getresponse()
            assert reply.status == 200, reply.read()


@pytest.fixture(scope="session")
def rest(tmp_path_factory: pytest.TempPathFactory) -> Iterator[RestServer]:
    server, folder = RestServer(free_port()), tmp_path_factory.mktemp("rest")
    source, options = Path(__file__).with_name("RestCatalog.java"), [f"-Djava.io.tmpdir={folder}"]
    command = java(source, jars("rest"), server.port, TOKEN, CREDENTIAL, options=options)
    with running(command, folder / "rest.log") as process:
        process.wait_until(lambda: is_listening(server.port), "REST catalog")
        yield server


@pytest.fixture
def rest_proxy(rest: RestServer) -> Iterator[Proxy]:
    with proxy_to(rest.port) as proxy:
        yield proxy
