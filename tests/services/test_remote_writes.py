"""`create` and `append` on S3, by path and through a catalog."""

import gzip
import json

import deltalake
import pyarrow as pa
import pytest

from servers.catalogs import sqlite_site
from support.cli import REFUSED, USAGE, dredge
from support.data import events
from support.delta import DeltaTable
from support.rows import Rows, without_views
from support.writes import EVENT_COLUMNS, run_create, saved

pytestmark = pytest.mark.usefixtures("home")

ROWS = pa.concat_tables([events(0), events(1, day="a b/ż")])


def test_delta_on_s3_until_spark_writes_to_it(minio, bucket, tmp_path):
    root, source = f"{bucket}/table", saved(tmp_path, ROWS)
    minio.put(f"{bucket}/more.parquet", saved(tmp_path, events(2)).read_bytes())
    run_create(root, "delta", "--schema", EVENT_COLUMNS, "--partition-by", "day")

    dredge("append", root, source, f"{bucket}/more.parquet")

    table = deltalake.DeltaTable(root, storage_options=minio.storage_options())
    found = pa.table(deltalake.QueryBuilder().register("t", table).execute("select * from t").read_all())
    assert Rows.of(without_views(found)) == Rows.of(ROWS, events(2))
    assert run_create(root, "delta", "--schema", "id int", expect=REFUSED).names("already")

    commit = {"commitInfo": {"engineInfo": "Apache-Spark/4.1.0 Delta-Lake/4.1.0"}}
    minio.put(f"{root}/_delta_log/{2:020}.json", json.dumps(commit).encode())
    keys = minio.keys(root)
    assert dredge("append", root, source, "--json", expect=REFUSED).names("--allow-unsafe-commit")
    assert minio.keys(root) == keys
    assert dredge("append", root, source, "--json", "--allow-unsafe-commit").table["written"]["rows"] == 20


def test_iceberg_on_s3_through_a_catalog(minio, bucket, tmp_path):
    site = sqlite_site(tmp_path, bucket, minio.iceberg_properties())
    site.run(
        "create", "--table-format", "iceberg", "--schema", "id bigint, day string", "--partition-by", "day"
    )

    site.run("append", saved(tmp_path, ROWS), "--merge-schema")
    site.load().append(events(2))

    assert site.rows() == Rows.of(ROWS, events(2))
    assert site.data_files() == 3


def test_a_folder_of_parts_on_s3(minio, bucket, tmp_path):
    root = tmp_path / "table"
    for key, content in {
        "day=a/part-0.csv.gz": gzip.compress(b"id\n1\n"),
        "day=b/part-0.csv": b"id\n2\n",
    }.items():
        minio.put(f"{bucket}/out/{key}", content)
    minio.put(f"{bucket}/out/_SUCCESS", b"")
    run_create(root, "delta", "--like", f"{bucket}/out/")

    dredge("append", root, f"{bucket}/out")

    assert DeltaTable(root).read().sort_by("id").to_pydict() == {"id": [1, 2], "day": ["a", "b"]}
    again = f"{bucket}/out/day=b/part-0.csv".replace("s3:", "s3a:")
    assert dredge("append", root, f"{bucket}/out", again, "--json", expect=USAGE).names("given twice")
    run_create(f"{bucket}/table", "delta", "--like", f"{bucket}/out", "--partition-by", "day")
    dredge("append", f"{bucket}/table", f"{bucket}/out")
    assert dredge("append", root, f"{bucket}/table/day=a", "--json", expect=REFUSED).names("this is a table")
