"""A seeded run of Spark's writes, with dredge in between, checked after each of dredge's turns."""

from collections.abc import Callable, Sequence
from itertools import count
from random import Random

from judge.session import assert_same
from judge.tables import SparkTable
from judge.values import NESTED, PRIMITIVES, WIDER, any_of, nth
from support.cli import NO_LEFTOVERS
from support.rows import Rows

KEYS = {"id": "bigint", "part": "string", "grp": "int"}
# Awkward as folder names, too.
_KEY_VALUES = ["id", "get(array('a b', 'ż/%3A'), pmod(id, 3))", "CAST(id % 2 AS int)"]
_NARROW = ["int", "float", "decimal(9,2)"]
_FORGET = ("maintain", *NO_LEFTOVERS)

type Step = Callable[["History"], None]


def first_columns(rng: Random, *extra: str) -> dict[str, str]:
    kinds = [*_NARROW, *rng.sample(sorted(PRIMITIVES), 3), rng.choice(sorted(NESTED)), *extra]
    return KEYS | {f"c{number}": kind for number, kind in enumerate(kinds)}


class History:
    def __init__(self, table: SparkTable, columns: dict[str, str], rng: Random) -> None:
        self.table, self.rng = table, rng
        self.columns = {name: kind for name, kind in columns.items() if name not in KEYS}
        # What the writes should have left, worked out without the table.
        self.ids: set[int] = set()
        self._next_id = 0
        self._numbers = count(100)
        self.freed_names: list[str] = []
        self._retained: dict[int, Rows] = {}
        self._forgotten: set[int] = set()
        self._files_rewritten = 0

    def play(self, steps: Sequence[Step], first: Sequence[Step] = ()) -> None:
        """Takes `first` in order, and then each of `steps` once, after and before an append."""
        rewrite = self.rng.choice([("--reencode",), ("--sort-by", "id"), ("--verify", "full")])
        turns = [("compact", "--rewrite-all", *rewrite), (self.table.metadata_step,), _FORGET]
        script: list[Step | tuple[str, ...]] = [*steps, History.append, *turns]
        self.rng.shuffle(script)
        for step in [*first, History.append, *script, ("maintain",), History.merge]:
            print(getattr(step, "__name__", step))
            self.maintain(step) if isinstance(step, tuple) else step(self)
        self._check_retained()
        self.maintain(_FORGET)
        self.check_ids()
        assert self._files_rewritten > 0

    # Spark's turns.

    def fresh_name(self, prefix: str) -> str:
        return f"{prefix}{next(self._numbers)}"

    def fresh_ids(self, overlap: int = 0) -> range:
        ids = range(self._next_id - overlap, self._next_id + self.rng.randrange(20, 60))
        self._next_id = ids.stop
        return ids

    def select(self, ids: range) -> str:
        values = [*_KEY_VALUES, *(self._any(kind) for kind in self.columns.values())]
        named = (f"{value} AS `{name}`" for value, name in zip(values, [*KEYS, *self.columns], strict=True))
        return f"SELECT {', '.join(named)} FROM range({ids.start}, {ids.stop}, 1, 2)"

    def append(self) -> None:
        ids = self.fresh_ids()
        self.table.sql(f"INSERT INTO {self.table.name} BY NAME {self.select(ids)}")
        self.ids.update(ids)

    def delete(self) -> None:
        remainder = self.rng.randrange(7)
        self.table.sql(f"DELETE FROM {self.table.name} WHERE id % 7 = {remainder}")
        self.ids = {n for n in self.ids if n % 7 != remainder}

    def update(self) -> None:
        name, kind = self.rng.choice(sorted(self.columns.items()))
        where = f"id % 5 = {self.rng.randrange(5)}"
        self.table.sql(f"UPDATE {self.table.name} SET `{name}` = {self._any(kind)} WHERE {where}")

    def merge(self) -> None:
        ids = self.fresh_ids(overlap=15)
        self.table.sql(
            f"""MERGE INTO {self.table.name} t USING ({self.select(ids)}) s ON t.id = s.id
            WHEN MATCHED AND s.id % 4 = 0 THEN DELETE
            WHEN MATCHED THEN UPDATE SET *
            WHEN NOT MATCHED THEN INSERT *"""
        )
        self.ids = (self.ids | set(ids)) - {n for n in ids if n in self.ids and n % 4 == 0}

    def add_column(self) -> None:
        """Reuses an earlier column's name where it can, which matching by name would get wrong."""
        name = self.freed_names.pop() if self.freed_names else self.fresh_name("c")
        self.columns[name] = self.rng.choice(sorted(PRIMITIVES | NESTED))
        self.table.alter(f"ADD COLUMN `{name}` {self.columns[name]}")

    def rename_column(self) -> None:
        old = self.rng.choice(sorted(self.columns))
        self.rename(old, self.fresh_name("renamed "))
        self.freed_names.append(old)

    def rename(self, old: str, new: str) -> None:
        self.table.alter(f"RENAME COLUMN `{old}` TO `{new}`")
        self.columns = {new if name == old else name: kind for name, kind in self.columns.items()}

    def drop_column(self) -> None:
        name = self.rng.choice(sorted(self.columns))
        self.table.alter(f"DROP COLUMN `{name}`")
        del self.columns[name]
        self.freed_names.append(name)

    def widen_column(self) -> None:
        name = self.rng.choice([name for name, kind in self.columns.items() if kind in WIDER])
        self.columns[name] = WIDER[self.columns[name]]
        self.table.alter(f"ALTER COLUMN `{name}` TYPE {self.columns[name]}")

    def _any(self, kind: str) -> str:
        return any_of(kind, next(self._numbers))

    # dredge's turns.

    def maintain(self, command: tuple[str, ...]) -> None:
        table = self.table
        if command == _FORGET:
            self._check_retained()
        else:
            for version in set(table.versions()) - self._forgotten - self._retained.keys():
                self._retained[version] = table.rows(version)
        version, refs = table.version(), table.refs()
        rows = {ref: table.rows(ref) for ref in [None, *refs]}
        filtered = {where: table.rows(where=where) for where in self._filters()}

        self._files_rewritten += table.run(*command).total("files_removed")

        assert table.refs() == refs
        for ref, expected in rows.items():
            assert_same(table.rows(ref), expected, ref or "the current version")
        for where, expected in filtered.items():
            self._check_filter(where, expected)
        if command == _FORGET:
            self._retained.clear()
            self._forgotten = set(table.versions()) - {table.version(), *refs.values()}
        elif table.version() != version:
            assert table.changes_since(version) == 0

    def _filters(self) -> list[str]:
        """Drawn apart from the history, so that adding one changes no seed's writes."""
        rng = Random(f"{self._next_id} {self.columns}")
        primitives = [(name, kind) for name, kind in self.columns.items() if kind in PRIMITIVES]
        filters = []
        for name, kind in rng.sample(primitives, 2):
            value = nth(kind, rng.randrange(100))
            test = rng.choice([f"= {value}", f"< {value}", f">= {value}", "IS NULL", "IS NOT NULL"])
            filters.append(f"`{name}` {test}")
        return filters

    def _check_filter(self, where: str, before: Rows) -> None:
        after = self.table.rows(where=where)
        if after != before:
            # Spark's own files can hide NaN and -0.0 from a filter. One that skips no file has the last word.
            assert_same(after, self.table.rows(where=f"IF(rand() < 2, {where}, false)"), where)
            assert any(odd in str(after.counts - before.counts) for odd in ("NaN", "0.0")), where

    def _check_retained(self) -> None:
        for version, expected in self._retained.items():
            assert_same(self.table.rows(version), expected, f"version {version}")

    def check_ids(self) -> None:
        row_id = self.table.lineage[0] if self.table.lineage else "id"
        rows = self.table.sql(f"SELECT id, {row_id} FROM {self.table.name}")
        assert sorted(key for key, _ in rows) == sorted(self.ids)
        assert len({row_id for _, row_id in rows} - {None}) == len(rows)


WRITES: list[Step] = [History.delete, History.update, History.merge, History.add_column, History.widen_column]
RENAMES: list[Step] = [History.rename_column, History.drop_column]
