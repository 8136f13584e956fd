"""Keys with a doubled slash, which Iceberg's Java client writes when a table's location ends in a slash."""

import base64
import hashlib
import io
import json
import re
from dataclasses import replace

import pytest
from pyiceberg.io import FileIO, InputFile, OutputFile
from pyiceberg.table.locations import LocationProvider

from servers.catalogs import batches, sql_site
from servers.minio import Minio
from servers.proxy import Forward, Reply, Request, matching
from support.cli import NO_LEFTOVERS
from support.data import events

# MinIO rejects a key with an empty or a dotted part, so a proxy stores such parts under these names.
STAND_INS = {"": "EMPTY", ".": "DOT"}
ORPHAN = "00000-0-0e3f4a52-9d1c-4c57-8a55-0123456789ab.parquet"


def stored(key: str) -> str:
    return re.sub(r"(?<=/)\.?(?=/)", lambda part: STAND_INS[part[0]], key)


def shown(text: str) -> str:
    return text.replace("EMPTY", "").replace("DOT", ".")


def as_aws(request: Request, forward: Forward) -> Reply | None:
    """The bucket is public, as the signature does not survive."""
    target, body = stored(request.target.replace("%2F", "/")), request.body
    headers = {k: v for k, v in request.headers.items() if not k.startswith(("auth", "x-amz", "content-l"))}
    if "delete=" in target:
        body = stored(body.decode()).encode()
        headers["content-md5"] = base64.b64encode(hashlib.md5(body).digest()).decode()
    reply = forward(Request(request.method, target, headers, body))
    if reply and "list-type" in target:
        return replace(reply, body=shown(reply.body.decode()).encode())
    return reply


class Object(InputFile, OutputFile):
    """Keeps a doubled slash, unlike Arrow's client."""

    server: Minio

    @property
    def place(self) -> str:
        return "s3://" + stored(self.location.removeprefix("s3://"))

    def __len__(self) -> int:
        return len(self.server.get(self.place))

    def exists(self) -> bool:
        return self.server.request("HEAD", self.place.removeprefix("s3://")).status == 200

    def open(self, seekable: bool = True) -> io.BytesIO:
        return io.BytesIO(self.server.get(self.place))

    def to_input_file(self) -> InputFile:
        return self

    def create(self, overwrite: bool = False) -> io.BytesIO:
        class Upload(io.BytesIO):
            def close(upload) -> None:
                if not upload.closed:
                    self.server.put(self.place, upload.getvalue())
                super().close()

        return Upload()


class ExactKeys(FileIO):
    def new_input(self, location: str) -> InputFile:
        return Object(location)

    def new_output(self, location: str) -> OutputFile:
        return Object(location)

    def delete(self, location: object) -> None:
        raise AssertionError("only dredge deletes")


class Lake:
    def __init__(self, minio: Minio, site) -> None:
        self.minio, self.site, self.root = minio, site, f"{site.folder}/t"

    def objects(self) -> set[str]:
        return {shown(key) for key in self.minio.keys(self.root)}

    def put(self, *keys: str) -> None:
        for key in keys:
            self.minio.put(self.root + stored(f"/{key}"), b"x")

    def data_keys(self) -> set[str]:
        return {
            task.file.file_path.removeprefix(f"{self.root}/") for task in self.site.load().scan().plan_files()
        }


@pytest.fixture(params=["//data/", "/data//"])
def lake(request, minio, bucket, s3_proxy, tmp_path, monkeypatch) -> Lake:
    """An Iceberg table of three commits, all of whose files have a doubled slash."""
    name = bucket.removeprefix("s3://")
    everyone = {"Effect": "Allow", "Principal": "*", "Action": "s3:*", "Resource": [f"arn:aws:s3:::{name}*"]}
    minio.call(
        "PUT", name, json.dumps({"Version": "2012-10-17", "Statement": [everyone]}).encode(), policy=""
    )
    s3_proxy.inject(matching(), as_aws, None)
    monkeypatch.setattr(Object, "server", minio, raising=False)
    monkeypatch.setattr(
        LocationProvider,
        "new_metadata_location",
        lambda self, name: f"{self.table_location}//metadata/{name}",
    )
    monkeypatch.setattr(
        "pyiceberg.table.locations.SimpleLocationProvider.new_data_location",
        lambda self, data_file_name, partition_key=None: self.table_location + request.param + data_file_name,
    )
    site = sql_site(f"sqlite:///{tmp_path}/catalog.db", bucket, {"py-io-impl": f"{__name__}.ExactKeys"})
    site.create(commits=3)
    return Lake(minio, site)


def test_they_are_cleaned_up_like_any_other(lake: Lake) -> None:
    live = lake.data_keys()
    lake.put(f"/data/{ORPHAN}", f"data//{ORPHAN}")
    lake.site.run("vacuum", *NO_LEFTOVERS)
    assert {key for key in lake.objects() if key.endswith(".parquet")} == live
    lake.site.run("verify")

    flags = (*NO_LEFTOVERS, "--keep-metadata", 0)
    predicted = lake.site.run("maintain", *flags, "--dry-run").total("files_deleted")
    assert lake.site.run("maintain", *flags).total("files_deleted") == predicted
    assert not [key for key in lake.objects() if key.startswith("/") or "//" in key]
    assert lake.site.rows() == batches(3)


def test_one_object_is_never_taken_for_another(lake: Lake) -> None:
    twins = {"data/" + key.rpartition("/")[2] for key in lake.data_keys()}
    lake.put(*twins, f"data/./{ORPHAN}", "/notes.txt")
    before = lake.objects()
    run = lake.site.run("vacuum", *NO_LEFTOVERS)
    assert lake.objects() == before
    assert sum(kept["files"] for kept in run.table["kept"] if "doubled slashes" in kept["reason"]) == 3
    assert sum(kept["files"] for kept in run.table["kept"] if "foreign" in kept["reason"]) == 2

    inputs = lake.data_keys()
    lake.site.run("compact")
    lake.site.run("expire", *NO_LEFTOVERS)
    assert twins <= lake.objects() and not inputs & lake.objects()
    lake.site.load().append(events(3))
    assert lake.site.rows() == batches(4)
