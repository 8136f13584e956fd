"""A real Kafka broker, which is its own KRaft controller."""

import struct
import subprocess
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest
from confluent_kafka import KafkaException, Producer, TopicCollection, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic, OffsetSpec

from servers.process import JDK, LOOPBACK, free_port, is_listening, jars, running, wait_until
from servers.tls import certificate

USER, PASSWORD = "dredge", "only-for-the-tests"
_SECONDS = 300

_PROPERTIES = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@{host}:{controller}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://{host}:{plain},SASL_SSL://{host}:{secured},CONTROLLER://{host}:{controller}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
sasl.enabled.mechanisms=PLAIN
ssl.keystore.type=PEM
ssl.keystore.location={key_store}
listener.name.sasl_ssl.plain.sasl.jaas.config=\
org.apache.kafka.common.security.plain.PlainLoginModule required user_{user}="{password}";
log.dirs={folder}
auto.create.topics.enable=false
broker.session.timeout.ms=300000
log.cleaner.dedupe.buffer.size=2000000
log.index.size.max.bytes=1048576
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
"""


@dataclass(frozen=True)
class Kafka:
    brokers: str
    # SASL/PLAIN for USER, over TLS with this certificate.
    secured_brokers: str
    certificate: Path

    def _settings(self) -> dict[str, object]:
        return {"bootstrap.servers": self.brokers, "enable.metrics.push": False, "log_level": 0}

    @cached_property
    def admin(self) -> AdminClient:
        return AdminClient(self._settings())

    def producer(self, **settings: object) -> Producer:
        named = {name.replace("_", "."): value for name, value in settings.items()}
        return Producer(self._settings() | {"queue.buffering.max.messages": 0} | named)

    def new_topic(self, partitions: int = 1, name: str | None = None) -> str:
        name = name or f"topic-{uuid.uuid4().hex[:8]}"
        self.admin.create_topics([NewTopic(name, partitions)], request_timeout=_SECONDS)[name].result()
        self._wait_for(name, partitions)
        return name

    def grow_topic(self, name: str, partitions: int) -> None:
        self.admin.create_partitions([NewPartitions(name, partitions)])[name].result()
        self._wait_for(name, partitions)

    def remake_topic(self, name: str) -> None:
        self.admin.delete_topics([name])[name].result()
        wait_until(lambda: name not in self.admin.list_topics().topics, "the topic to go")
        self.new_topic(name=name)

    def topic_id(self, name: str) -> str:
        found = self.admin.describe_topics(TopicCollection([name]))[name].result().topic_id
        return struct.pack(">qq", found.get_most_significant_bits(), found.get_least_significant_bits()).hex()

    def end_offset(self, name: str, partition: int) -> int:
        wanted = {TopicPartition(name, partition): OffsetSpec.latest()}
        (end,) = self.admin.list_offsets(wanted, request_timeout=2).values()
        return int(end.result().offset)

    def delete_before(self, name: str, partition: int, offset: int) -> None:
        (done,) = self.admin.delete_records([TopicPartition(name, partition, offset)]).values()
        done.result()

    def produce(
        self, topic: str, values: Iterable[bytes | str | None], partitions: Iterable[int] = (0,)
    ) -> None:
        """Deals the values out to the partitions in turn."""
        producer, turns, failures = (
            self.producer(enable_idempotence=True, delivery_report_only_error=True),
            list(partitions),
            [],
        )
        for number, value in enumerate(values):
            producer.produce(
                topic,
                value,
                partition=turns[number % len(turns)],
                on_delivery=lambda error, _: failures.append(error),
            )
        assert producer.flush(_SECONDS) == 0
        assert not any(failures)

    def _wait_for(self, name: str, partitions: int) -> None:
        def has_leaders() -> bool:
            with suppress(KafkaException):
                self.admin.list_topics(name, timeout=2)  # Renews the client's own list of partitions.
                return all(self.end_offset(name, number) >= 0 for number in range(partitions))
            return False

        wait_until(has_leaders, f"the partitions of {name}")


@contextmanager
def running_kafka(folder: Path) -> Iterator[Kafka]:
    ports = {name: free_port() for name in ("plain", "secured", "controller")}
    properties, key_store = folder / "server.properties", folder / "key-store.pem"
    public, private = certificate(folder, "kafka")
    key_store.write_text(private.read_text() + public.read_text())
    properties.write_text(
        _PROPERTIES.format(
            host=LOOPBACK, user=USER, password=PASSWORD, folder=folder / "data", key_store=key_store, **ports
        )
    )
    options = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m", "-Djava.net.preferIPv4Stack=true"]
    java = [JDK / "bin/java", *options, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", jars("kafka")]
    formatting = [
        "kafka.tools.StorageTool",
        "format",
        "--cluster-id",
        "dredge-tests-cluster-A",
        "--config",
        properties,
    ]
    formatted = subprocess.run([*java, *formatting], capture_output=True, text=True, check=False)
    assert formatted.returncode == 0, formatted.stdout + formatted.stderr
    with running([*java, "kafka.Kafka", properties], folder / "kafka.log") as process:
        process.wait_until(lambda: is_listening(ports["plain"]) and is_listening(ports["secured"]), "Kafka")
        yield Kafka(f"{LOOPBACK}:{ports['plain']}", f"{LOOPBACK}:{ports['secured']}", public)


@pytest.fixture(scope="session")
def kafka(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Kafka]:
    with running_kafka(tmp_path_factory.mktemp("kafka")) as broker:
        yield broker
