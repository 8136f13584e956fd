"""A real Hive Metastore on Derby."""

import os
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

import pyspark
import pytest
from hive_metastore import ttypes
from hive_metastore.ThriftHiveMetastore import Client
from pyiceberg.catalog.hive import HiveCatalog
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport

from servers.hdfs import write_site
from servers.process import LOOPBACK, free_port, is_listening, jars, java, running, wait_until

SPARK_JARS = Path(pyspark.__file__).parent / "jars"
PROTECTIONS = ("authentication", "integrity", "privacy")

_SETTINGS = {
    "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
    "javax.jdo.option.ConnectionDriverName": "org.apache.derby.iapi.jdbc.AutoloadedDriver",
    "datanucleus.connectionPoolingType": "HikariCP",
    "datanucleus.schema.autoCreateAll": "true",
    "hive.metastore.schema.verification": "false",
    # Iceberg's types change in ways that Hive's would not.
    "hive.metastore.disallow.incompatible.col.type.changes": "false",
}
_HIVE_4 = {
    "javax.jdo.option.ConnectionDriverName": "org.apache.derby.jdbc.EmbeddedDriver",
    "metastore.thrift.bind.host": LOOPBACK,
    # The defaults need Hive's query engine, or tables that are not made here.
    "metastore.expression.proxy": "org.apache.hadoop.hive.metastore.DefaultPartitionExpressionProxy",
    "metastore.task.threads.always": "org.apache.hadoop.hive.metastore.events.EventCleanerTask",
    "metastore.housekeeping.threads.on": "false",
    "metastore.compactor.initiator.on": "false",
    "metastore.compactor.cleaner.on": "false",
}


class _Client(Client):
    """Thrift's exceptions are immutable, and so cannot pass through `contextmanager`."""

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._iprot.trans.close()


@dataclass(frozen=True)
class Metastore:
    warehouse: str
    port: int = field(default_factory=free_port)
    # Only Hive 2.3 serves these. Without Kerberos, the ports for SASL turn everybody down.
    framed_port: int = field(default_factory=free_port)
    sasl_ports: dict[str, int] = field(default_factory=lambda: {name: free_port() for name in PROTECTIONS})
    has_kerberos: bool = False

    @property
    def uri(self) -> str:
        """For the programs under test. The tests' own clients always use the plain port."""
        return f"thrift://{LOOPBACK}:{self.sasl_ports['authentication'] if self.has_kerberos else self.port}"

    def client(self) -> _Client:
        """The bare Thrift interface, for a `with` block."""
        transport = TBufferedTransport(TSocket(LOOPBACK, self.port))
        transport.open()
        return _Client(TBinaryProtocol(transport))

    def catalog(self, **properties: str) -> HiveCatalog:
        return HiveCatalog(
            "hive",
            **{"uri": f"thrift://{LOOPBACK}:{self.port}", "hive.hive2-compatible": "true", **properties},
        )

    def new_database(self, warehouse: str = "") -> str:
        name = f"db_{uuid.uuid4().hex[:8]}"
        with self.client() as client:
            client.create_database(
                ttypes.Database(name=name, locationUri=f"{warehouse or self.warehouse}/{name}.db")
            )
        return name

    def entry(self, name: str) -> ttypes.Table:
        """What the metastore holds for `db.table`."""
        with self.client() as client:
            return client.get_table_req(ttypes.GetTableRequest(*name.split("."))).table

    def add_hive_table(self, name: str, **fields: object) -> None:
        """A table of text files, unless `fields` say otherwise."""
        database, table = name.split(".")
        storage = ttypes.StorageDescriptor(
            cols=[ttypes.FieldSchema("id", "bigint")], serdeInfo=ttypes.SerDeInfo(parameters={})
        )
        defaults = {"sd": storage, "partitionKeys": [], "parameters": {}, "tableType": "MANAGED_TABLE"}
        with self.client() as client:
            client.create_table(ttypes.Table(table, database, "someone", **(defaults | fields)))

    def set_parameters(self, name: str, parameters: Mapping[str, str]) -> None:
        """In the metastore alone."""
        entry = self.entry(name)
        entry.parameters |= parameters
        environment = ttypes.EnvironmentContext({"DO_NOT_UPDATE_STATS": "true"})
        with self.client() as client:
            client.alter_table_with_environment_context(entry.dbName, entry.tableName, entry, environment)

    def locks(self, name: str) -> list[ttypes.ShowLocksResponseElement]:
        with self.client() as client:
            return client.show_locks(ttypes.ShowLocksRequest(*name.split("."))).locks

    def is_awaited(self, name: str) -> bool:
        return any(lock.state == ttypes.LockState.WAITING for lock in self.locks(name))

    def lock(self, name: str) -> int:
        """Waits its turn."""
        table = ttypes.LockComponent(ttypes.LockType.EXCLUSIVE, ttypes.LockLevel.TABLE, *name.split("."))
        with self.client() as client:
            number = client.lock(ttypes.LockRequest([table], user="rival", hostname="elsewhere")).lockid
            check = ttypes.CheckLockRequest(number)
            wait_until(lambda: client.check_lock(check).state == ttypes.LockState.ACQUIRED, "a lock")
        return number

    def unlock(self, *numbers: int) -> None:
        with self.client() as client:
            for number in numbers:
                client.unlock(ttypes.UnlockRequest(number))

    def expire_locks(self, name: str) -> None:
        """As the metastore does after five minutes without a heartbeat."""
        self.unlock(*(lock.lockid for lock in self.locks(name)))


