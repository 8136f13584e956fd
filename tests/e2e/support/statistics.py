"""Checks a Parquet file's statistics and page index against its values."""

import math
import struct
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from support.footer import Bounds, Chunk, chunks
from support.rows import read_with_pyarrow

_BOOLEAN, _INT32, _INT64, _INT96, _FLOAT, _DOUBLE = range(6)
_PLAIN_FORMATS = {_BOOLEAN: "<?", _INT32: "<i", _INT64: "<q", _FLOAT: "<f", _DOUBLE: "<d"}
_ASCENDING, _DESCENDING = 1, 2
# Writers may shorten a bound longer than this.
_EXACT_BYTES = 16


def sortable(values: pa.Array | pa.ChunkedArray) -> list[Any]:
    """Numbers or bytes that Python orders as Parquet does. A decimal becomes its unscaled value."""
    kind = values.type
    if pa.types.is_decimal(kind):
        return [
            None if v is None else int(f"{v:.{kind.scale}f}".replace(".", "")) for v in values.to_pylist()
        ]
    if isinstance(kind, pa.BaseExtensionType):
        values = values.cast(kind.storage_type)
    elif pa.types.is_temporal(kind):
        values = values.cast(pa.int32() if kind.bit_width == 32 else pa.int64())
    elif pa.types.is_string(kind):
        values = values.cast(pa.binary())
    return list(values.to_pylist())


def is_nan(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)


def check_bounds(low: Any, high: Any, values: list[Any], where: str) -> None:
    """Bounds must be the extremes themselves, unless those are long. Only NaN excuses their absence."""
    present = [value for value in values if value is not None and not is_nan(value)]
    if not present:
        assert (low, high) == (None, None), f"{where}: bounds without values"
        return
    for bound, extreme in ((low, min(present)), (high, max(present))):
        may_be_short = isinstance(extreme, bytes) and len(extreme) > _EXACT_BYTES
        if bound is None:
            assert may_be_short or any(map(is_nan, values)), f"{where}: no bound for {extreme!r}"
        elif not may_be_short:
            assert bound == extreme, f"{where}: the bound is {bound!r}, not {extreme!r}"
    assert low is None or low <= min(present), f"{where}: {low!r} is above {min(present)!r}"
    assert high is None or high >= max(present), f"{where}: {high!r} is below {max(present)!r}"


def _leaves(array: pa.Array, repeated: bool = False) -> Iterator[tuple[pa.Array, bool]]:
    """Each leaf column's values, and whether it lies inside a list or a map."""
    if pa.types.is_map(array.type):
        entries = pa.list_(pa.struct([array.type.key_field, array.type.item_field]))
        yield from _leaves(array.cast(entries), repeated)
    elif pa.types.is_list(array.type):
        yield from _leaves(array.flatten(), True)
    elif pa.types.is_struct(array.type):
        for child in array.flatten():
            yield from _leaves(child, repeated)
    else:
        yield array, repeated


def _decode(bound: bytes | None, chunk: Chunk, kind: pa.DataType) -> Any:
    if bound is None:
        return None
    if chunk.physical_type in _PLAIN_FORMATS:
        return struct.unpack(_PLAIN_FORMATS[chunk.physical_type], bound)[0]
    if pa.types.is_string(kind):
        bound.decode()
    return int.from_bytes(bound, signed=True) if pa.types.is_decimal(kind) else bound


def _check(bounds: Bounds, chunk: Chunk, leaf: tuple[pa.Array, bool], where: str) -> tuple[Any, Any]:
    array, repeated = leaf
    if not repeated:
        assert bounds.nulls == array.null_count, f"{where}: {bounds.nulls} nulls, not {array.null_count}"
    low, high = (_decode(bound, chunk, array.type) for bound in (bounds.low, bounds.high))
    if chunk.physical_type != _INT96:
        check_bounds(low, high, sortable(array), where)
    return low, high


def _check_page_index(chunk: Chunk, column: pa.Array, leaf: int) -> None:
    assert chunk.locations is not None, f"{chunk.column} has no offset index"
    assert [location[:2] for location in chunk.locations] == [(p.offset, p.size) for p in chunk.data_pages]
    starts = [location[2] for location in chunk.locations] + [len(column)]
    assert starts[0] == 0 and all(start < end for start, end in pairwise(starts)), chunk.column
    whole, repeated = list(_leaves(column))[leaf]
    if not repeated:
        assert starts[1:] == list(accumulate(page.values for page in chunk.data_pages)), chunk.column
    if chunk.page_bounds is None:
        unbounded = any(
            is_nan(v) or (isinstance(v, bytes) and len(v) > _EXACT_BYTES) for v in sortable(whole)
        )
        assert unbounded or chunk.physical_type == _INT96, f"{chunk.column} has no column index"
        return
    ranges = [
        _check(bounds, chunk, list(_leaves(column[start:end]))[leaf], f"{chunk.column}, page at row {start}")
        for bounds, (start, end) in zip(chunk.page_bounds, pairwise(starts), strict=True)
    ]
    if chunk.boundary_order in (_ASCENDING, _DESCENDING):
        for side in zip(*(r for r in ranges if r[0] is not None), strict=True):
            assert list(side) == sorted(side, reverse=chunk.boundary_order == _DESCENDING), chunk.column


def check_parquet_statistics(path: Path) -> None:
    table = read_with_pyarrow(path)
    columns = [column.combine_chunks() for column in table.columns]
    leaves = [(column, leaf) for column in columns for leaf, _ in enumerate(_leaves(column))]
    for number, chunk in enumerate(chunks(path)):
        column, leaf = leaves[number % len(leaves)]
        values = column[chunk.rows.start : chunk.rows.stop]
        _check(chunk.bounds, chunk, list(_leaves(values))[leaf], f"{chunk.column}, {chunk.rows}")
        _check_page_index(chunk, values, leaf)


def excluded_by_bloom_filter(path: Path, column: str, values: Iterable[object]) -> list[object]:
    query = "select bool_and(bloom_filter_excludes) from parquet_bloom_probe(?, ?, ?)"
    with duckdb.connect() as db:
        return [value for value in values if db.execute(query, [str(path), column, value]).fetchone()[0]]
