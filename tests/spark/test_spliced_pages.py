"""Java reads the pages that are put together from compressed dictionaries."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from judge.session import assert_same
from judge.tables import Iceberg
from support.checks import share
from support.data import unique_rows


@pytest.mark.parametrize("codec", ["snappy", "zstd"])
def test_dictionaries_of_unique_values(spark, codec):
    columns = {"id": "bigint", "text": "string", "real": "double", "nearly": "int"}
    table = Iceberg(spark, columns, {"write.parquet.compression-codec": codec})
    files = table.root / "data"
    files.mkdir()
    written = [unique_rows(number) for number in range(6)]
    for number, rows in enumerate(written):
        pq.write_table(rows, files / f"{number}.parquet", compression=codec, data_page_version="1.0")
    table.call("add_files", f"source_table => '`parquet`.`{files}`'")
    before = table.rows()

    assert share(table.run("compact"), "copied") > 0.2

    assert_same(table.rows(), before, codec)
    ((path,),) = table.sql(f"SELECT file_path FROM {table.name}.files")
    assert spark.read.parquet(path).toArrow().to_pydict() == pa.concat_tables(written).to_pydict()
