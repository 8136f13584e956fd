"""Random kills on each store, in both formats. './dev soak' makes the run long."""

import math
import os
from dataclasses import dataclass
from itertools import product

import deltalake
import pyarrow as pa
import pytest
from deltalake.exceptions import CommitFailedError
from fsspec.implementations.webhdfs import WebHDFS
from pyiceberg.exceptions import CommitFailedException, ValidationException
from pyiceberg.io.fsspec import FsspecFileIO

from servers.catalogs import Site, glue_site, hadoop_site, sqlite_site
from servers.process import LOOPBACK
from servers.soak import Soak
from support.data import EVENTS
from support.rows import without_views

PLACES = [*product(["delta", "iceberg"], ["local", "minio", "hdfs"]), ("iceberg", "glue")]
KILLS = math.ceil(int(os.environ.get("DREDGE_SOAK_KILLS", "56")) / len(PLACES))


def wins(write, *lost):
    try:
        write()
    except lost:
        return False
    return True


@dataclass
class DeltaSubject:
    location: str
    storage: dict[str, str]

    def arguments(self, command, *flags):
        return [command, self.location, "--json", *flags]

    def open(self):
        return deltalake.DeltaTable(self.location, storage_options=self.storage)

    def append(self, rows):
        return wins(lambda: deltalake.write_deltalake(self.open(), rows, mode="append"), CommitFailedError)

    def delete(self, where):
        return wins(lambda: self.open().delete(where), CommitFailedError)

    def read(self):
        result = deltalake.QueryBuilder().register("t", self.open()).execute("select * from t")
        return without_views(pa.RecordBatchReader.from_stream(result).read_all())


@dataclass
class IcebergSubject:
    site: Site
    lost = (CommitFailedException, ValidationException, FileExistsError)

    def arguments(self, command, *flags):
        return self.site.arguments(command, *flags)

    def append(self, rows):
        return wins(lambda: self.site.load().append(rows), *self.lost)

    def delete(self, where):
        return wins(lambda: self.site.load().delete(where), *self.lost)

    def read(self):
        return self.site.load().scan().to_arrow()


class WebHdfsIO(FsspecFileIO):
    """PyIceberg's own way to HDFS needs Hadoop's native library."""

    def _get_fs(self, *_):
        return WebHDFS(LOOPBACK, int(self.properties["webhdfs.port"]), user="soak")


def place(store, request, tmp_path, monkeypatch):
    """A folder, with the settings of delta-rs and of PyIceberg for it."""
    if store == "local":
        return str(tmp_path), {}, None
    if store in ("minio", "glue"):
        minio = request.getfixturevalue("minio")
        return request.getfixturevalue("bucket"), minio.storage_options(), minio.iceberg_properties()
    hdfs = request.getfixturevalue("hdfs")
    for name, value in (hdfs.env | {"HADOOP_USER_NAME": "soak", "no_proxy": "*"}).items():
        monkeypatch.setenv(name, value)
    io = {"py-io-impl": f"{__name__}.WebHdfsIO", "webhdfs.port": str(hdfs.http_ports[hdfs.active])}
    return f"hdfs://ns{hdfs.new_path()}", {}, io


@pytest.mark.parametrize(("table_format", "store"), PLACES)
def test_no_row_is_lost_doubled_or_changed(table_format, store, request, tmp_path, monkeypatch):
    folder, for_delta, for_iceberg = place(store, request, tmp_path, monkeypatch)
    if table_format == "delta":
        subject = DeltaSubject(f"{folder}/t", for_delta)
        deltalake.DeltaTable.create(subject.location, EVENTS, storage_options=for_delta)
    else:
        if store == "glue":
            site = glue_site(request.getfixturevalue("aws"), folder, for_iceberg)
        else:
            site = sqlite_site(tmp_path, folder, for_iceberg) if for_iceberg else hadoop_site(tmp_path)
        site.create(commits=0)
        subject = IcebergSubject(site)

    counts = Soak(subject, KILLS, request.node.name).run()

    assert counts["kills"] >= KILLS and counts["commits"] > 0
    # A short run may end before any file is old enough.
    assert counts["files deleted"] > 0 or KILLS < 100
    print(dict(counts))
