"""Real Spark writes a Delta table on S3 through Hadoop's S3A."""

import pytest

from servers.process import jars
from servers.proxy import matching, proxy_to
from servers.s3_delta import S3Delta
from servers.spark import running_spark
from support.cli import NO_LEFTOVERS, REFUSED

pytestmark = pytest.mark.full


def test_sparks_commits_are_not_conditional_so_the_owner_must_vouch(minio, bucket, tmp_path):
    # This is the setting under which S3A leaves out its own checks when it creates a file.
    tuned = minio.new_bucket()
    with proxy_to(minio.port) as proxy:
        hadoop = minio.through(proxy).hadoop_settings()
        hadoop["fs.s3a.impl"] = "org.apache.hadoop.fs.s3a.S3AFileSystem"
        hadoop[f"fs.s3a.bucket.{tuned[5:]}.create.performance"] = "true"
        settings = {f"spark.hadoop.{key}": value for key, value in hadoop.items()}
        settings["spark.driver.extraClassPath"] = f"{jars('spark')}:{jars('aws')}"
        with running_spark(tmp_path, settings) as spark:
            for each in (bucket, tuned):
                table = S3Delta(minio, f"{each}/t")
                name = f"delta.`{table.location.replace('s3:', 's3a:')}`"
                spark.sql(f"CREATE TABLE {name} USING delta AS SELECT * FROM range(0, 4, 1, 2)")
                assert table.run("compact", expect=REFUSED).names("Apache-Spark")

                spark.sql(f"ALTER TABLE {name} SET TBLPROPERTIES ('dredge.allow-unsafe-commit' = 'true')")
                table.run("maintain", *NO_LEFTOVERS)
                assert len(table.stored_files()) == 1
                spark.sql(f"INSERT INTO {name} VALUES (4)")
                assert sorted(spark.sql(f"SELECT * FROM {name}")) == [(number,) for number in range(5)]

    commits = [request for request in filter(matching("PUT"), proxy.requests) if ".json" in request.target]
    assert len(commits) == 6
    assert not [request for request in commits if "if-none-match" in request.headers]