def without_snapshot_parameters(entry: ttypes.Table) -> ttypes.Table:
    """What maintenance must leave as it is."""
    moving = ("metadata_location", "previous_metadata_location", "current-", "snapshot-count", "dredge.")
    counts = ("numFiles", "numRows", "totalSize")
    entry.parameters = {
        key: value for key, value in entry.parameters.items() if not key.startswith(moving + counts)
    }
    return entry


def _make_tables(metastore: Metastore) -> None:
    """The metastore makes its own tables at their first use, which deadlocks Derby if clients race."""
    database = metastore.new_database()
    metastore.add_hive_table(f"{database}.first")
    metastore.set_parameters(f"{database}.first", {"altered": "true"})


@contextmanager
def _started(
    metastore: Metastore,
    folder: Path,
    source: str,
    class_path: Sequence[object],
    settings: Mapping[str, str],
    env: Mapping[str, str] | None = None,
) -> Iterator[Metastore]:
    write_site(
        folder / "conf/hive-site.xml", {**settings, "hive.metastore.warehouse.dir": metastore.warehouse}
    )
    command = java(
        Path(__file__).with_name(source),
        os.pathsep.join(map(str, (folder / "conf", *class_path))),
        *(metastore.port, metastore.framed_port, *metastore.sasl_ports.values()),
    )
    with running(command, folder / "metastore.log", env) as process:
        process.wait_until(lambda: is_listening(metastore.port), "metastore")
        _make_tables(metastore)
        yield metastore


@contextmanager
def running_metastore(
    folder: Path,
    warehouse: str | None = None,
    hadoop_conf: Path | None = None,
    kerberos: Mapping[str, str] | None = None,
    env: Mapping[str, str] | None = None,
) -> Iterator[Metastore]:
    """Hive 2.3, from pyspark's jars. A warehouse on HDFS needs that cluster's `hadoop_conf` folder."""
    metastore = Metastore(warehouse or f"file:{folder}/warehouse", has_kerberos=bool(kerberos))
    class_path = (hadoop_conf or folder, SPARK_JARS / "*")
    with _started(metastore, folder, "Metastore.java", class_path, {**_SETTINGS, **(kerberos or {})}, env):
        yield metastore


@pytest.fixture(scope="session")
def metastore4(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Metastore]:
    folder = tmp_path_factory.mktemp("metastore4")
    metastore = Metastore(f"file:{folder}/warehouse")
    class_path = (jars("hive4"), jars("hdfs"), *SPARK_JARS.glob("commons-*"))

    def get_table(client: Client, dbname: str, tbl_name: str) -> ttypes.Table:
        """PyIceberg calls this, and Hive 4.0.1 dropped it."""
        return client.get_table_req(ttypes.GetTableRequest(dbname, tbl_name)).table

    with (
        _started(metastore, folder, "Metastore4.java", class_path, _SETTINGS | _HIVE_4),
        mock.patch.object(Client, "get_table", get_table),
    ):
        yield metastore


@pytest.fixture(scope="session")
def metastore(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Metastore]:
    """Its warehouse is on local disk."""
    with running_metastore(tmp_path_factory.mktemp("metastore")) as server:
        yield server
