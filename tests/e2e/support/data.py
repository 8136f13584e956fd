"""Rows for the tests: plain events, and seeded random values of any type."""

import math
from datetime import date
from decimal import Decimal
from random import Random

import numpy as np
import pyarrow as pa

EVENTS = pa.schema([("id", pa.int64()), ("name", pa.string()), ("day", pa.string())])
UTC_MICROS = pa.timestamp("us", "UTC")

PRIMITIVES = {
    "flag": pa.bool_(),
    "i32": pa.int32(),
    "i64": pa.int64(),
    "f32": pa.float32(),
    "f64": pa.float64(),
    "dec9": pa.decimal128(9, 2),
    "dec18": pa.decimal128(18, 6),
    "dec38": pa.decimal128(38, 10),
    "txt": pa.string(),
    "bin": pa.binary(),
    "born": pa.date32(),
    "instant": UTC_MICROS,
    "wall": pa.timestamp("us"),
}
PRIMITIVES_ONLY_IN = {
    "delta": {"i8": pa.int8(), "i16": pa.int16()},
    "iceberg": {"clock": pa.time64("us"), "fixed": pa.binary(5), "guid": pa.uuid()},
}
_POINT = pa.struct([("x", pa.float64()), ("label", pa.string())])
NESTED = {
    "point": _POINT,
    "numbers": pa.list_(pa.int32()),
    "matrix": pa.list_(pa.list_(pa.string())),
    "points": pa.list_(_POINT),
    "counts": pa.map_(pa.string(), pa.int64()),
    "routes": pa.map_(pa.int32(), pa.list_(_POINT)),
    "deep": pa.struct([("inner", pa.struct([("flags", pa.list_(pa.bool_())), ("at", UTC_MICROS)]))]),
}


def events(number: int, rows: int = 10, day: str | None = "2022-01-01") -> pa.Table:
    """The `number`th batch of a stream: ids from `number * rows` on."""
    ids = range(number * rows, (number + 1) * rows)
    return pa.table([ids, [f"name-{i % 7}" for i in ids], [day] * rows], schema=EVENTS)


def noise(number: int, rows: int) -> pa.Table:
    """Rows of about 16 bytes that no codec shrinks."""
    rng = np.random.default_rng(number)
    return pa.table({name: rng.integers(-(2**63), 2**63 - 1, rows) for name in ("a", "b")})


def unique_rows(number: int, rows: int = 10_000) -> pa.Table:
    """No value comes twice, except one in `nearly`. `id` is required, and the others have nulls."""
    ids = np.arange(number * rows, (number + 1) * rows)
    missing = np.random.default_rng(number).random(rows) < 0.2
    columns = {
        "text": pa.array([f"row {i}" for i in ids], mask=missing),
        "real": pa.array(ids / 7, mask=missing),
        "nearly": pa.array(np.append(ids[:-1], ids[0]), pa.int32()),
    }
    return pa.table(columns).add_column(0, pa.field("id", pa.int64(), nullable=False), pa.array(ids))


def _value(kind: pa.DataType, rng: Random, nulls: float) -> object:
    if rng.random() < nulls:
        return None
    if pa.types.is_struct(kind):
        return {field.name: _value(field.type, rng, nulls) for field in kind}
    if pa.types.is_map(kind):
        keys = dict.fromkeys(_value(kind.key_type, rng, 0) for _ in range(rng.randrange(4)))
        return [(key, _value(kind.item_type, rng, nulls)) for key in keys]
    if pa.types.is_list(kind):
        return [_value(kind.value_type, rng, nulls) for _ in range(rng.choice([0, 1, 2, 5]))]
    edges, ordinary = _primitive(kind, rng)
    return rng.choice(edges) if edges and rng.random() < 0.1 else ordinary


def _primitive(kind: pa.DataType, rng: Random) -> tuple[list[object], object]:
    """The type's edge cases, and one ordinary value."""
    if pa.types.is_boolean(kind):
        return [], rng.random() < 0.5
    if pa.types.is_integer(kind):
        limit = 2 ** (kind.bit_width - 1)
        return [-limit, limit - 1, 0, -1], rng.randrange(-limit, limit)
    if pa.types.is_floating(kind):
        return [math.nan, math.inf, -math.inf, -0.0, 0.0], rng.uniform(-1e6, 1e6)
    if pa.types.is_decimal(kind):
        top = 10**kind.precision - 1
        *edges, ordinary = (Decimal(f"{n}e-{kind.scale}") for n in (-top, top, 0, rng.randint(-top, top)))
        return list(edges), ordinary
    if pa.types.is_string(kind):
        return ["", "żółć", "\U0001f600" * 20, "x" * 300], rng.randbytes(rng.randrange(12)).hex()
    if pa.types.is_binary(kind):
        return [b"", b"\x00", b"\xff" * 70], rng.randbytes(rng.randrange(12))
    if pa.types.is_date(kind):
        return [date(1, 1, 1), date(9999, 12, 31)], date.fromordinal(rng.randrange(700_000, 750_000))
    if pa.types.is_timestamp(kind):
        return [0, -1], rng.randrange(-(10**15), 2 * 10**15)
    if pa.types.is_time(kind):
        return [0], rng.randrange(86_400_000_000)
    return [], rng.randbytes(kind.byte_width)


def random_column(kind: pa.DataType, rng: Random, rows: int, nulls: float, distinct: int) -> pa.Array:
    if isinstance(kind, pa.BaseExtensionType):
        return kind.wrap_array(random_column(kind.storage_type, rng, rows, nulls, distinct))
    pool = pa.array([_value(kind, rng, nulls) for _ in range(min(rows, distinct))], kind)
    return pool if rows <= distinct else pool.take(rng.choices(range(distinct), k=rows))


def random_rows(
    columns: dict[str, pa.DataType], rng: Random, rows: int, nulls: float = 0.2, distinct: int = 2_000
) -> pa.Table:
    return pa.table({name: random_column(kind, rng, rows, nulls, distinct) for name, kind in columns.items()})
