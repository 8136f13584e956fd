"""A highly available HDFS cluster: two name nodes behind the nameservice `ns`, and one data node."""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from xml.sax.saxutils import escape

import pytest

from servers.dialogue import Dialogue
from servers.process import LOOPBACK, free_port, jars, java, running

# Entries in a page of a listing.
PAGE = 20
BLOCK_SIZE = 4 << 20

_CLIENT = {
    "dfs.nameservices": "ns",
    "dfs.ha.namenodes.ns": "nn0,nn1",
    "dfs.client.failover.proxy.provider.ns": "org.apache.hadoop.hdfs.server.namenode.ha."
    "ConfiguredFailoverProxyProvider",
    "dfs.replication": "1",
    "dfs.blocksize": str(BLOCK_SIZE),
    # Java's clients pause for 400 ms and more by default.
    "dfs.client.failover.sleep.base.millis": "50",
    "dfs.client.failover.sleep.max.millis": "2000",
    "dfs.client.failover.max.attempts": "60",
    "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": "5",
    "dfs.client.block.write.locateFollowingBlock.retries": "14",
}
_SERVER = {
    "dfs.ls.limit": str(PAGE),
    "fs.trash.interval": "1440",
    "dfs.heartbeat.interval": "1",
    "dfs.namenode.heartbeat.recheck-interval": "600000",
    "dfs.namenode.redundancy.considerLoad": "false",
    "dfs.ha.standby.checkpoints": "false",
    "dfs.ha.log-roll.period": "-1",
    "dfs.datanode.scan.period.hours": "-1",
    "hadoop.security.group.mapping": "org.apache.hadoop.security.NullGroupsMapping",
}


def write_site(file: Path, settings: Mapping[str, str]) -> Path:
    properties = "".join(
        f"  <property><name>{name}</name><value>{escape(value)}</value></property>\n"
        for name, value in settings.items()
    )
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f'<?xml version="1.0"?>\n<configuration>\n{properties}</configuration>\n')
    return file


class Hdfs:
    """Paths here have no scheme. Files move by Hadoop's own protocol, and not by WebHDFS."""

    dialogue: Dialogue

    def __init__(self, folder: Path, host: str, kerberos: Mapping[str, str]) -> None:
        self.rpc_ports = [free_port(), free_port()]
        self.http_ports = [free_port(), free_port()]
        self.active = 0
        # What a client needs to reach hdfs://ns/.
        self.settings = {**_CLIENT, **kerberos}
        self._core = {
            "fs.defaultFS": "hdfs://ns",
            **{k: v for k, v in kerberos.items() if k.startswith("hadoop.")},
        }
        if kerberos:
            self._core["hadoop.security.authentication"] = "kerberos"
        for node in range(2):
            self.settings[f"dfs.namenode.rpc-address.ns.nn{node}"] = f"{host}:{self.rpc_ports[node]}"
            self.settings[f"dfs.namenode.http-address.ns.nn{node}"] = f"{host}:{self.http_ports[node]}"
        self.conf_dir = folder / "conf"
        self.env = self.write_conf(self.conf_dir)

    def write_conf(self, folder: Path, changes: Mapping[str, str] | None = None) -> dict[str, str]:
        """Gives the environment that names the folder."""
        write_site(folder / "core-site.xml", self._core)
        write_site(folder / "hdfs-site.xml", {**self.settings, **(changes or {})})
        return {"HADOOP_CONF_DIR": str(folder)}

    def command(self, *words: object) -> None:
        """See Hdfs.java."""
        failure = self.dialogue.ask("\t".join(map(str, words)))
        assert not failure, f"{words}: {failure}"

    def new_path(self) -> str:
        return f"/tests/{uuid.uuid4().hex[:12]}"

    def upload(self, local: Path, path: str) -> None:
        """A file or a folder, with its files' times."""
        self.command("upload", local, path)

    def download(self, path: str, local: Path) -> Path:
        self.command("download", path, local)
        return local

    def fail_over(self) -> None:
        self.command("standby", self.active)
        self._promote_standby()

    @contextmanager
    def active_stopped(self) -> Iterator[None]:
        """The other name node takes over. The stopped one comes back as the standby."""
        stopped = self.active
        self.command("stop", stopped)
        try:
            self._promote_standby()
            yield
        finally:
            self.command("start", stopped)

    def _promote_standby(self) -> None:
        self.active = 1 - self.active
        self.command("active", self.active)


@contextmanager
def running_hdfs(
    folder: Path,
    host: str = LOOPBACK,
    kerberos: Mapping[str, str] | None = None,
    env: Mapping[str, str] | None = None,
) -> Iterator[Hdfs]:
    cluster = Hdfs(folder, host, kerberos or {})
    sites = [*cluster.conf_dir.iterdir(), write_site(folder / "server-site.xml", _SERVER)]
    source = Path(__file__).with_name("Hdfs.java")
    # WebHDFS's Jersey defines classes by reflection.
    options = ["--add-opens=java.base/java.lang=ALL-UNNAMED", f"-Djava.io.tmpdir={folder}"]
    command = java(source, jars("hdfs"), *sites, options=options)
    with running(command, folder / "hdfs.log", {"LC_ALL": "C.UTF-8", **(env or {})}) as process:
        cluster.dialogue = Dialogue(process)
        cluster.command("mkdir", "/tests", "nobody", "777")
        yield cluster


@pytest.fixture(scope="session")
def hdfs(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Hdfs]:
    with running_hdfs(tmp_path_factory.mktemp("hdfs")) as cluster:
        yield cluster
