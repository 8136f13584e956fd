"""One face for both formats: other engines' code writes and reads, dredge maintains."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

import pyarrow as pa

from support.cli import OK, Codes, Run, dredge
from support.files import files_under, orphan_name, plant
from support.rows import Rows, checksum, without_views

type Partition = tuple[object, ...]


class Table(ABC):
    format: ClassVar[str]
    metadata_folder: ClassVar[str]
    retention_setting: ClassVar[str]
    target_size_setting: ClassVar[str]

    def __init__(self, root: Path) -> None:
        self.root = root
        self.metadata_dir = root / self.metadata_folder

    # Writing.

    @classmethod
    @abstractmethod
    def create(
        cls,
        root: Path,
        schema: pa.Schema,
        partition_by: Sequence[str] = (),
        properties: Mapping[str, str] | None = None,
    ) -> Self: ...

    @abstractmethod
    def append(self, *files: pa.Table, **parquet_options: Any) -> list[Path]:
        """Commits, in one version, a file for each argument. Each must lie within one partition."""

    @abstractmethod
    def delete(self, where: str) -> None: ...

    @abstractmethod
    def set_properties(self, properties: Mapping[str, str]) -> None: ...

    @abstractmethod
    def add_column(self, field: pa.Field) -> None: ...

    @abstractmethod
    def drop_column(self, name: str) -> None: ...

    @abstractmethod
    def rename_column(self, old: str, new: str) -> None: ...

    @abstractmethod
    def move_column_first(self, name: str) -> None: ...

    def append_each(self, files: Iterable[pa.Table], **parquet_options: Any) -> list[Path]:
        return [path for rows in files for path in self.append(rows, **parquet_options)]

    def plant_orphan(self, age: timedelta) -> Path:
        """Leaves a data file that no commit names, as a writer that died would."""
        return plant(self.root / ("data" if self.format == "iceberg" else "") / orphan_name(), age)

    def age(self, span: timedelta) -> None:
        """Lets time pass, by moving every recorded time and file time into the past."""
        self._age_metadata(span)
        for path in files_under(self.root):
            when = path.lstat().st_mtime - span.total_seconds()
            os.utime(path, (when, when), follow_symlinks=False)

    @abstractmethod
    def _age_metadata(self, span: timedelta) -> None: ...

    # Reading.

    @abstractmethod
    def version(self) -> int: ...

    @abstractmethod
    def commit_file(self) -> Path:
        """The newest log entry or metadata file."""

    @abstractmethod
    def batches(self, where: str | None = None, version: int | None = None) -> pa.RecordBatchReader: ...

    @abstractmethod
    def partitions(self) -> dict[Partition, set[Path]]:
        """The current version's data files."""

    def read(self, where: str | None = None, version: int | None = None) -> pa.Table:
        return without_views(self.batches(where, version).read_all())

    def rows(self, where: str | None = None, version: int | None = None) -> Rows:
        return Rows.of(self.read(where, version))

    def checksum(self, version: int | None = None) -> tuple[int, int]:
        return checksum(self.batches(version=version))

    def live_files(self) -> set[Path]:
        return {path for paths in self.partitions().values() for path in paths}

    def only_file(self) -> Path:
        files = self.live_files()
        assert len(files) == 1, f"{len(files)} live files, not 1"
        return files.pop()

    def stored_files(self) -> set[Path]:
        """Everything outside the metadata folder, live or not."""
        return files_under(self.root) - files_under(self.metadata_dir)

    # Maintaining.

    def arguments(self, command: str, *flags: object) -> list[object]:
        return [command, self.root, "--json", *flags]

    def run(
        self, command: str, *flags: object, expect: Codes = OK, file_size_limit: int | None = None
    ) -> Run:
        return dredge(*self.arguments(command, *flags), expect=expect, file_size_limit=file_size_limit)


class Create(Protocol):
    """`Table.create` with the format and the folder already chosen."""

    def __call__(
        self,
        schema: pa.Schema,
        partition_by: Sequence[str] = (),
        properties: Mapping[str, str] | None = None,
    ) -> Table: ...
